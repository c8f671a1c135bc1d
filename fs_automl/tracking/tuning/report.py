"""A result's plots, its report and its view in a notebook."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.figure import Figure

from fs_automl.evaluation import summary
from fs_automl.evaluation.result import METHODS
from fs_automl.tracking import plots
from fs_automl.tracking.exports import as_text
from fs_automl.tracking.figures import png
from fs_automl.tracking.pages import render
from fs_automl.tracking.tuning import tables

if TYPE_CHECKING:
    from fs_automl.tracking.tuning.result import Result

_MOST_SELECTED = 200
_RUNNERS_UP = 15


def images_of(result: "Result") -> dict[str, bytes]:
    """The plots that this result has the data for, by their path among the artifacts."""
    return {path: png(draw()) for path, draw in _plots(result).items()}


def page(result: "Result", images: dict[str, bytes]) -> str:
    return render("tuning/report.html", **_content(result, images))


def notebook_view(result: "Result") -> str:
    return render("tuning/notebook.html", **_content(result, images_of(result)))


def _plots(result: "Result") -> dict[str, Callable[[], Figure]]:
    histories = {
        name: [search.history for search in found] for name, found in tables.searches(result).items()
    }
    frequency = result.frequency[result.ranking].sort_values(ascending=False, kind="stable")
    among = "outer folds" if result.folds else "the trials' searches"
    drawings: dict[str, Callable[[], Figure]] = {
        "selection/size_curve.png": lambda: plots.size_plot(
            result.size_curve, result.n_selected, result.scoring
        ),
        "selection/frequency.png": lambda: plots.bar_plot(
            frequency[frequency > 0], "Most often selected", f"share of {among}", result.selected_features
        ),
        "convergence/convergence.png": lambda: plots.convergence_plot(histories),
    }
    if result.folds:
        scores = {METHODS[method]: result.fold_scores[method] for method in ("tuned", "all_features")}
        drawings["significance/fold_scores.png"] = lambda: plots.folds_plot(scores, result.scoring)
    if result.trials:
        drawings["tuning/history.png"] = lambda: plots.trials_plot(tables.trials(result), result.best_trial)
    if result.importances:
        drawings["tuning/importances.png"] = lambda: plots.bar_plot(
            pd.Series(result.importances), "Which parameters mattered", "share of the objective's variation"
        )
    return drawings


def _content(result: "Result", images: dict[str, bytes]) -> dict[str, Any]:
    features = tables.features(result)
    selected = features["selected"]
    return {
        "result": result,
        "images": images,
        "methods": METHODS,
        "number": summary.number,
        "settings": {name: as_text(value) for name, value in result.settings.items()},
        "tone": next((word for word in ("better", "worse") if result.verdict.lower().startswith(word)), ""),
        "selected": features[selected].head(_MOST_SELECTED).to_dict("records"),
        "runners_up": features[~selected].head(_RUNNERS_UP).to_dict("records"),
    }
