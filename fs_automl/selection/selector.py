"""One search, as a scikit-learn selector."""

import time
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs

from fs_automl.algorithms import Algorithm, get_algorithm
from fs_automl.checks import check_choice, check_integer, check_number, seed_of
from fs_automl.data.columns import Columns
from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.family import Family, ModelOptions
from fs_automl.models.registry import family_of
from fs_automl.search.constraints import Constraints
from fs_automl.search.driver import Budget, Callback
from fs_automl.search.subsets import weighted_fitness
from fs_automl.selection.base import SelectorBase
from fs_automl.selection.losses import MaskLosses
from fs_automl.selection.model import SelectedModel
from fs_automl.selection.procedure import Procedure
from fs_automl.selection.profile import Profile, profile_of
from fs_automl.selection.ranking import Ranking
from fs_automl.selection.sampling import row_limit, sample_rows
from fs_automl.selection.scope import SearchScope
from fs_automl.selection.screening import screen_columns

_PROTECTED_METHOD = 2


class FeatureSelector(SelectorBase):
    """Select the columns that predict best, by one search.

    Parameters
    ----------
    algo : "auto", a name from `fs-automl algorithms`, or an `Algorithm`
    algo_params : the algorithm's own parameters
    population, iterations : the search's size. "auto" takes fewer iterations on a large table.
    max_evaluations : replaces `iterations`, and counts every mask proposed, cached or not
    time_limit : seconds, after which the best so far is returned
    patience : stop after this many iterations without a better fitness
    callbacks : called with the `Outcome` so far after each iteration. A true result stops the search.
    estimator : None for the compiled KNN, "svm", "linear", "forest", "boosting", or any estimator
    scoring : as in `cross_val_score`. None is accuracy, balanced accuracy when one class has over 80% of
        the rows, or R² for regression.
    task : "classification" or "regression", where `y`, `scoring` and `estimator` leave it open
    cv : a number of shuffled folds, a splitter, or (train, test) pairs
    n_neighbors, weights : the KNN's
    alpha : fitness is `alpha * loss + (1 - alpha) * share of the features, or of their cost`
    scale : "minmax", or None to use the values as given
    min_features, max_features : the sizes allowed
    keep : columns that are always selected, by name or position
    feature_groups : lists of columns that enter and leave together
    costs : one for each column, or a mapping in which a column left out costs 1
    guide : steer by a smooth KNN loss instead of `scoring`. None is on for "auto" alone.
    consensus : return what many good masks agree on instead of the best one. None is on for "auto" alone.
    max_rows, max_columns : search a sample of the rows, and the columns that do best alone, past these
    n_jobs : threads for the compiled KNN, and processes for any other estimator
    random_state : fixes the result, unless `time_limit` ends the search

    Attributes
    ----------
    support_, selected_features_ : the selection, as a mask and by name
    search_score_ : its score on `splits_`. The search saw those rows, so expect less on others.
    fitness_ : its weighted fitness on `splits_`
    share_ : its share of the features, or of their cost
    scoring_ : the name of the score
    n_evaluations_, stopped_by_ : how long the search ran, and why it ended
    history_ : rows of (evaluations, best fitness so far), of the guide's loss where that steers
    votes_ : with `consensus`, each feature's share of the good masks
    notes_ : sentences on what was decided for you, such as the score or a sample of the rows

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> FeatureSelector(max_features=1, random_state=0).fit(X, y).selected_features_
    ['petal width (cm)']
    """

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
        estimator_params: dict[str, Any] | None = None,
        scoring: Any = None,
        pos_label: Any = None,
        task: str | None = None,
        cv: Any = None,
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
        self.algo = algo
        self.algo_params = algo_params
        self.population = population
        self.iterations = iterations
        self.max_evaluations = max_evaluations
        self.time_limit = time_limit
        self.patience = patience
        self.callbacks = callbacks
        self.estimator = estimator
        self.estimator_params = estimator_params
        self.scoring = scoring
        self.pos_label = pos_label
        self.task = task
        self.cv = cv
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.alpha = alpha
        self.scale = scale
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.feature_groups = feature_groups
        self.costs = costs
        self.guide = guide
        self.consensus = consensus
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check(self, data: Dataset) -> None:
        seed_of(self.random_state)
        self._procedure()
        self._constraints(data, None)
        self.family(data).check(data, Score.of(self.scoring, data.target))

    def fit_dataset(self, data: Dataset) -> Self:
        started = time.monotonic()
        self.seed_ = seed_of(self.random_state)
        procedure = self._procedure()
        losses = self._losses(data, procedure.algorithm)
        outcome, self.votes_ = procedure.run(losses, started)
        self._select(data, outcome.solution)

        scope = losses.scope
        self.search_score_ = float(losses.scores(self.support_[None])[0])
        self.share_ = float(scope.constraints.share(self.support_[None])[0])
        loss = scope.score.loss(self.search_score_, scope.data)
        self.fitness_ = float(weighted_fitness(loss, self.share_, self.alpha))
        self.splits_ = losses.splits()
        self.n_evaluations_ = outcome.n_evaluations
        self.stopped_by_ = outcome.stopped_by
        self.history_ = outcome.history
        self.scoring_ = scope.score.name
        self.notes_ = [*data.notes, *scope.score.notes, *scope.notes(len(data)), *losses.notes()]
        return self

    def family(self, data: Dataset) -> Family:
        """The model family that `estimator` stands for."""
        score = Score.of(self.scoring, data.target)
        options = ModelOptions(data.classes is None, score, self.scale, self.n_neighbors, self.weights)
        return family_of(self.estimator, options).with_parameters(self.estimator_params or {})

    def method(self, family: Family) -> int:
        """The version of the method. It rises whenever the same data and settings give another selection."""
        procedure = self._procedure()
        protected = procedure.algorithm.protected or procedure.guide or procedure.consensus
        return max(family.method, _PROTECTED_METHOD if protected else 1)

    def model(self, data: Dataset, support: np.ndarray | None = None) -> SelectedModel:
        """The model on the selected columns, or on `support`, fitted to the rows of a `dataset`."""
        seed = self.seed_ if hasattr(self, "seed_") else seed_of(self.random_state)
        support = self.get_support() if support is None else support
        fitted = self.family(data).fit(data.select(support), Score.of(self.scoring, data.target), seed)
        return SelectedModel.of(fitted, data.table, support)

    def held_out_score(self, train: Dataset, test: Dataset, support: np.ndarray | None = None) -> float:
        """The score of `model(train, support)` on other rows."""
        model = self.model(train, support)
        X = model.encoder_.transform(test.table.select(model.support_))
        return Score.of(self.scoring, train.target).of_model(model.estimator_, X, test.target)

    def profile(self, data: Dataset) -> Profile:
        """A ranking of all features, and the search's score at other sizes, for the `dataset` of the fit."""
        losses = self._losses(data, self._procedure().algorithm)
        costs = Columns(data.table.names).costs(self.costs)
        return profile_of(losses, self.get_support(), self.votes_, costs)

    def _procedure(self) -> Procedure:
        algorithm = get_algorithm(self.algo, self.algo_params)
        check_number("alpha", self.alpha, 0, 1)
        check_integer("max_rows", self.max_rows, 10, optional=True)
        check_integer("max_columns", self.max_columns, 1, optional=True)
        effective_n_jobs(self.n_jobs)
        check_choice("guide", self.guide, (None, True, False))
        check_choice("consensus", self.consensus, (None, True, False))
        return Procedure(
            algorithm,
            Budget(self.population, self.iterations, self.max_evaluations, self.time_limit, self.patience),
            self.alpha,
            algorithm.protected if self.guide is None else self.guide,
            algorithm.protected if self.consensus is None else self.consensus,
            listed(self.callbacks),
        )

    def _losses(self, data: Dataset, algorithm: Algorithm) -> MaskLosses:
        score = Score.of(self.scoring, data.target)
        family = self.family(data)
        limit = self.max_rows or row_limit(family, data.n_columns, algorithm.protected)
        rows, sample = sample_rows(data, score, limit)
        ranking = Ranking(sample, score, self.scale)
        candidates = screen_columns(ranking, self.max_columns, self.min_features, algorithm.protected)
        scope = SearchScope(sample, rows, self._constraints(data, candidates), score, self.scale)
        return MaskLosses(scope, family, self.seed_, self.n_jobs)

    def _constraints(self, data: Dataset, candidates: np.ndarray | None) -> Constraints:
        columns = data.remember("columns", lambda: Columns(data.table.names))
        keep = columns.positions("keep", self.keep)
        groups = columns.groups(self.feature_groups)
        sizes = data.table.shape[1], self.min_features, self.max_features
        return Constraints(*sizes, keep, groups, columns.costs(self.costs), candidates)


def listed(callbacks: Callback | Sequence[Callback] | None) -> list[Callback]:
    return [callbacks] if callable(callbacks) else list(callbacks or ())
