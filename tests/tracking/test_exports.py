import csv
import resource

import pandas as pd
import pytest

from fs_automl.redaction import without_passwords
from fs_automl.tracking.exports import as_text, write_csv, write_text
from fs_automl.tracking.plots import size_plot


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_formulas_in_cells_and_headers_stay_text(tmp_path, dtype):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "\tx"]
    harmless = ["-", "-3", "+1.5e3", "a=b", "a\r=1"]
    write_csv(
        pd.DataFrame({"=name": pd.Series(formulas + harmless, dtype=dtype), "n": -1}), tmp_path / "t.csv"
    )
    with (tmp_path / "t.csv").open(newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", *(f"'{formula}" for formula in formulas), *harmless)
    assert set(numbers[1:]) == {"-1"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at postgresql://ann:pw@host:5432/db.", "at postgresql://ann:***@host:5432/db."),
        ("http://ann:p@s/s:1@host/api", "http://ann:***@host/api"),
        ("http://ann@corp.org:1234@host", "http://ann@corp.org:***@host"),
        ("redis://:pw@host", "redis://:***@host"),
        ("postgresql://host/db?user=ann&password=pw&x=1", "postgresql://host/db?user=ann&password=***&x=1"),
        ("http://host:5000/models/churn@best", "http://host:5000/models/churn@best"),
    ],
)
def test_passwords_are_hidden_and_nothing_else(text, shown):
    assert without_passwords(text) == as_text(text) == shown


def test_a_parameter_shows_no_data_and_fits_mlflow():
    assert as_text(pd.DataFrame({"secret": [1]})) == "DataFrame"
    assert len(as_text(list(range(10_000)))) < 6000


def test_a_lack_of_room_names_the_place_and_the_remedy(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(OSError, match=r"No room for .*report\.html .* set TMPDIR"):
            write_text("x" * 100, tmp_path / "report.html")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_the_size_curve_goes_by_cost_where_costs_are_given():
    scores = {name: [0.6, 0.8, 0.7] for name in ("search_score", "test_score", "test_low", "test_high")}
    curve = pd.DataFrame({"n_features": [1, 2, 3], "cost": [5.0, 5.5, 20], **scores})
    line, *_, selected = size_plot(curve, 2, "accuracy").axes[0].lines
    assert (line.get_xdata().tolist(), selected.get_xdata()[0]) == ([5, 5.5, 20], 5.5)
