"""Logs every fit of a selector, in the manner of MLflow's own autologging."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import mlflow
from mlflow.utils.autologging_utils import (
    autologging_integration,
    disable_autologging,
    get_autologging_config,
    safe_patch,
)

from fs_automl.data.table import as_frame
from fs_automl.selection.base import SelectorBase
from fs_automl.tracking import store
from fs_automl.tracking.exports import thinned, write_bytes
from fs_automl.tracking.figures import png
from fs_automl.tracking.plots import convergence_plot
from fs_automl.tracking.runs import Run, open_run
from fs_automl.tracking.selections import Selection

FLAVOR_NAME = "fs_automl"
_LOGGED_TAG = "fs_automl.autologged"
_FITTED = {"seed": "seed_", "best.params": "best_params_", "selected_features": "selected_features_"}
_METRICS = ("search_score", "fitness", "n_evaluations")


@autologging_integration(FLAVOR_NAME)
def autolog(
    disable: bool = False,
    exclusive: bool = False,
    silent: bool = False,
    extra_tags: dict[str, str] | None = None,
) -> None:
    """Log each `fit` of a selector in this process, also within a `Pipeline`.

    A fit is logged to the active run, or to a run of its own if none is active. Further fits within one
    active run, as in cross-validation, become its children. A failure to log is a warning: the fit goes on.

    Parameters
    ----------
    disable : turn it off again
    exclusive : log nothing while a run that the user started is active
    silent : hide MLflow's messages and warnings
    extra_tags : tags for the runs that it creates

    Examples
    --------
    >>> autolog()
    >>> FeatureSelector().fit(X, y)  # doctest: +SKIP
    """
    safe_patch(FLAVOR_NAME, SelectorBase, "fit", _logged_fit)


def _logged_fit(fit: Callable[..., Any], selector: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
    with _run_for(selector) as run:
        run.log(selector.get_params(deep=False), tags={_LOGGED_TAG: type(selector).__name__})
        with disable_autologging():  # scikit-learn's would log each estimator that the search fits
            fitted = fit(selector, X, *args, **kwargs)
        _log_outcome(run, selector, Selection(selector.selected_features_, as_frame(X).columns.tolist()))
    return fitted


@contextmanager
def _run_for(selector: Any) -> Iterator[Run]:
    if active := mlflow.active_run():
        with store.reaching():
            current = mlflow.get_run(active.info.run_id)
        if _LOGGED_TAG not in current.data.tags:
            yield Run(current)
            return
    with open_run("fit", type(selector).__name__) as run:
        extra_tags = get_autologging_config(FLAVOR_NAME, "extra_tags") or {}
        run.log(tags={**extra_tags, "mlflow.autologging": FLAVOR_NAME})
        yield run


def _log_outcome(run: Run, selector: Any, selection: Selection) -> None:
    history = getattr(selector, "history_", None)
    run.log(
        params={key: getattr(selector, name) for key, name in _FITTED.items() if hasattr(selector, name)},
        metrics={name: getattr(selector, f"{name}_", None) for name in _METRICS} | selection.sizes(),
        curves=None if history is None else {"best_fitness": thinned(history)},
    )
    with run.artifacts() as folder:
        selection.write(folder)
        if history is not None:
            figure = convergence_plot({"this search": [history]})
            write_bytes(png(figure), folder / "convergence" / "convergence.png")
