"""What the top-level functions share."""

from typing import Any

from fs_automl.autologging import without_autologging
from fs_automl.data.dataset import Dataset
from fs_automl.data.preparation import by_name, prepare
from fs_automl.options import Role, options_with
from fs_automl.selection.task import wants_regression


@without_autologging()
def dataset_of(X: Any, y: Any, options: dict[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """The one path from a user's table to a job's dataset.

    Also returns the selector's options: without those that describe the rows, and with columns by name.
    """
    options = dict(options)
    of_data = {name: options.pop(name, None) for name in (*options_with(Role.PER_ROW), "drop")}
    fit_params = options.pop("fit_params", None)
    regression = wants_regression(options.get("estimator"), options.get("task"), options.get("scoring"))
    of_both = {name: options.get(name) for name in ("keep", "cv", "pos_label")}
    data = prepare(X, y, regression=regression, **of_both, **of_data).with_fit_params(fit_params, X)
    if "cv" in options:
        options["cv"] = data.splitter.cv
    return data, options | by_name(data, *map(options.get, ("keep", "feature_groups", "costs")))
