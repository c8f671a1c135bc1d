"""The look of every plot. Nothing here touches pyplot or matplotlib's settings."""

import io
from collections.abc import Iterable

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from fs_automl.tracking.labels import add_fonts, labels, literal

__all__ = ["labels", "legend", "literal", "new_plot", "png", "style"]

BLUE = "#2563a8"
ORANGE = "#d9730d"
GREEN = "#1b8a5a"
GREY = "#98a2b0"
INK = "#1f2937"
PALETTE = (BLUE, ORANGE, GREEN, "#b5405f", "#7b57b2", "#1597a5", "#8a6d3b", "#d070b8", "#7f8f1f", "#56606e")
_DPI = 150
_GRID = "#e6e9ee"


def new_plot(
    title: str, x_label: str, y_label: str, *, width: float = 5.8, height: float = 3.6
) -> tuple[Figure, Axes]:
    """A figure with one styled plot. The texts are shown as they are."""
    figure = Figure(figsize=(width, height), dpi=_DPI, layout="constrained")
    axes = figure.subplots()
    style(axes, "", x_label, y_label)
    # The figure has the title, since long labels would push that of the axes past the edge.
    figure.suptitle(literal(title, round(9.5 * width)), x=0.01, ha="left", size=11, weight="bold", color=INK)
    return figure, axes


def style(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    """Give a plot the common look, and its texts."""
    axes.set_title(literal(title, 90), loc="left", fontsize=11, fontweight="bold", color=INK)
    axes.set_xlabel(literal(x_label, 70), fontsize=9, color=INK)
    axes.set_ylabel(literal(y_label, 44), fontsize=9, color=INK)
    axes.set_prop_cycle(color=PALETTE)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(labelsize=8.5, color=GREY, labelcolor=INK)
    axes.grid(color=_GRID)
    axes.set_axisbelow(True)


def legend(figure: Figure, artists: Iterable[Artist], names: Iterable[str], columns: int = 3) -> None:
    """Name the artists below the plot."""
    figure.legend(
        list(artists), list(names), loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5
    )


def png(figure: Figure) -> bytes:
    """Draw a figure, with any fonts that its texts need."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            add_fonts(text)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=_DPI, facecolor="white")
    return image.getvalue()
