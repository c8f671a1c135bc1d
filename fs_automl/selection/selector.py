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
from fs_automl.models.delivery import held_out_scores
from fs_automl.models.family import Family, ModelOptions
from fs_automl.models.registry import family_of, is_open
from fs_automl.search.driver import Budget, Callback
from fs_automl.selection.base import SelectorBase
from fs_automl.selection.convergence import convergence_of, milestones
from fs_automl.selection.family_choice import candidates, choose_family
from fs_automl.selection.front import best_within, front_around, sizes_within
from fs_automl.selection.losses import MaskLosses
from fs_automl.selection.model import SelectedModel
from fs_automl.selection.procedure import Procedure
from fs_automl.selection.profile import Profile, profile_of
from fs_automl.selection.searcher import Searcher, constraints_of
from fs_automl.selection.stability.panel import as_found, stability_selector

_METHOD = 2


class FeatureSelector(SelectorBase):
    """Select the columns that predict best, by one search.

    Parameters
    ----------
    algo : str or Algorithm, default="auto"
        The search: "auto", or a name from `fs-automl algorithms`.
    algo_params : dict, default=None
        The algorithm's own parameters.
    population : int, default=30
        The number of masks in each iteration.
    iterations : int, default=100
        The length of the search. "auto" takes fewer on a large table.
    max_evaluations : int, default=None
        Replaces `iterations`. It counts every mask proposed, cached or not.
    time_limit : float, default=None
        Seconds, after which the best so far is returned.
    patience : int, default=None
        Stop after this many iterations without a better fitness.
    callbacks : list of callable, default=None
        Each is called with the outcome so far after each iteration. A true result stops the search.
    estimator : str or estimator, default=None
        The model to select for: "knn" (also None), "linear", "boosting", "svm", "forest", or any
        scikit-learn estimator. "auto" chooses among the first three, on the training rows.
    estimator_params : dict, default=None
        Parameters of that model, such as ``{"C": 0.1}`` for "linear".
    scoring : str or callable, default=None
        As in `cross_val_score`. None is accuracy, balanced accuracy when one class has over 80% of the
        rows, or R² for regression.
    pos_label : label, default=None
        The class that a two-class score is about. None is 1 or True, or else the rarer class.
    task : {"classification", "regression"}, default=None
        Needed only where `y`, `scoring` and `estimator` leave it open.
    cv : int, splitter or list of (train, test) pairs, default=None
        A number of folds is shuffled. None is five, which keep copies of rows and subjects together, and
        follow a drift in time, if the data shows any.
    n_neighbors : int, default=None
        The KNN's k. None is 5, or more where a class is rare.
    weights : {"uniform", "distance"}, default="uniform"
        How the KNN's neighbours vote.
    alpha : float, default=0.99
        The fitness is ``alpha * loss + (1 - alpha) * share of the features``.
    scale : {"auto", "robust", "minmax"} or None, default="auto"
        "minmax" maps each number to 0..1, and "robust" does so after taming sentinels and heavy tails.
        None leaves the values as given. "auto" is "robust", but leaves the table as it is for an estimator
        of your own that can take it.
    min_features : int, default=1
        The fewest columns to select. A text column counts once.
    max_features : int, default=None
        The most columns to select.
    max_loss : float, default=None
        Select the fewest columns, or the cheapest with `costs`, whose score on unseen rows is within this
        much of all columns'. It is in the score's own unit.
    fdr : float, default=None
        Select what `StabilitySelector` does at this false discovery rate, which may be nothing.
    keep : list of labels or positions, default=None
        Columns that are always selected.
    feature_groups : list of lists, default=None
        Columns that enter and leave together.
    costs : array-like or mapping, default=None
        What each column costs. A column that a mapping leaves out costs 1.
    guide : bool, default=None
        Whether to steer by a smooth loss instead of `scoring`. None is on for "auto" alone.
    consensus : bool, default=None
        Whether to return what many good masks agree on, instead of the best one. None is on for "auto" alone.
    max_rows : int, default=None
        Past this many rows, the search uses a sample. The default depends on the model's cost.
    max_columns : int, default=None
        Past this many columns, the search considers those that do best alone.
    n_jobs : int, default=None
        Threads for a compiled model, and processes for any other.
    random_state : int, Generator or RandomState, default=None
        Fixes the result, unless `time_limit` ends the search.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        The selection as a mask.
    selected_features_ : list
        The labels of the selected columns.
    family_ : str
        The model family: "knn", "linear", "boosting", or "estimator" for any other model.
    family_reason_ : str or None
        Why it was chosen, with ``estimator="auto"``.
    search_score_ : float
        The selection's score on `splits_`. The search saw those rows, so expect less on others.
    fitness_ : float
        Its weighted fitness on `splits_`.
    share_ : float
        Its share of the features, in which a costly one counts for more.
    scoring_ : str
        The name of the score.
    splits_ : list of (train, test) pairs
        The splits behind `search_score_`.
    held_out_subsets_ : list of (train, test, mask)
        Where the size was judged on held-out rows: each split, with the subset that its training rows gave.
    n_evaluations_ : int
        The number of masks proposed.
    stopped_by_ : str
        Why the search ended.
    history_ : ndarray of shape (n_improvements + 1, 2)
        Rows of (evaluations, best fitness so far), by the smooth loss where that steers.
    convergence_ : ndarray of shape (n_points, 4)
        Rows of (evaluations, fitness, search score, size) of masks that led. The last is the selection's.
    votes_ : ndarray of shape (n_features,) or None
        With `consensus`, each feature's share of the good masks.
    q_values_, groups_
        With `fdr`, those of `StabilitySelector`.
    notes_ : list of str
        Sentences on what was decided for you, such as the score or a sample of the rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> FeatureSelector(max_features=1, random_state=0).fit(X, y).selected_features_
    ['petal width (cm)']
    """

    # Selectors that older releases stored have none of these.
    _candidates: np.ndarray | None = None
    _front: np.ndarray | None = None
    _importance: np.ndarray | None = None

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
        n_neighbors: int | None = None,
        weights: str = "uniform",
        alpha: float = 0.99,
        scale: str | None = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        max_loss: float | None = None,
        fdr: float | None = None,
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
        self.max_loss = max_loss
        self.fdr = fdr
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
        algorithm = self._procedure().algorithm
        if self.fdr is not None:
            if not algorithm.protected:
                raise ValueError("fdr has a search of its own, so leave algo at 'auto'.")
            stability_selector(self.get_params(deep=False), 0).check(data)
        constraints_of(data, self.get_params(deep=False))
        options = self.model_options(data)
        options.score.check(data)
        if not is_open(self.estimator):
            self.family(data).check(data, self.score_for(data))
        elif self.estimator_params:
            raise ValueError("estimator_params needs a known model: give `estimator` too.")
        else:
            candidates(data, options)

    def fit_dataset(self, data: Dataset) -> Self:
        started = time.monotonic()
        self.seed_ = seed_of(self.random_state)
        self.family_, self.family_reason_ = self._named_family(data)
        self._candidates = None
        searcher = self._searcher(data)
        if self.fdr is None:
            losses = searcher.losses(data)
            found = searcher.run(data, losses, started)
        else:
            stable = stability_selector(searcher.options, self.seed_).fit_dataset(data)
            self.q_values_ = stable.q_values_
            self.groups_ = stable.groups_
            losses, found = as_found(stable, searcher, data)
        outcome = found.outcome
        self._select(data, outcome.solution)

        self._milestones = milestones(outcome, losses.refits)
        self._score_selection(losses)
        scope = losses.scope
        self.votes_ = found.votes
        self.n_evaluations_ = outcome.n_evaluations
        self.stopped_by_ = outcome.stopped_by
        self.history_ = outcome.history
        self.scoring_ = scope.score.name
        self.notes_ = [
            *data.notes,
            *scope.score.notes,
            *(scope.notes(len(data)) if self.fdr is None else []),
            *searcher.family.notes(data),
            *losses.notes(),
            *found.notes,
        ]
        self.held_out_subsets_ = found.held_out
        self._front = found.front
        self._candidates = np.flatnonzero(scope.columns)
        self._importance = (
            None if found.votes is None else scope.importance(searcher.procedure.algorithm.ranker)
        )
        return self

    def rescore(self, data: Dataset) -> Self:
        """Score the same selection again, after the model's parameters were changed."""
        self._score_selection(self._searcher(data).losses(data))
        return self

    def model_options(self, data: Dataset) -> ModelOptions:
        score = Score.of(self.scoring, data.target)
        return ModelOptions(data.classes is None, score, self.scale, self.n_neighbors, self.weights)

    def family(self, data: Dataset) -> Family:
        """The model family that `estimator` stands for. For "auto", that is the one which the fit chose."""
        estimator = self.estimator
        if is_open(estimator):
            estimator = self.family_ if hasattr(self, "family_") else self._named_family(data)[0]
        family = family_of(estimator, self.model_options(data)).with_parameters(self.estimator_params or {})
        return family.for_data(data, lambda: constraints_of(data.whole, self.get_params(deep=False)))

    def score_for(self, data: Dataset) -> Score:
        """The score. For a model that is asked for by name, it includes a threshold that suits it."""
        score = Score.of(self.scoring, data.target)
        return score.for_named_model(data.target) if self.family(data).named else score

    def method(self, data: Dataset) -> int:
        """The version of the method. It rises whenever the same data and settings give another selection."""
        procedure = self._procedure()
        protected = procedure.algorithm.protected or procedure.guide or procedure.consensus
        if protected or is_open(self.estimator) or self.costs is not None:
            return _METHOD
        # Gaps, rare classes and outlying targets were treated otherwise in the first method.
        marks_gaps = self.scale != "minmax" and not data.table.is_sparse and np.isnan(data.table.cells).any()
        is_plain = not (marks_gaps or any(self.score_for(data).exponents)) and data.for_search() is data
        return max(self.family(data).method, 1 if is_plain else _METHOD)

    def model(self, data: Dataset, support: np.ndarray | None = None) -> SelectedModel:
        """The model on the selected columns, or on `support`, fitted to the rows of a `dataset`."""
        support = self.get_support() if support is None else support
        return SelectedModel.fitted_by(self.family(data), data, support, self.score_for(data), self._seed)

    def held_out_score(self, train: Dataset, test: Dataset, support: np.ndarray | None = None) -> float:
        """The score of `model(train, support)` on other rows."""
        support = self.get_support() if support is None else support
        scores = [self.score_for(train)]
        return held_out_scores(
            self.family(train), train.select(support), test.select(support), scores, self._seed
        )[0]

    def subsets(self, data: Dataset, sizes: np.ndarray) -> np.ndarray:
        """For each size, the best mask with at most that many columns, for the `dataset` of the fit."""
        return best_within(self._whole_front(data), sizes)

    def profile(self, data: Dataset) -> Profile:
        """A ranking of all features, and the search's score at other sizes, for the `dataset` of the fit."""
        costs = Columns(data.table.labels).costs(self.costs)
        return profile_of(
            self._searcher(data).losses(data), self.get_support(), self._whole_front(data), costs
        )

    @property
    def _seed(self) -> int:
        return self.seed_ if hasattr(self, "seed_") else seed_of(self.random_state)

    def _whole_front(self, data: Dataset) -> np.ndarray:
        """One mask for each of many sizes, with the selection among them."""
        masks = self._front
        if masks is None:
            losses = self._searcher(data).losses(data)
            masks = front_around(
                losses, self.support_, self.votes_, sizes_within(losses.scope.constraints), self._importance
            )
        masks = np.vstack([self.support_, masks])
        return best_within(masks, np.unique(masks.sum(axis=1)))

    def _score_selection(self, losses: MaskLosses) -> None:
        self.convergence_ = convergence_of(*self._milestones, losses, self.alpha)
        self.fitness_ = float(self.convergence_[-1, 1])
        self.search_score_ = float(self.convergence_[-1, 2])
        self.share_ = float(losses.scope.constraints.share(self.support_[None])[0])
        self.splits_ = losses.splits()

    def _named_family(self, data: Dataset) -> tuple[str, str | None]:
        """The family's name and, if it was left to us, the reason for it."""
        if not is_open(self.estimator):
            return self.family(data).name, None
        options = self.model_options(data)
        seed = self._seed
        return data.remember(
            ("family", repr(options), seed), lambda: choose_family(data.for_search(), options, seed)
        )

    def _searcher(self, data: Dataset) -> Searcher:
        score = self.score_for(data)
        return Searcher(
            self.get_params(deep=False),
            self._procedure(),
            self.family(data),
            score,
            self.seed_,
            self._candidates,
        )

    def _procedure(self) -> Procedure:
        algorithm = get_algorithm(self.algo, self.algo_params)
        check_number("alpha", self.alpha, 0, 1)
        check_number("max_loss", self.max_loss, 0, optional=True)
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


def listed(callbacks: Callback | Sequence[Callback] | None) -> list[Callback]:
    return [callbacks] if callable(callbacks) else list(callbacks or ())
