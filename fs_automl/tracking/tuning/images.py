"""The plots of a result. Each function gives None where the result has nothing to show."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fs_automl.evaluation.folds import METHODS
from fs_automl.evaluation.result import TuneResult
from fs_automl.tracking import plots, quality
from fs_automl.tracking.figures import literal, png
from fs_automl.tracking.tuning import tables

Drawing = Callable[[TuneResult], Figure | None]


def images_of(result: TuneResult) -> dict[str, bytes]:
    """The plots that this result has the data for, by their paths among the artifacts."""
    return {path: png(figure) for path, draw in PLOTS.items() if (figure := draw(result))}


def _size_curve(result: TuneResult) -> Figure | None:
    curve = result.size_curve
    if curve[["search_score", "test_score"]].isna().all(axis=None):
        return None
    return plots.size_plot(curve, result.n_selected, result.scoring, result.all_features_score)


def _roc(result: TuneResult) -> Figure | None:
    scores = _class_scores(result)
    return quality.roc_plot(_column(result, "y_true"), scores, _weights(result)) if scores else None


def _precision_recall(result: TuneResult) -> Figure | None:
    scores = _class_scores(result)
    if result.positive_class not in scores:
        return None
    positive = result.positive_class
    return quality.precision_recall_plot(
        _column(result, "y_true"), positive, scores[positive], _weights(result)
    )


def _calibration(result: TuneResult) -> Figure | None:
    classes = result.classes or []
    if result.predictions is None or not classes or f"proba_{classes[0]}" not in result.predictions:
        return None
    truth = _column(result, "y_true")
    if len(classes) == 2:
        positive = result.positive_class
        event = f"class {literal(positive, 24)}"
        return quality.calibration_plot(truth == positive, _column(result, f"proba_{positive}"), event)
    probabilities = np.column_stack([_column(result, f"proba_{label}") for label in classes])
    likeliest = np.array(classes, object)[probabilities.argmax(axis=1)]
    return quality.calibration_plot(truth == likeliest, probabilities.max(axis=1), "the likeliest class")


def _of_predictions(task: str, plot: Callable[[np.ndarray, np.ndarray], Figure]) -> Drawing:
    def draw(result: TuneResult) -> Figure | None:
        if result.predictions is None or result.task != task:
            return None
        return plot(_column(result, "y_true"), _column(result, "y_pred"))

    return draw


def _class_scores(result: TuneResult) -> dict[Any, np.ndarray]:
    """Each class's probabilities or decision values. Of two classes, only the positive one's."""
    predictions = result.predictions
    if predictions is None or not result.classes or predictions["y_true"].nunique() < 2:
        return {}
    scores = {
        label: _column(result, name)
        for label in result.classes
        for name in (f"proba_{label}", f"decision_{label}")
        if name in predictions
    }
    if len(result.classes) > 2 or not scores:
        return scores
    # Two classes have one decision value, which is for the last.
    positive = result.positive_class
    return {positive: scores[positive] if positive in scores else -scores[result.classes[-1]]}


def _column(result: TuneResult, name: str) -> np.ndarray:
    assert result.predictions is not None
    return result.predictions[name].to_numpy()


def _weights(result: TuneResult) -> np.ndarray | None:
    return _column(result, "weight") if "weight" in getattr(result.predictions, "columns", ()) else None


def _frequency(result: TuneResult) -> Figure | None:
    frequency = result.frequency.iloc[result.profile.ranking].sort_values(ascending=False, kind="stable")
    if not frequency.any() or not (result.folds or any(trial.searches for trial in result.trials)):
        return None
    label = f"share of {'outer folds' if result.folds else 'the searches of the trials'}"
    return plots.bar_plot(frequency[frequency > 0], "Most often selected", label, result.selected_features)


def _convergence(result: TuneResult) -> Figure | None:
    searches = tables.searches(result)
    return plots.convergence_plot(searches, result.scoring) if tables.has_own_search(result) else None


def _fold_scores(result: TuneResult) -> Figure | None:
    if not result.folds:
        return None
    scores = {METHODS[method]: result.fold_scores[method] for method in ("tuned", "all_features")}
    return plots.folds_plot(scores, result.scoring)


def _history(result: TuneResult) -> Figure | None:
    trials = tables.trials(result)
    return plots.trials_plot(trials, result.best_trial) if len(trials) else None


def _importances(result: TuneResult) -> Figure | None:
    if not (result.importances and tables.has_own_search(result)):
        return None
    label = "share of the objective's variation"
    return plots.bar_plot(pd.Series(result.importances), "Which parameters mattered", label)


PLOTS: dict[str, Drawing] = {
    "selection/size_curve.png": _size_curve,
    "selection/frequency.png": _frequency,
    "quality/roc.png": _roc,
    "quality/precision_recall.png": _precision_recall,
    "quality/calibration.png": _calibration,
    "quality/confusion.png": _of_predictions("classification", quality.confusion_plot),
    "quality/residuals.png": _of_predictions("regression", quality.residuals_plot),
    "quality/residual_sizes.png": _of_predictions("regression", quality.residual_sizes_plot),
    "convergence/convergence.png": _convergence,
    "significance/fold_scores.png": _fold_scores,
    "tuning/history.png": _history,
    "tuning/importances.png": _importances,
}
