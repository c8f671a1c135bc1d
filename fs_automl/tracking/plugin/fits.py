"""What autologging records of one fit of a selector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fs_automl.data.containers import as_container, has_labels
from fs_automl.data.table import names_of
from fs_automl.tracking.curves import search_curves
from fs_automl.tracking.exports import as_text, write_bytes
from fs_automl.tracking.figures import png
from fs_automl.tracking.plots import convergence_plot
from fs_automl.tracking.plugin.callers import names_in_pipeline
from fs_automl.tracking.runs import Run
from fs_automl.tracking.selections import Selection
from fs_automl.tuning.trials import Search

_FITTED_PARAMS = {"seed": "seed_", "best.params": "best_params_"}
_METRICS = ("search_score", "fitness", "n_evaluations")


def settings_of(selector: Any) -> dict[str, str]:
    """A selector's parameters, as text."""
    return {name: as_text(value) for name, value in selector.get_params(deep=False).items()}


@dataclass(frozen=True)
class Fit:
    """The settings and the outcome of a fit."""

    name: str
    selector_type: str
    settings: dict[str, str]
    params: dict[str, Any]
    metrics: dict[str, Any]
    search: Search | None
    scoring: str
    selection: Selection

    @classmethod
    def of(cls, name: str, selector: Any, X: Any, *args: Any, **kwargs: Any) -> Self:
        """Read a selector that has just been fitted with these arguments."""
        selection = _selection_of(selector, X)
        params = {
            key: getattr(selector, own) for key, own in _FITTED_PARAMS.items() if hasattr(selector, own)
        }
        metrics = {key: getattr(selector, f"{key}_", None) for key in _METRICS} | selection.sizes()
        return cls(
            name=name,
            selector_type=type(selector).__name__,
            settings=settings_of(selector),
            params=params,
            metrics=metrics,
            search=Search.of(selector) if hasattr(selector, "history_") else None,
            scoring=getattr(selector, "scoring_", "score"),
            selection=selection,
        )

    def log(self, run: Run) -> None:
        """Log the outcome."""
        curves = search_curves(self.search) if self.search else None
        run.log(self.params, self.metrics, curves, {"selected_features": self.selection.selected_features})
        with run.artifacts() as folder:
            self.selection.write(folder)
            if self.search:
                figure = convergence_plot({"this search": [self.search]}, self.scoring)
                write_bytes(png(figure), folder / "convergence" / "convergence.png")

    def withdraw(self, run: Run) -> None:
        """Take back what `log` wrote, as far as MLflow allows. It deletes no parameter or metric."""
        run.delete(["selected_features"], ["selection/selection.json", "convergence/convergence.png"])


def log_means(run: Run, fits: Sequence[Fit]) -> None:
    """Make the means over its fits a run's latest metrics."""
    means = pd.DataFrame([fit.metrics for fit in fits], dtype=float).mean().dropna().to_dict()
    curves = {}
    if first := fits[0].search:
        # The run has the first fit's curves, and the UI shows a curve's last step as its value.
        each = [search_curves(fit.search) for fit in fits if fit.search]
        ends = pd.DataFrame({key: values[-1] for key, (_, values) in one.items()} for one in each)
        curves = {key: ([first.n_evaluations + 1], [mean]) for key, mean in ends.mean().items()}
    run.log(metrics=means | {"n_fits": len(fits)}, curves=curves)


def _selection_of(selector: Any, X: Any) -> Selection:
    support = selector.get_support()
    columns = None if has_labels(X) else names_in_pipeline(selector)
    if columns is None or len(columns) != len(support):
        columns = names_of(as_container(X)[1])
    return Selection([columns[position] for position in np.flatnonzero(support)], columns)
