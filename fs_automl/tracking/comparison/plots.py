"""Convergence bands, box plots and the critical-difference diagram."""

from collections.abc import Callable, Iterator
from itertools import cycle, product
from math import ceil
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fs_automl.algorithms.contract import Floats
from fs_automl.algorithms.registry import caveats
from fs_automl.comparison.measures import MEASURES, RANDOM
from fs_automl.comparison.result import Comparison, cut_sentences
from fs_automl.comparison.significance import Ranking
from fs_automl.tracking.figures import BLUE, GREY, INK, ORANGE, PALETTE, style
from fs_automl.tracking.labels import labels

_COLUMNS = 3
_PANELS_ON_A_PAGE = 15


def plots_of(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    """Each figure with its file name, one at a time."""
    names = [settings["algo"] for settings in comparison.algorithms.values()]
    warning = " ".join([*cut_sentences(comparison.cut), *caveats(names)])
    for name, figure in _figures(comparison):
        if warning:
            lines = wrap(warning, int(11 * figure.get_figwidth()))
            figure.suptitle("\n".join([figure.get_suptitle(), *lines]), fontsize=9, color=INK)
        yield name, figure


def _figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    if len(comparison.problems) > 1 and len(comparison.algorithms) > 1:
        for measure, ranking in comparison.rankings.items():
            yield f"critical_difference_{measure}", critical_difference(ranking, MEASURES[measure].title)
    box_height = 1.1 + 0.26 * comparison.runs["algorithm"].nunique()
    if "search_score" in comparison.measures:
        yield from _pages("boxes_score", "Scores of the runs", comparison, _score_boxes, box_height)
    yield from _pages("boxes_fitness", "Final fitness of the runs", comparison, _fitness_boxes, box_height)
    title = "Best fitness so far: median and middle half"
    yield from _pages("convergence", title, comparison, _convergence, 2.7)


def critical_difference(ranking: Ranking, title: str) -> Figure:
    """Mean ranks on an axis. A bar joins algorithms that the tests do not tell apart."""
    ranks = ranking.mean_ranks
    cliques = ranking.cliques()
    count = len(ranks)
    half = ceil(len(ranks) / 2)
    first_label = 0.9 + 0.5 * len(cliques)
    figure = Figure(figsize=(8, 1.5 + 0.26 * (first_label + half)), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(1, count), ylim=(first_label + half - 0.4, 0), yticks=[])
    axes.xaxis.set(ticks_position="top", major_locator=MaxNLocator(15, integer=True, min_n_ticks=1))
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    for place, (name, rank) in enumerate(zip(labels(ranks), ranks.values(), strict=True)):
        on_left = place < half
        depth = first_label + (place if on_left else count - 1 - place)
        edge = 1 - 0.03 * (count - 1) if on_left else count + 0.03 * (count - 1)
        axes.plot([rank, rank, edge], [0, depth, depth], color=GREY, linewidth=1, clip_on=False)
        label = f" {name} ({rank:.2f}) "
        side = "right" if on_left else "left"
        axes.text(edge, depth, label, ha=side, va="center", color=INK, fontsize=9.5)
    for level, clique in enumerate(cliques, 1):
        ends = [ranks[clique[0]], ranks[clique[-1]]]
        axes.plot(ends, [0.5 * level] * 2, color=BLUE, linewidth=4, marker="o", markersize=3, clip_on=False)
    _heading(figure, f"{title}: mean rank over {ranking.friedman.n} problems (1 is best)")
    caption = (
        f"Friedman p = {ranking.friedman.p_value:.2g}. "
        "Bars join algorithms that Wilcoxon's test with Holm's correction does not tell apart at 5%."
    )
    if ranking.too_few_problems:
        caption += "\nWith so few problems for so many algorithms, it cannot tell any two apart."
    figure.supxlabel(caption, fontsize=8, color=INK)
    return figure


def _pages(
    name: str,
    title: str,
    comparison: Comparison,
    draw: Callable[[Axes, Comparison, str], None],
    height: float,
) -> Iterator[tuple[str, Figure]]:
    """A panel for each problem."""
    titles = dict(zip(comparison.problems.index, labels(comparison.problems.index), strict=True))
    for page, start in enumerate(range(0, len(comparison.problems), _PANELS_ON_A_PAGE), 1):
        problems = comparison.problems.index[start : start + _PANELS_ON_A_PAGE]
        columns = min(_COLUMNS, len(problems))
        rows = ceil(len(problems) / columns)
        width = 3.2 + 2.8 * columns
        figure = Figure(figsize=(width, 1 + height * rows), layout="constrained")
        for place, problem in enumerate(problems, 1):
            axes = figure.add_subplot(rows, columns, place)
            draw(axes, comparison, problem)
            axes.set_title(titles[problem], loc="left", fontsize=11, fontweight="bold", color=INK)
        # Given in full, since a legend left to itself skips labels that start with an underscore.
        if labelled := [artist for artist in figure.axes[0].get_children() if artist.get_gid()]:
            texts = [str(artist.get_gid()) for artist in labelled]
            figure.legend(labelled, texts, loc="outside lower center", ncols=2 + 2 * columns, frameon=False)
        _heading(figure, title)
        yield name if page == 1 else f"{name}_{page}", figure


def _heading(figure: Figure, title: str) -> None:
    figure.suptitle(title, fontsize=12, fontweight="bold", color=INK)


def _convergence(axes: Axes, comparison: Comparison, problem: str) -> None:
    bands = comparison.convergence[comparison.convergence["problem"] == problem]
    floor = _log_floor(comparison, bands[["low", "high"]].to_numpy())
    style(axes, "", "evaluations", _fitness_label(floor, bands["low"].min()))
    opacity = min(0.15, 0.45 / len(comparison.algorithms))  # Many bands would add up to grey.
    looks = cycle(product(("-", "-.", ":"), PALETTE))
    shown = dict(zip(comparison.algorithms, labels(comparison.algorithms), strict=True))
    for name, band in bands.groupby("algorithm", sort=False):
        dashes, colour = ("--", GREY) if name == RANDOM else next(looks)
        low, median, high = band[["low", "median", "high"]].clip(floor).to_numpy().T
        axes.fill_between(band["evaluations"], low, high, color=colour, alpha=opacity, linewidth=0)
        axes.plot(band["evaluations"], median, dashes, color=colour, linewidth=1.5, gid=shown[name])
    axes.xaxis.set_major_locator(MaxNLocator(4))
    if floor:
        axes.set_yscale("log")


def _score_boxes(axes: Axes, comparison: Comparison, problem: str) -> None:
    style(axes, "", comparison.problems.loc[problem, "scoring"], "")
    if "test_score" in comparison.measures:
        _boxes(axes, _samples(comparison, problem, "test_score"), BLUE, 0.19, "on unseen rows")
        _boxes(axes, _samples(comparison, problem, "search_score"), ORANGE, -0.19, "the search's own score")
    else:
        _boxes(axes, _samples(comparison, problem, "search_score"), ORANGE, 0, "the search's own score")


def _fitness_boxes(axes: Axes, comparison: Comparison, problem: str) -> None:
    samples = _samples(comparison, problem, "fitness")
    pooled = np.concatenate(list(samples.values()))
    floor = _log_floor(comparison, pooled)
    style(axes, "", _fitness_label(floor, pooled.min()), "")
    if floor:
        samples = {name: values.clip(floor) for name, values in samples.items()}
        axes.set_xscale("log")
    _boxes(axes, samples, BLUE, 0, None)


def _samples(comparison: Comparison, problem: str, measure: str) -> dict[str, Floats]:
    runs = comparison.runs[comparison.runs["problem"] == problem]
    return {name: values.to_numpy() for name, values in runs.groupby("algorithm", sort=False)[measure]}


def _boxes(axes: Axes, samples: dict[str, Floats], colour: str, offset: float, label: str | None) -> None:
    places = np.arange(len(samples))
    line: dict[str, Any] = {"color": colour, "linewidth": 1}
    drawn = axes.boxplot(
        list(samples.values()),
        positions=places + offset,
        widths=0.32 if offset else 0.55,
        orientation="horizontal",
        patch_artist=True,
        manage_ticks=False,
        showcaps=False,
        boxprops={"facecolor": (colour, 0.3), "edgecolor": colour},
        medianprops=line | {"linewidth": 2},
        whiskerprops=line,
        flierprops={"marker": ".", "markersize": 3, "markeredgecolor": colour},
    )
    drawn["boxes"][0].set_gid(label)
    axes.set_yticks(places, labels(samples, 22))
    axes.set_ylim(len(samples) - 0.4, -0.6)
    axes.grid(False, axis="y")
    if axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator(4))


def _fitness_label(floor: float | None, lowest: float) -> str:
    return f"fitness (drawn at {floor:.0e} if lower)" if floor and lowest < floor else "fitness"


def _log_floor(comparison: Comparison, values: Floats) -> float | None:
    """Where a function's values span decades, the value at which to draw 0 on a logarithmic axis."""
    positive = values[values > 0]
    if "n_selected" in comparison.measures or values.min() < 0 or not len(positive):
        return None
    # Below 1e-200, the margins of the axis would underflow.
    floor = max(positive.min() / (10 if values.min() == 0 else 1), 1e-200)
    return floor if positive.max() > 50 * floor else None
