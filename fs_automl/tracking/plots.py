"""The plots of one selection. Each takes plain values and returns a figure."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from fs_automl.algorithms.contract import Floats
from fs_automl.search.driver import best_after
from fs_automl.tracking.curves import common_steps
from fs_automl.tracking.figures import BLUE, GREEN, GREY, INK, ORANGE, labels, legend, new_plot
from fs_automl.tuning.trials import Search

_MOST_BARS = 15


def convergence_plot(searches: Mapping[str, Sequence[Search]], scoring: str) -> Figure:
    """For each label, the median and the middle half of its searches' scores, as the searches went on."""
    has_scores = all(search.convergence is not None for group in searches.values() for search in group)
    label = f"search's own {scoring}" if has_scores else "loss that steered (lower is better)"
    figure, axes = new_plot("Convergence", "evaluations", label)
    late: list[Floats] = []
    for order, group in enumerate(searches.values()):
        histories = [one.history if not has_scores else np.array(one.convergence)[:, [0, 2]] for one in group]
        steps = common_steps(histories, 400)
        curves = np.array([best_after(history, steps) for history in histories])
        quartiles = np.percentile(curves, (25, 50, 75), axis=0)
        lower, median, upper = quartiles
        look: dict[str, Any] = {"color": (BLUE, ORANGE, GREY)[order], "marker": "o", "markevery": [-1]}
        # Later lines are wider and lie below, so that equal ones stay visible.
        axes.step(steps, median, where="post", linewidth=1.5 + 1.2 * order, zorder=9 - order, **look)
        axes.fill_between(steps, lower, upper, step="post", color=look["color"], alpha=0.13, linewidth=0)
        late.append(quartiles[:, len(steps) // 50 :].ravel())
    # The first few masks are far worse than the rest, and would flatten the part that matters.
    low = np.concatenate(late).min()
    high = np.concatenate(late).max()
    if np.isfinite(high - low) and high > low:
        axes.set_ylim(low - 0.15 * (high - low), high + 0.15 * (high - low))
    legend(figure, axes.lines, searches)
    return figure


def size_plot(
    curve: pd.DataFrame, n_selected: int, scoring: str, all_features: float | None = None
) -> Figure:
    """The score against the number of columns, or against their cost where that is another thing.

    The score on unseen rows is drawn with its interval where the curve has it, and the search's own in grey.
    """
    by_cost = not np.array_equal(curve["cost"], curve["n_features"])
    x = "cost" if by_cost else "n_features"
    curve = curve.sort_values(x)
    tested = curve.dropna(subset="test_score")
    searched = curve.dropna(subset="search_score")
    title = f"Score against {'cost' if by_cost else 'number of columns'}"
    figure, axes = new_plot(title, "cost" if by_cost else "columns", scoring, width=9.6, height=4)
    drawn: dict[str, Artist] = {}
    if len(tested):
        (line,) = axes.plot(tested[x], tested["test_score"], "o-", color=BLUE, markersize=4, zorder=4)
        drawn["on unseen rows, with 95% interval"] = line
        if len(tested) > 1:
            axes.fill_between(
                tested[x], tested["test_low"], tested["test_high"], color=BLUE, alpha=0.13, lw=0
            )
        else:
            axes.vlines(tested[x], tested["test_low"], tested["test_high"], color=BLUE)
    if len(searched):
        (line,) = axes.plot(searched[x], searched["search_score"], ".--", color=GREY, linewidth=1.2)
        drawn["search's own (optimistic)"] = line
    if len(tested) and all_features is not None:
        drawn["all columns"] = axes.axhline(all_features, color=GREEN, linewidth=1.2)
    for chosen in curve.loc[curve["n_features"] == n_selected, x]:
        drawn["selected"] = axes.axvline(chosen, color=ORANGE, linewidth=1.5)
    if len(tested):
        # A very wide interval would flatten the curve, so it may run off the plot.
        lines = pd.concat(
            [tested["test_score"], searched["search_score"], pd.Series([all_features], dtype=float)]
        )
        margin = max(lines.max() - lines.min(), 0.1 * lines.abs().max())
        bottom, top = axes.get_ylim()
        if margin:
            axes.set_ylim(max(bottom, lines.min() - margin), min(top, lines.max() + margin))
    if curve[x].max() > 20 * curve[x].min() > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=12))
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter())
    elif not by_cost:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend(figure, drawn.values(), drawn, columns=4)
    return figure


def bar_plot(values: pd.Series, title: str, label: str, selected: Collection[Any] | None = None) -> Figure:
    """The first values, by name. With `selected`, the others are grey."""
    shown = values.iloc[:_MOST_BARS]
    more = f" (first {len(shown)} of {len(values):,})" if len(values) > len(shown) else ""
    figure, axes = new_plot(title + more, label, "")
    colours = [BLUE if selected is None or name in selected else GREY for name in shown.index]
    axes.barh(range(len(shown)), shown, color=colours, height=0.7)
    axes.set_yticks(range(len(shown)), labels(shown.index))
    axes.set_ylim(max(len(shown), 5) - 0.4, -0.6)
    axes.grid(False, axis="y")
    if GREY in colours:
        legend(figure, [Patch(color=BLUE), Patch(color=GREY)], ["in the final selection", "not in it"])
    return figure


def folds_plot(scores: Mapping[str, Sequence[float]], scoring: str) -> Figure:
    """The scores of each outer fold, and their means."""
    figure, axes = new_plot("Score on unseen rows, fold by fold", "outer fold", scoring)
    looks = zip(scores.items(), (BLUE, ORANGE), "os", (-0.07, 0.07), strict=True)
    for (label, values), colour, marker, shift in looks:
        axes.plot(np.arange(len(values)) + 1 + shift, values, marker, color=colour, label=label)
        axes.axhline(float(np.mean(values)), color=colour, linewidth=1, linestyle="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.margins(x=0.08, y=0.12)
    legend(figure, *axes.get_legend_handles_labels())
    return figure


def trials_plot(trials: pd.DataFrame, chosen: int | None) -> Figure:
    """Optuna's history, from the columns `trial`, `state` and `objective`."""
    figure, axes = new_plot("Tuning history", "trial", "objective (lower is better)")
    complete = trials[trials["state"] == "complete"]
    pruned = trials[trials["state"] == "pruned"]
    axes.step(complete["trial"], complete["objective"].cummin(), where="post", color=INK, linewidth=1)
    axes.plot(complete["trial"], complete["objective"], "o", color=BLUE, markersize=5, label="complete")
    if len(pruned):
        axes.plot(pruned["trial"], pruned["objective"], "x", color=GREY, label="pruned")
    used = trials[trials["trial"] == chosen]
    axes.plot(used["trial"], used["objective"], "o", color=ORANGE, markersize=9, label="used")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend(figure, *axes.get_legend_handles_labels())
    return figure
