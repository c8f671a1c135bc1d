import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine
from sklearn.model_selection import PredefinedSplit

from fs_automl.data.preparation import by_name, prepare

N = 600
RNG = np.random.default_rng(0)
Y = np.arange(N) // 200
NOISE = RNG.normal(size=N)
ISSUED = 1_000_000 + RNG.integers(1, 900, N).cumsum()
REISSUED = np.where(RNG.random(N) < 0.08, RNG.permutation(ISSUED), ISSUED)


def left_out(name, column, y=Y):
    return prepare(pd.DataFrame({name: column, "noise": NOISE[: len(y)]}), y).left_out


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        ("a", np.arange(N) + 1, "row number"),
        ("a", RNG.permutation(N) + 5000.0, "row number"),
        ("a", np.sort(RNG.choice(3 * N, N, replace=False)), "row number"),
        ("a", np.where(np.arange(N) % 100 == 1, 0, np.arange(N)), "row number"),
        ("x0", REISSUED, "identifier"),
        ("x0", RNG.permutation(REISSUED), "identifier"),
        ("Sample code number", RNG.permutation(ISSUED), "identifier"),
        ("customerID", RNG.permutation(ISSUED), "identifier"),
        ("patient_id", np.arange(N) // 5, "used as groups"),
        ("patient_id", np.arange(N) // 40 * 7, "used as groups"),
        ("a", [f"P{row // 5}" for row in range(N)], "used as groups"),
        ("a", [f"{value:x}z" for value in REISSUED], "identifier"),
        ("a", np.array(["yes", "no", "maybe"])[Y], "copy of the label"),
        ("a", np.array([0.7, -2, 0.1])[Y], "copy of the label"),
        ("a", np.where(NOISE > 1, np.nan, Y), "copy of the label"),
        ("a", np.array(["moved", None, "price"])[Y], "copy of the label"),
        ("a", np.full(N, 4), "constant"),
        ("a", [None] * N, "empty"),
    ],
)
def test_columns_that_are_no_use_on_new_rows_are_left_out(name, column, reason):
    found = left_out(name, column)
    assert list(found) == [name]
    assert reason in found[name]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("separates_the_classes", Y + RNG.random(N) / 10),
        ("right_but_once", np.where(np.arange(N) == 77, 2, Y)),
        ("coarser", Y > 0),
        ("finer", 2 * Y + (NOISE > 0)),
        ("income", np.sort(RNG.lognormal(12, 0.5, N).round())),
        ("x0", (Y + 1) * 200_000 + RNG.integers(0, 99_999, N)),
        ("x0", RNG.integers(100, 9000, N) * 1000),
        ("weight", RNG.integers(0, N, N)),
        ("year", 1990 + np.arange(N) // 20),
        ("body mass index", RNG.integers(150, 450, N)),
        ("lipid", RNG.integers(150, 450, N)),
        ("store_id", RNG.integers(0, 12, N)),
        ("city", RNG.integers(0, 80, N).astype(str).astype(object) + "ton"),
        ("day", pd.date_range("2020", periods=N)),
        ("ticked", np.where(NOISE > 1, 1, np.nan)),
        ("flagged", np.where(NOISE > 1, "x", None)),
    ],
)
def test_measurements_stay_however_well_they_predict(name, column):
    assert left_out(name, column) == {}


def test_a_copy_of_a_real_valued_label_must_follow_its_order():
    y = RNG.lognormal(size=N)
    assert left_out("log", -np.log(y), y) == {"log": "a copy of the label"}
    assert left_out("estimate", y + RNG.normal(0, 0.01, N), y) == {}


@pytest.mark.parametrize("load", [load_breast_cancer, load_diabetes, load_digits, load_wine])
def test_real_tables_lose_only_their_constant_columns(load):
    X, y = load(return_X_y=True, as_frame=True)
    assert prepare(X, y).left_out == dict.fromkeys(X.columns[X.nunique() == 1], "constant")


@pytest.mark.parametrize(("rows", "values"), [(20, 25), (40, 60), (100, 1000), (100, 10**7)])
def test_wide_tables_of_counts_have_no_leaks_by_chance(rows, values):
    X = np.random.default_rng(1).integers(0, values, (rows, 2000))
    assert prepare(X, np.arange(rows) % 2).left_out == {}


@pytest.fixture
def frame():
    columns = {"row": np.arange(N), "a": NOISE, "b": pd.Categorical(NOISE > 0), "c": NOISE**2, "label": Y}
    return pd.DataFrame(columns, index=RNG.permutation(N))


def test_keep_and_drop_overrule(frame):
    data = prepare(frame, "label", keep="row", drop=[1])
    pd.testing.assert_frame_equal(data.table.X, frame[["row", "b", "c"]])
    assert data.notes[0] == "Left out 'a': dropped on request."


def test_positions_count_in_the_users_table(frame):
    options = by_name(prepare(frame, "label"), [1], [[0], [0, 2, 3]], [5, 6, 7, 8, 9])
    assert options == {"keep": ["a"], "feature_groups": [["b", "c"]], "costs": {"a": 6, "b": 7, "c": 8}}


def test_unlabelled_rows_leave_with_their_groups_and_weights(frame):
    y = np.array(["p", "q", None, "", "r"] * (N // 5))
    data = prepare(frame, y, groups="row", sample_weight="c")
    labelled = np.isin(y, list("pqr"))
    assert (data.user_rows.tolist(), data.table.names) == (
        np.flatnonzero(labelled).tolist(),
        ["a", "b", "label"],
    )
    assert data.target.labels.tolist() == y[labelled].tolist()
    assert data.table.X.a.tolist() == NOISE[labelled].tolist()
    assert data.groups.tolist() == list(range(labelled.sum()))
    assert data.weights.tolist() == (NOISE[labelled] ** 2).tolist()


@pytest.mark.parametrize("cv", [[([0, 1, 2], [3, 4, 5])], PredefinedSplit([-1, -1, -1, 0, 0, 0])])
def test_listed_splits_keep_their_rows_when_others_leave(cv):
    data = prepare(pd.DataFrame({"a": [0, 10, 20, 30, 40, 50]}), [1, None, 0, 1, None, 0], cv=cv)
    ((train, test),) = data.splitter.splits(0)
    assert (data.table.X.a.iloc[train].tolist(), data.table.X.a.iloc[test].tolist()) == ([0, 20], [30, 50])


def test_two_spellings_of_a_level_are_named():
    with pytest.warns(UserWarning, match="'sex' holds both 'MALE' and 'Male.'"):
        left_out("sex", RNG.choice(["MALE", "FEMALE", "Male."], N))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([*NOISE[1:].round(1), "about 3"], "looks like numbers, but holds 'about 3'"),
        ([f"${value:,}" for value in ISSUED], r"looks like numbers, but holds '\$1,000,"),
        (
            [f"{row % 12 + 1}/{row % 11 + 1}/2024" for row in range(N)],
            "looks like dates, but holds '1/1/2024'",
        ),
    ],
)
def test_numbers_and_dates_are_not_taken_for_text_in_silence(column, message):
    with pytest.raises(ValueError, match=message):
        left_out("a", column)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "a", "drop": "a"}, "keep names 'a', which is dropped"),
        ({"drop": "rwo"}, "Did you mean 'row'"),
        ({"drop": ["a", "b", "c"]}, "No column is left.*'row' is a row number"),
        ({"groups": [1, 2]}, "600 rows, but groups has 2"),
        ({"y": [None] * N}, "No row has a label"),
    ],
)
def test_bad_options_are_refused(frame, options, message):
    with pytest.raises(ValueError, match=message):
        prepare(frame, **{"y": "label", **options})
