"""The main job: select, tune, score on unseen rows, and record."""

import time
from typing import Any

from fs_automl.api.common import dataset_of
from fs_automl.autologging import without_autologging
from fs_automl.checks import check_choice
from fs_automl.collecting import without_garbage_collection
from fs_automl.data.table import names_of
from fs_automl.evaluation.nested import TuneJob
from fs_automl.tracking.tuning.arguments import Arguments
from fs_automl.tracking.tuning.result import Destination, Result, Source
from fs_automl.tuning.defaults import with_default_estimator
from fs_automl.tuning.selector import TunedFeatureSelector


def tune(
    X: Any,
    y: Any,
    algo: Any = "auto",
    *,
    n_trials: int | None = None,
    outer_folds: int = 5,
    groups: Any = None,
    order_by: Any = None,
    sample_weight: Any = None,
    fit_params: dict[str, Any] | None = None,
    drop: Any = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
    progress: bool = True,
    track: bool = True,
    experiment: str | None = None,
    run_name: str | None = None,
    data_name: str = "table",
    log_model: bool | None = None,
    register_as: str | None = None,
    **options: Any,
) -> Result:
    """Select columns with a tuned search, score the whole procedure on unseen rows, and log it to MLflow.

    Rows with no label are left out, and so are columns that give the answer away or never vary.
    The result's notes name them.

    Parameters
    ----------
    X : DataFrame, array or sparse matrix of shape (n_samples, n_features)
        The table. A frame may be of pandas or Polars.
    y : array-like of shape (n_samples,) or str
        What to predict, or the name of the column of X that holds it.
    algo : str, Algorithm or list, default="auto"
        An algorithm, or several to choose among.
    n_trials : int, default=None
        Optuna's trials in each study. The first has the algorithm's defaults. None is up to 20, and "auto"
        stops when a batch of five gains nothing.
    outer_folds : int, default=5
        The folds that give `test_score`. With 0 there is no such score.
    groups : array-like of shape (n_samples,) or str, default=None
        Rows of one group stay on one side of every split. A name stands for that column of X.
    order_by : array-like of shape (n_samples,) or str, default=None
        A date or number for each row, or the name of that column. Every split then tests on later rows than
        it trains on.
    sample_weight : array-like of shape (n_samples,) or str, default=None
        Each row's weight, or the name of the column of X that holds them.
    fit_params : dict, default=None
        For the `fit` of `estimator`, such as `eval_set`. Each is limited to the rows and columns at hand.
    drop : list, default=None
        Columns to leave out. The option `keep` forces columns in.
    n_jobs : int, default=-1
        The number of processes. -1 uses all cores.
    random_state : int, RandomState or None, default=0
        Fixes the result, whatever the number of processes.
    progress : bool, default=True
        Show a progress bar.
    track : bool, default=True
        With False, nothing is written and MLflow is not imported.
    experiment : str, default=None
        The MLflow experiment's name. Under `mlflow run` or within an active run, that run's is used.
    run_name : str, default=None
        The run's name. By default it is made of the score, the size, the algorithm and `data_name`.
    data_name : str, default="table"
        What the MLflow UI and the report call the data.
    log_model : bool, default=None
        None logs the model, unless it holds training rows, as a KNN or an SVM does, and the store is remote.
        True always logs it, and False never.
    register_as : str, default=None
        A name under which to register the model. This logs it, as `log_model=True` does.
    **options : dict
        Those of `TunedFeatureSelector`, such as `estimator`, `scoring`, `cv` and `max_features`.

    Returns
    -------
    result : Result
        It has `selected_features`, `test_score`, `all_features_score`, `best_params`, `model`, `run_id` and
        more. Print it for a summary. After Ctrl-C it holds the best so far, and is `interrupted`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> result = tune(*load_wine(return_X_y=True, as_frame=True), n_trials=3, track=False)
    >>> result.test_score > 0.9
    True
    """
    started = time.time()
    destination = Destination(run_name, experiment, log_model, register_as)
    _check(options, track, destination)
    of_data = {
        "groups": groups,
        "order_by": order_by,
        "sample_weight": sample_weight,
        "fit_params": fit_params,
        "drop": drop,
    }
    arguments = with_default_estimator(algo, options)
    arguments = arguments | {name: value for name, value in of_data.items() if value is not None}
    data, options = dataset_of(X, y, arguments)
    selector = TunedFeatureSelector(
        algo, n_trials=n_trials, n_jobs=n_jobs, random_state=random_state, **options
    )
    source = Source(str(data_name), names_of(data.user_columns))
    kept = Arguments.of(y, arguments | {"algo": algo, "n_trials": n_trials})

    with without_autologging(), TuneJob(selector, data, outer_folds, started) as job:

        def work() -> Result:
            return Result.of(job.run(progress=progress), source, destination, kept)

        if not track:
            return work()
        with without_garbage_collection():
            # MLflow loads while the workers run their first trials.
            from fs_automl.tracking.tuning.record import record

        return record(work, source, destination, job.settings)


def _check(options: dict[str, Any], track: bool, destination: Destination) -> None:
    known = TunedFeatureSelector().get_params()
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"tune has no option {unknown[0]!r}. The selector's are {', '.join(known)}.")
    check_choice("track", track, (True, False))
    if destination.register_as and not track:
        raise ValueError("register_as needs a logged model, so track cannot be False.")
