"""The look of every plot. Nothing here touches pyplot or matplotlib's settings."""

import io
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE = "#2563a8"
ORANGE = "#d9730d"
GREEN = "#1b8a5a"
GREY = "#98a2b0"
INK = "#1f2937"
PALETTE = (BLUE, ORANGE, GREEN, "#b5405f", "#7b57b2", "#1597a5", "#8a6d3b", "#d070b8", "#7f8f1f", "#56606e")
_GRID = "#e6e9ee"


def new_plot(title: str, x_label: str, y_label: str, *, height: float = 3.6) -> tuple[Figure, Axes]:
    """A figure with one styled plot. The texts are shown as they are."""
    figure = Figure(figsize=(5.8, height), layout="constrained")
    axes = figure.subplots()
    style(axes, title, x_label, y_label)
    return figure, axes


def style(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    axes.set_title(literal(title, 90), loc="left", fontsize=11, fontweight="bold", color=INK)
    axes.set_xlabel(literal(x_label, 90), fontsize=9, color=INK)
    axes.set_ylabel(literal(y_label, 60), fontsize=9, color=INK)
    axes.set_prop_cycle(color=PALETTE)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(labelsize=8.5, color=GREY, labelcolor=INK)
    axes.grid(color=_GRID)
    axes.set_axisbelow(True)


def literal(text: object, width: int = 32) -> str:
    """A user's text as a label: on one line, shortened, and never read as mathtext."""
    line = " ".join(str(text).split())
    if len(line) > width:
        line = f"{line[: width // 2]}…{line[1 - (width - width // 2) :]}"
    return line.replace("$", r"\$")


def png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        # The tables beside each plot give the names that the font cannot draw.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format="png", dpi=150, facecolor="white")
    return image.getvalue()
