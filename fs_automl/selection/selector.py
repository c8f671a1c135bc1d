"""One search, as a scikit-learn selector."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fs_automl.algorithms import Algorithm, get_algorithm
from fs_automl.checks import check_number, seed_of
from fs_automl.fitness.learners import is_plain_knn, make_learner, wants_regression
from fs_automl.fitness.validation import CompiledScores, cross_validation
from fs_automl.search.constraints import Constraints
from fs_automl.search.driver import Budget, Callback, minimise
from fs_automl.search.subsets import SubsetProblem
from fs_automl.selection.base import SelectorBase
from fs_automl.selection.columns import Columns
from fs_automl.selection.dataset import Dataset
from fs_automl.selection.model import SelectedModel, fit_on
from fs_automl.selection.profile import Profile, profile_of
from fs_automl.selection.ranking import merit


class FeatureSelector(SelectorBase):
    def __init__(
        self,
        algo: str | Algorithm = "auto",
        *,
        algo_params: dict[str, Any] | None = None,
        population: int = 30,
        iterations: int = 100,
        max_evaluations: int | None = None,
        time_limit: float | None = None,
        patience: int | None = None,
        callbacks: Sequence[Callback] | None = None,
        estimator: Any = None,
        scoring: Any = None,
        task: str | None = None,
        cv: Any = 5,
        n_neighbors: int = 5,
        weights: str = "uniform",
        alpha: float = 0.99,
        scale: str | None = "minmax",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
        guide: bool | None = None,
        consensus: bool | None = None,
        max_rows: int | None = None,
        max_columns: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.algo, self.algo_params = algo, algo_params
        self.population, self.iterations, self.max_evaluations = population, iterations, max_evaluations
        self.time_limit, self.patience, self.callbacks = time_limit, patience, callbacks
        self.estimator, self.scoring, self.task, self.cv = estimator, scoring, task, cv
        self.n_neighbors, self.weights, self.alpha, self.scale = n_neighbors, weights, alpha, scale
        self.min_features, self.max_features, self.keep = min_features, max_features, keep
        self.feature_groups, self.costs = feature_groups, costs
        self.guide, self.consensus, self.max_rows, self.max_columns = guide, consensus, max_rows, max_columns
        self.n_jobs, self.random_state = n_jobs, random_state

    def dataset(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Dataset:
        get_algorithm(self.algo, self.algo_params), self._budget()
        check_number("alpha", self.alpha, 0, 1)
        regression = wants_regression(self.estimator, self.task)
        data = Dataset.of(
            X,
            y,
            groups,
            sample_weight,
            regression=regression,
            scoring=self.scoring,
            cv=self.cv,
            scale=self.scale,
        )
        self._constraints(data), self._learner(data, 0)
        return data

    def fit_dataset(self, data: Dataset) -> Self:
        seed = seed_of(self.random_state)
        algorithm, constraints = get_algorithm(self.algo, self.algo_params), self._constraints(data)
        splits = data.splitter.splits(seed)
        learner = self._learner(data, seed)
        if is_plain_knn(learner) and isinstance(splits, list):
            learner.set_params(n_neighbors=min(learner.n_neighbors, *(len(train) for train, _ in splits)))
        scores = cross_validation(data.matrix, data.target, splits, learner, seed, self.n_jobs)
        problem = SubsetProblem(
            algorithm,
            lambda masks: data.loss(scores(data.encoded(masks))),
            constraints,
            lambda: merit(data, algorithm.ranker),
            self.alpha,
        )
        outcome = minimise(
            algorithm, problem, self._budget(), np.random.default_rng(seed), self.callbacks or ()
        )
        self._select(data, outcome.solution)
        self.search_score_ = float(scores(data.encoded(self.support_[None]))[0])
        self.fitness_, self.n_evaluations_, self.history_ = (
            outcome.fitness,
            outcome.n_evaluations,
            outcome.history,
        )
        self.stopped_by_, self.splits_, self.seed_ = outcome.stopped_by, scores.pairs(), seed
        self.scoring_, self.notes_ = data.scoring_name, list(data.notes)
        return self

    def model(self, data: Dataset, support: np.ndarray | None = None) -> SelectedModel:
        """The model on the selected columns, or on `support`, fitted to these rows."""
        seed = self._seed()
        return SelectedModel.of(
            data, self.get_support() if support is None else support, self._learner(data, seed), seed
        )

    def held_out_score(self, train: Dataset, test: Dataset, support: np.ndarray | None = None) -> float:
        """The score of `model(train, support)` on other rows."""
        seed, columns = self._seed(), train.encoded(self.get_support() if support is None else support)
        fitted = fit_on(train, self._learner(train, seed), train.matrix[:, columns], seed)
        return test.target.score(fitted, train.encoder.transform(test.table)[:, columns])

    def profile(self, data: Dataset) -> Profile:
        """A ranking of all features, and the search's score at other sizes."""
        scores = cross_validation(
            data.matrix, data.target, self.splits_, self._learner(data, self.seed_), self.seed_, self.n_jobs
        )
        names = data.table.names
        return profile_of(
            self.support_,
            merit(data, "trees"),
            lambda masks: scores(data.encoded(masks)),
            self._constraints(data),
            Columns(names).costs(self.costs),
            names,
            30 if isinstance(scores, CompiledScores) else 0,
        )

    def _seed(self) -> int:
        return self.seed_ if hasattr(self, "seed_") else seed_of(self.random_state)

    def _budget(self) -> Budget:
        return Budget(self.population, self.iterations, self.max_evaluations, self.time_limit, self.patience)

    def _learner(self, data: Dataset, seed: int) -> Any:
        return make_learner(self.estimator, data.target, self.n_neighbors, self.weights, seed)

    def _constraints(self, data: Dataset) -> Constraints:
        columns = Columns(data.table.names)
        return Constraints(
            data.table.shape[1],
            self.min_features,
            self.max_features,
            columns.positions("keep", self.keep),
            columns.groups(self.feature_groups),
            columns.costs(self.costs),
        )
