"""The main job: select, tune, score on unseen rows, and record."""

import time
from typing import Any

from fs_automl.api.common import check_names, dataset_of
from fs_automl.autologging import without_autologging
from fs_automl.checks import check_choice
from fs_automl.collecting import without_garbage_collection
from fs_automl.evaluation.nested import TuneJob
from fs_automl.tracking.tuning.result import Destination, Result, Source
from fs_automl.tuning.selector import TunedFeatureSelector


def tune(
    X: Any,
    y: Any,
    algo: Any = "auto",
    *,
    n_trials: int = 20,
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
    X : a pandas or Polars frame, an array or a sparse matrix
    y, groups, sample_weight : one value for each row, or the name of a column of X
    algo : an algorithm's name, or a list of them to choose among
    n_trials : Optuna's trials in each study. The first has the algorithm's defaults.
    outer_folds : the folds that give `test_score`. With 0 there is no such score.
    drop : columns to leave out. The option `keep` forces columns in.
    n_jobs, random_state : the seed fixes the result, whatever the number of processes
    progress : show a progress bar
    track : with False, nothing is written and MLflow is not imported
    experiment : the MLflow experiment's name. Under `mlflow run` or within an active run, that run's is used.
    run_name, data_name : what the MLflow UI and the report call the run and the data
    log_model : with False, the model is not logged. A KNN model holds the selected columns of its rows.
    register_as : a name under which to register the model
    **options : those of `TunedFeatureSelector`, such as `estimator`, `scoring`, `cv` and `max_features`

    Returns
    -------
    A result with `selected_features`, `test_score`, `all_features_score`, `best_params`, `model`, `study`,
    `run_id` and more. Print it for a summary. After Ctrl-C it holds the best so far, and is `interrupted`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> result = tune(*load_wine(return_X_y=True, as_frame=True), n_trials=3, track=False)
    >>> result.test_score > 0.9
    True
    """
    started = time.time()
    _check(options, track, log_model, register_as, experiment=experiment, run_name=run_name)
    of_data = {
        "groups": groups,
        "order_by": order_by,
        "sample_weight": sample_weight,
        "fit_params": fit_params,
        "drop": drop,
    }
    arguments = options | {name: value for name, value in of_data.items() if value is not None}
    data, options = dataset_of(X, y, arguments)
    selector = TunedFeatureSelector(
        algo, n_trials=n_trials, n_jobs=n_jobs, random_state=random_state, **options
    )
    source = Source.of(str(data_name), data)

    with without_autologging(), TuneJob(selector, data, outer_folds, started) as job:
        name = run_name or f"{job.settings['algo']} on {data_name}"
        destination = Destination(name, experiment, log_model, register_as)

        def work() -> Result:
            return Result.of(job.run(progress=progress), source, destination)

        if not track:
            return work()
        with without_garbage_collection():
            from fs_automl.tracking.tuning.record import record  # the workers have their first trials

        return record(work, destination, job.settings)


def _check(
    options: dict[str, Any], track: bool, log_model: bool | None, register_as: Any, **names: Any
) -> None:
    known = TunedFeatureSelector().get_params()
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"tune has no option {unknown[0]!r}. The selector's are {', '.join(known)}.")
    check_choice("track", track, (True, False))
    check_choice("log_model", log_model, (None, True, False))
    check_names(register_as=register_as, **names)
    if register_as and (not track or log_model is False):
        raise ValueError("register_as needs a logged model, so neither track nor log_model can be False.")
    if register_as and {"/", ":"} & set(register_as):
        raise ValueError(f"register_as is {register_as!r}, but MLflow allows no / or : in a model's name.")
