"""The plots of one selection. Each takes plain values and returns a figure."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from fs_automl.algorithms.contract import Floats
from fs_automl.search.driver import best_after
from fs_automl.tracking.curves import common_steps
from fs_automl.tracking.figures import BLUE, GREY, INK, ORANGE, labels, legend, new_plot
from fs_automl.tuning.trials import Search

_MOST_BARS = 15
_LEGEND: dict[str, Any] = {"loc": "outside lower center", "ncols": 3, "frameon": False, "fontsize": 8.5}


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


def size_plot(curve: pd.DataFrame, n_selected: int, scoring: str) -> Figure:
    """The search's score against the number of columns, or against their cost where that is another thing."""
    by_cost = not np.array_equal(curve["cost"], curve["n_features"])
    title, x = ("Score against cost", "cost") if by_cost else ("Score against subset size", "n_features")
    figure, axes = new_plot(title, "cost" if by_cost else "columns", f"search's own {scoring}")
    axes.plot(curve[x], curve["search_score"], "o-", color=BLUE, markersize=3.5)
    chosen = curve[curve["n_features"] == n_selected]
    axes.plot(chosen[x], chosen["search_score"], "o", color=ORANGE, markersize=9, label="selected")
    if curve[x].max() > 40 * curve[x].min() > 0:
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter())
    elif not by_cost:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(**_LEGEND)
    return figure


def bar_plot(values: pd.Series, title: str, label: str, selected: Collection[str] | None = None) -> Figure:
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
        keys = [Patch(color=BLUE, label="in the final selection"), Patch(color=GREY, label="not in it")]
        figure.legend(handles=keys, **_LEGEND)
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
    figure.legend(**_LEGEND)
    return figure


def trials_plot(trials: pd.DataFrame, chosen: int | None) -> Figure:
    """Optuna's history, from the columns `trial`, `state` and `objective`."""
    figure, axes = new_plot("Tuning history", "trial", "objective (lower is better)")
    complete, pruned = (trials[trials["state"] == state] for state in ("complete", "pruned"))
    axes.step(complete["trial"], complete["objective"].cummin(), where="post", color=INK, linewidth=1)
    axes.plot(complete["trial"], complete["objective"], "o", color=BLUE, markersize=5, label="complete")
    if len(pruned):
        axes.plot(pruned["trial"], pruned["objective"], "x", color=GREY, label="pruned")
    used = trials[trials["trial"] == chosen]
    axes.plot(used["trial"], used["objective"], "o", color=ORANGE, markersize=9, label="used")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(**_LEGEND)
    return figure
