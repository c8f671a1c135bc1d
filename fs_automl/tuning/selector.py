"""Tuning and the final search, as a scikit-learn selector."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Self

from fs_automl.algorithms import Algorithm
from fs_automl.data.dataset import Dataset
from fs_automl.search.driver import Callback
from fs_automl.selection.base import SelectorBase
from fs_automl.tuning.coordinator import Coordinator
from fs_automl.tuning.factory import untuned
from fs_automl.tuning.tasks import Configuration

_OF_FINAL_SEARCH = (
    "search_score_",
    "fitness_",
    "n_evaluations_",
    "history_",
    "convergence_",
    "splits_",
    "stopped_by_",
    "scoring_",
    "seed_",
    "family_",
    "family_reason_",
)


class TunedFeatureSelector(SelectorBase):
    """Tunes a `FeatureSelector` with Optuna, and then selects with the best parameters on all rows.

    Cross-validating this estimator is what `tune` does to get its headline score.

    Parameters
    ----------
    algo : str, Algorithm or list of them, default="auto"
        With several, each one's defaults are tried first, and the study chooses among them. "auto" alone
        searches once, and spends the trials on the model's parameters.
    n_trials : int, default=None
        None is 20, and "auto" then stops after a batch of five that gains nothing. The first trial is the
        defaults, which stand unless the best trial beats them by more than the standard error of the paired
        difference, or by three for "auto".
    validation_splits : int, default=3
        Splits that all trials share. A trial searches each one's training rows, unless it is pruned.
    objective : {"validation", "fitness"}, default="validation"
        The loss on rows that the search did not see, or the search's own fitness over as many seeds as
        `validation_splits`.
    size_penalty : float, default=0.01
        What the validation objective charges for keeping all features.
    space : dict, default=None
        New ranges, by parameter: (low, high), a `Range`, a list of choices, or one value. Beside the
        algorithm's parameters it takes `n_neighbors`, `weights`, `alpha`, `population`, `guide`, `consensus`
        and ``estimator__<parameter>``.
    proxy : bool, default=None
        With a model or score that is not compiled, trials search with a compiled model, and yours only
        judges their results. False makes them search as the final search does.
    algo_params, estimator_params : dict, default=None
        The parameters that they name are pinned, and the rest are tuned.
    n_neighbors, alpha : number, default=None
        Pinned if given, and else tuned.
    population, iterations, max_evaluations : int, default=None
        Every search gets `max_evaluations`, or else ``population * iterations``. The default is 2,000 with a
        population of 30, and less where each evaluation refits a model.
    max_rows, max_trial_rows : int, default=None
        The final search and the trials use samples of this many rows. The defaults depend on the model's
        cost: for the KNN on 50 columns, they are 2,500 and 500.
    time_limit : float, default=None
        Seconds for the whole fit.
    storage : path or URL, default=None
        An Optuna journal file or database, in which a fit resumes or extends its study.
    study_name : str, default="fs-automl"
        The study's name there.
    scheduler : str, default=None
        The address of a Dask cluster to use instead of local processes.
    n_jobs : int, default=None
        Local processes. They do not change the result.

    The other parameters are those of `FeatureSelector`.

    Attributes
    ----------
    best_params_ : dict
        The parameters that the study chose.
    best_trial_ : int or None
        Their trial: 0 where the defaults stand, and None if no trial finished.
    algo_ : str
        The algorithm of the final search.
    study_ : optuna.Study
        The finished trials, for Optuna's plots and tables.
    trials_ : list of Trial
        The same, with their searches.
    importances_ : dict
        Each tuned parameter's share in the variation of the objective.
    selector_ : FeatureSelector
        The final selector, whose `support_`, `search_score_` and so on are repeated here.
    notes_ : list of str
        Sentences on anything that a reader of the result should know.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> selector = TunedFeatureSelector("lrgoa", n_trials=5, max_features=4, random_state=0).fit(X, y)
    >>> selector.transform(X).shape[1] <= 4
    True
    """

    def __init__(
        self,
        algo: str | Algorithm | Sequence[str | Algorithm] = "auto",
        *,
        n_trials: int | None = None,
        validation_splits: int = 3,
        objective: str = "validation",
        size_penalty: float = 0.01,
        space: Mapping[str, Any] | None = None,
        proxy: bool | None = None,
        algo_params: dict[str, Any] | None = None,
        population: int | None = None,
        iterations: int | None = None,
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
        alpha: float | None = None,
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
        max_trial_rows: int | None = None,
        max_columns: int | None = None,
        storage: str | PathLike[str] | None = None,
        study_name: str = "fs-automl",
        scheduler: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.algo = algo
        self.n_trials = n_trials
        self.validation_splits = validation_splits
        self.objective = objective
        self.size_penalty = size_penalty
        self.space = space
        self.proxy = proxy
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
        self.max_trial_rows = max_trial_rows
        self.max_columns = max_columns
        self.storage = storage
        self.study_name = study_name
        self.scheduler = scheduler
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check(self, data: Dataset) -> None:
        untuned(self.get_params(deep=False)).check(data)

    def fit_dataset(self, data: Dataset) -> Self:
        """After Ctrl-C, the selector holds the best result so far when the interrupt reaches the caller."""
        with Coordinator(self, data) as coordinator:
            coordinator.start(Configuration.fit)
            coordinator.run()
        study = coordinator.studies[0]
        self.selector_ = coordinator.final
        self._select(data, self.selector_.support_)
        for name in _OF_FINAL_SEARCH:
            setattr(self, name, getattr(self.selector_, name))
        self.best_params_ = study.best_params
        self.best_trial_ = study.best_trial
        self.algo_ = coordinator.factory.algorithms.chosen(self.best_params_)
        self.study_ = study.optuna
        self.trials_ = coordinator.trials()
        self.importances_ = study.importances()
        self.notes_ = coordinator.notes(self.selector_)
        if coordinator.interrupted:
            raise KeyboardInterrupt
        return self
