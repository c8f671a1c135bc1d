"""Plots of a model's predictions for unseen rows. Each shows counts, rates or quantiles, never one row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.stats import binomtest
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_curve

from fs_automl.tracking.figures import BLUE, GREY, INK, labels, legend, literal, new_plot

_MOST_CURVES = 8
_MOST_CLASSES = 12
_MOST_BINS = 10
_FEWEST_IN_A_BIN = 10
_SHADES = LinearSegmentedColormap.from_list("shades", ["white", BLUE])


def roc_plot(truth: np.ndarray, scores: Mapping[object, np.ndarray], weights: np.ndarray | None) -> Figure:
    """The ROC curve of each class in `scores` against the others. Of many, the most common are drawn."""
    classes = _testable(truth, scores)
    figure, axes = new_plot("ROC curve", "false positive rate", "true positive rate")
    names = []
    for label, name in zip(classes, labels(classes, 18 if len(classes) > 1 else 30), strict=True):
        false_rate, true_rate, _ = roc_curve(truth == label, scores[label], sample_weight=weights)
        axes.plot(false_rate, true_rate, linewidth=1.8)
        names.append(f"{name}: AUC {auc(false_rate, true_rate):.3f}")
    _diagonal(axes, 0, 1)
    legend(figure, axes.lines, [*names, "chance"], columns=2)
    return figure


def precision_recall_plot(
    truth: np.ndarray, positive: object, scores: np.ndarray, weights: np.ndarray | None
) -> Figure:
    """Precision against recall for the positive class."""
    figure, axes = new_plot("Precision and recall", "recall", "precision")
    is_positive = truth == positive
    precision, recall, _ = precision_recall_curve(is_positive, scores, sample_weight=weights)
    axes.step(recall, precision, where="post", linewidth=1.8)
    axes.axhline(float(np.average(is_positive, weights=weights)), color=GREY, linestyle="--", linewidth=1)
    axes.set_ylim(-0.03, 1.03)
    average = average_precision_score(is_positive, scores, sample_weight=weights)
    legend(figure, axes.lines, [f"{literal(positive, 24)}: average precision {average:.3f}", "chance"])
    return figure


def calibration_plot(happened: np.ndarray, probability: np.ndarray, event: str) -> Figure:
    """How often an event happened among rows that were given about the same probability of it."""
    figure, axes = new_plot("Calibration", f"predicted probability of {event}", "observed share")
    bins = pd.DataFrame({"happened": happened, "probability": probability}).groupby(_bins(probability))
    predicted = bins["probability"].mean()
    observed = bins["happened"].mean()
    low, high = np.transpose([_wilson_interval(rows) for _, rows in bins["happened"]])
    axes.vlines(predicted, low, high, color=BLUE, linewidth=1, alpha=0.6)
    axes.plot(predicted, observed, "o-", markersize=4, linewidth=1.2)
    _diagonal(axes, 0, min(1, 1.05 * max(predicted.max(), high.max())))
    legend(figure, axes.lines, ["rows in bins, with 95% intervals", "perfect"])
    return figure


def confusion_plot(truth: np.ndarray, predicted: np.ndarray) -> Figure:
    """Counts by true and predicted class, shaded by their share of the true class."""
    counts = confusion_counts(truth, predicted)
    names = labels(counts.index, 16)
    figure, axes = new_plot("Confusion matrix", "predicted", "true")
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    axes.imshow(shares, cmap=_SHADES, vmin=0, vmax=1, aspect="auto")
    is_small = len(counts) <= 5
    for (row, column), count in np.ndenumerate(counts.to_numpy()):
        if count or is_small:
            text = f"{count:,} ({shares[row, column]:.0%})" if len(counts) <= 3 else f"{count:,}"
            colour = "white" if shares[row, column] > 0.6 else INK
            axes.text(column, row, text, ha="center", va="center", color=colour, size=10 if is_small else 7)
    is_crowded = len(names) * max(map(len, names)) > 45
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(names)), names, **slant)
    axes.set_yticks(range(len(names)), names)
    axes.grid(False)
    return figure


def confusion_counts(truth: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """A row for each true class and a column for each predicted one. Of many, the rarest are put together."""
    codes, classes = pd.factorize(np.concatenate([truth, predicted]), sort=True)
    names = list(map(str, classes))
    if len(classes) > _MOST_CLASSES:
        sizes = np.bincount(codes[: len(truth)], minlength=len(classes))
        shown = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_CLASSES - 1])
        names = [*(names[code] for code in shown), f"{len(classes) - len(shown)} others"]
        codes = np.where(np.isin(codes, shown), np.searchsorted(shown, codes), len(shown))
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (codes[: len(truth)], codes[len(truth) :]), 1)
    return pd.DataFrame(counts, names, names)


def residuals_plot(truth: np.ndarray, predicted: np.ndarray) -> Figure:
    """The residuals' median and spread among rows with about the same prediction."""
    figure, axes = new_plot("Residuals against predictions", "predicted", "true minus predicted")
    bins = pd.DataFrame({"predicted": predicted, "residual": truth - predicted}).groupby(_bins(predicted))
    centres = bins["predicted"].median()
    quantile = bins["residual"].quantile
    wide = axes.vlines(centres, quantile(0.1), quantile(0.9), color=BLUE, linewidth=1.2)
    narrow = axes.vlines(centres, quantile(0.25), quantile(0.75), color=BLUE, linewidth=6, alpha=0.4)
    (median,) = axes.plot(centres, quantile(0.5), "o-", markersize=4, linewidth=1)
    axes.axhline(0, color=GREY, linestyle="--", linewidth=1)
    legend(figure, [median, narrow, wide], ["median", "half of the rows", "80% of the rows"])
    return figure


def residual_sizes_plot(truth: np.ndarray, predicted: np.ndarray) -> Figure:
    """A histogram of the residuals. Those that are far out are counted in the end bars."""
    residuals = truth - predicted
    lower, upper = np.quantile(residuals, [0.05, 0.95])
    clipped = residuals.clip(lower - (upper - lower), upper + (upper - lower))
    remark = f" ({far:,} far out, in the end bars)" if (far := np.sum(clipped != residuals)) else ""
    figure, axes = new_plot("Residuals", f"true minus predicted{remark}", "rows")
    axes.hist(clipped, bins=int(np.clip(np.sqrt(len(clipped)), 5, 40)), edgecolor="white", linewidth=0.5)
    axes.axvline(0, color=GREY, linestyle="--", linewidth=1)
    return figure


def _testable(truth: np.ndarray, scores: Mapping[object, np.ndarray]) -> list[object]:
    """The most common classes that have rows both in and out of them."""
    sizes = {label: int(np.sum(truth == label)) for label in scores}
    testable = [label for label in scores if 0 < sizes[label] < len(truth)]
    most_common = sorted(testable, key=lambda label: -sizes[label])[:_MOST_CURVES]
    return [label for label in testable if label in most_common]


def _bins(values: np.ndarray) -> np.ndarray:
    """Numbers of bins with about equal counts. Equal values share a bin."""
    count = np.clip(len(values) // _FEWEST_IN_A_BIN, 1, _MOST_BINS)
    return ((pd.Series(values).rank().to_numpy() - 0.5) * count / len(values)).astype(int)


def _wilson_interval(happened: pd.Series) -> tuple[float, float]:
    return tuple(binomtest(int(happened.sum()), len(happened)).proportion_ci(method="wilson"))


def _diagonal(axes: Axes, low: float, high: float) -> None:
    axes.plot([low, high], [low, high], color=GREY, linestyle="--", linewidth=1, zorder=1)
