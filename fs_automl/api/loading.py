"""A finished run as a result again, for another size or for its model."""

from typing import Any

from fs_automl.api.common import dataset_of
from fs_automl.autologging import without_autologging
from fs_automl.tracking.tuning.result import Result
from fs_automl.tracking.tuning.snapshot import read_snapshot
from fs_automl.tuning.selector import TunedFeatureSelector


def load_result(run_id: str, X: Any = None, y: Any = None, **arguments: Any) -> Result:
    """The result of a run of `tune`, from the current tracking store. No search is run.

    A run keeps no rows. Without X, the result has its scores, its size curve and its explanation. With the
    table that the run was made on, its model and predictions are fitted again, and `at_size` works.

    Parameters
    ----------
    run_id : str
        The run's id.
    X : DataFrame, array or sparse matrix, default=None
        The table, as `tune` got it. Another one is refused.
    y : array-like or str, default=None
        As `tune` got it. None takes the column of X that has the name of the run's target.
    **arguments : dict
        The arguments of `tune` that a run cannot keep: objects, such as your own `estimator` or splitter,
        and arrays with a value for each row, such as `groups`.

    Returns
    -------
    result : Result
        As `tune` returned it, but without `study` and `splits`.

    Examples
    --------
    >>> smaller = load_result(run_id, X, y).at_size(5)  # doctest: +SKIP
    >>> log_result(smaller, register_as="churn")  # doctest: +SKIP
    """
    result = read_snapshot(run_id)
    if X is None:
        return result
    if result.arguments is None:
        raise ValueError(f"Run {run_id} was made by version 0.2 or earlier, so its model cannot be refitted.")
    arguments = result.arguments.with_others(arguments)
    with without_autologging():
        data, options = dataset_of(X, result.arguments.target if y is None else y, arguments)
        return result.with_data(data, TunedFeatureSelector(**options, random_state=result.seed))
