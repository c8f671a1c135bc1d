import numpy as np
import pandas as pd
import pytest
from matplotlib import cbook
from matplotlib.text import Text

from fs_automl.tracking.figures import png
from fs_automl.tracking.labels import labels, literal
from fs_automl.tracking.plots import bar_plot


@pytest.mark.filterwarnings("error")
def test_names_in_plots_are_never_mathtext():
    names = [r"$\notacommand$", r"a\$b$c$", "_hidden", "two\nlines", "long " * 99]
    assert not any(cbook.is_math_text(literal(name)) for name in names)
    assert png(bar_plot(pd.Series(1.0, names), names[0], names[0])).startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")  # matplotlib warns of each character that it draws as a box.
def test_no_script_is_drawn_as_boxes_and_long_names_leave_room_for_the_plot():
    names = ["客户在过去十二个月里的平均每月消费金额" * 3, "나이", "อายุ", "\U00013000"]
    figure = bar_plot(pd.Series(1.0, names), "顧客データ: most often selected (first 15 of 1,000)", "share")
    png(figure)
    assert figure.axes[0].get_position().width > 0.5
    for text in figure.findobj(lambda part: isinstance(part, Text) and "顧" in part.get_text()):
        assert text.get_window_extent().x1 < figure.bbox.x1


def test_long_names_show_where_they_differ():
    names = [f"average_monthly_spend_in_{shop}_over_the_last_twelve_months" for shop in ("north", "south")]
    first, second = labels(names)
    assert ("north" in first, "south" in second) == (True, True)


def test_different_names_always_get_different_short_labels():
    rng = np.random.default_rng(0)
    for _ in range(100):
        letters = np.tile(rng.choice(list("ab 名"), rng.integers(1, 120)), (8, 1))
        letters[np.arange(8).repeat(2), rng.integers(letters.shape[1], size=16)] = rng.choice(
            list("xy\t"), 16
        )
        names = sorted(set(map("".join, letters)))
        shown = labels(names)
        assert len(set(shown)) == len(names)
        assert max(map(len, shown)) <= 36
