"""The plots of a result. Each function gives None where the result has nothing to show."""

from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure

from fs_automl.evaluation.result import METHODS, TuneResult
from fs_automl.tracking import plots
from fs_automl.tracking.figures import png
from fs_automl.tracking.tuning import tables


def images_of(result: TuneResult) -> dict[str, bytes]:
    """The plots that this result has the data for, by their paths among the artifacts."""
    return {path: png(figure) for path, draw in PLOTS.items() if (figure := draw(result))}


def _size_curve(result: TuneResult) -> Figure | None:
    return plots.size_plot(result.size_curve, result.n_selected, result.scoring)


def _frequency(result: TuneResult) -> Figure | None:
    frequency = result.frequency[result.ranking].sort_values(ascending=False, kind="stable")
    if not frequency.any():
        return None
    label = f"share of {'outer folds' if result.folds else 'the searches of the trials'}"
    return plots.bar_plot(frequency[frequency > 0], "Most often selected", label, result.selected_features)


def _convergence(result: TuneResult) -> Figure | None:
    return plots.convergence_plot(tables.searches(result), result.scoring)


def _fold_scores(result: TuneResult) -> Figure | None:
    if not result.folds:
        return None
    scores = {METHODS[method]: result.fold_scores[method] for method in ("tuned", "all_features")}
    return plots.folds_plot(scores, result.scoring)


def _history(result: TuneResult) -> Figure | None:
    return plots.trials_plot(tables.trials(result), result.best_trial) if result.trials else None


def _importances(result: TuneResult) -> Figure | None:
    if not result.importances:
        return None
    label = "share of the objective's variation"
    return plots.bar_plot(pd.Series(result.importances), "Which parameters mattered", label)


PLOTS: dict[str, Callable[[TuneResult], Figure | None]] = {
    "selection/size_curve.png": _size_curve,
    "selection/frequency.png": _frequency,
    "convergence/convergence.png": _convergence,
    "significance/fold_scores.png": _fold_scores,
    "tuning/history.png": _history,
    "tuning/importances.png": _importances,
}
