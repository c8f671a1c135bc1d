"""Logs every fit of a selector, in the manner of MLflow's own autologging."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import mlflow
from mlflow.utils.autologging_utils import autologging_integration, get_autologging_config, safe_patch

from fs_automl.selection.base import SelectorBase
from fs_automl.tracking import store
from fs_automl.tracking.plugin.callers import is_in_cross_validation
from fs_automl.tracking.plugin.fits import Fit, log_means, settings_of
from fs_automl.tracking.runs import Run, open_run

FLAVOR_NAME = "fs_automl"
_LOGGED_TAG = "fs_automl.autologged"
_MOST_REMEMBERED_RUNS = 32
_FITS_BY_RUN: dict[str, list[Fit]] = {}
"""The fits within each of the user's latest runs that has had one logged to itself."""


@autologging_integration(FLAVOR_NAME)
def autolog(
    disable: bool = False,
    exclusive: bool = False,
    silent: bool = False,
    extra_tags: dict[str, str] | None = None,
) -> None:
    """Log each `fit` of a selector in this process, also within a `Pipeline`.

    A fit is logged to the active run, or to a run of its own if none is active. Where one run has several
    fits, as in cross-validation, each becomes a child. A failure to log is a warning: the fit goes on.

    Parameters
    ----------
    disable : bool, default=False
        Turn autologging off again.
    exclusive : bool, default=False
        Log nothing while a run that the user started is active.
    silent : bool, default=False
        Hide MLflow's messages and warnings.
    extra_tags : dict, default=None
        Tags for the runs that it creates.

    Examples
    --------
    >>> autolog()
    >>> FeatureSelector().fit(X, y)  # doctest: +SKIP
    """
    safe_patch(FLAVOR_NAME, SelectorBase, "fit", _logged_fit)


def _logged_fit(fit: Callable[..., Any], selector: Any, *args: Any, **kwargs: Any) -> Any:
    parent = _active_run()
    is_first = parent is not None and _LOGGED_TAG not in parent.data.tags and not is_in_cross_validation()
    with nullcontext(Run(parent)) if parent and is_first else _own_run(_name_of(selector)) as run:
        run.log(settings_of(selector), tags={_LOGGED_TAG: type(selector).__name__})
        fitted = fit(selector, *args, **kwargs)
        outcome = Fit.of(_name_of(selector), selector, *args, **kwargs)
        outcome.log(run)
    if is_first:
        _remember(run.id, outcome)
    elif parent and parent.info.run_id in _FITS_BY_RUN:
        _add_fit(Run(parent), outcome)
    return fitted


def _active_run() -> mlflow.entities.Run | None:
    """The active run, with its tags as they are now."""
    active = mlflow.active_run()
    with store.reaching():
        return mlflow.get_run(active.info.run_id) if active else None


def _name_of(selector: Any) -> str:
    algo = getattr(selector, "algo", None)
    if algo is None:
        return type(selector).__name__
    algos = algo if isinstance(algo, list | tuple) else [algo]
    return f"{', '.join(str(getattr(each, 'name', each)) for each in algos)} ({type(selector).__name__})"


@contextmanager
def _own_run(name: str) -> Iterator[Run]:
    with open_run("fit", name) as run:
        extra_tags = get_autologging_config(FLAVOR_NAME, "extra_tags") or {}
        run.log(tags={**extra_tags, "mlflow.autologging": FLAVOR_NAME})
        yield run


def _remember(run_id: str, first: Fit) -> None:
    _FITS_BY_RUN[run_id] = [first]
    if len(_FITS_BY_RUN) > _MOST_REMEMBERED_RUNS:
        del _FITS_BY_RUN[next(iter(_FITS_BY_RUN))]


def _add_fit(parent: Run, latest: Fit) -> None:
    """With a second fit, the first stops standing for the whole run, and becomes a child like the others."""
    fits = _FITS_BY_RUN[parent.id]
    fits.append(latest)
    if len(fits) == 2:
        with _own_run(fits[0].name) as child:
            child.log(fits[0].settings, tags={_LOGGED_TAG: fits[0].selector_type})
            fits[0].log(child)
        fits[0].withdraw(parent)
    log_means(parent, fits)
