import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.dependence import tables
from fs_automl.data.dataset import Dataset
from fs_automl.data.preparation import prepare
from tests.data.test_splits import nested


def made(table, seed=0):
    return table(np.random.default_rng(seed))


def is_plain(data):
    return data.splitter.rows_are_independent and not any("overrule" in note for note in data.notes)


@pytest.mark.parametrize("build", [prepare, Dataset.of])
@pytest.mark.parametrize("table", tables.GROUPED)
def test_dependent_rows_stay_on_one_side_at_every_level(table, build):
    X, y, groups = made(table, seed=int(build is prepare))
    data = build(X, y)
    # Where only the measurements show the subjects, a stray row may be missed.
    allowed = 0.05 if table.__name__.startswith("unmarked") else 0
    parted = [np.isin(groups[test], groups[train]).mean() for train, test in nested(data.splitter)]
    assert np.mean(parted) <= 3 * allowed
    assert any("cv=5" in note for note in data.notes)


@pytest.mark.parametrize("table", tables.DRIFTING)
def test_a_drifting_label_is_tested_on_later_rows_at_every_level(table):
    X, y, times = made(table)
    data = prepare(X, y)
    assert all(times[train].max() < times[test].min() for train, test in nested(data.splitter))
    assert any("drifts" in note for note in data.notes)
    np.testing.assert_array_equal(data.y, y)


@pytest.mark.parametrize("table", tables.INDEPENDENT)
def test_independent_rows_keep_plain_folds(table):
    assert all(is_plain(prepare(*made(table, seed))) for seed in range(2))


@pytest.mark.parametrize("load", [load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine])
def test_the_bundled_tables_keep_plain_folds(load):
    data = prepare(*load(return_X_y=True, as_frame=True))
    assert is_plain(data)
    assert not data.likely_leaks


@pytest.mark.parametrize("table", [tables.oversampled, tables.oversampled_flags, tables.tripled])
def test_copies_are_called_copies(table):
    X, y, _ = made(table)
    (note,) = prepare(X, y).notes
    assert note.startswith(f"{X.duplicated().sum()} rows are copies")


def test_copies_are_found_in_a_sparse_table():
    rng = np.random.default_rng(0)
    rows = np.tile(np.arange(100), 2)
    X = sparse.random_array((100, 3000), density=0.01, rng=rng, format="csr")[rows]
    assert pd.crosstab(prepare(X, rng.integers(2, size=100)[rows]).groups, rows).max().eq(2).all()


def test_rows_that_smote_made_up_are_left_out():
    X, y = made(tables.smote)
    data = prepare(X.round(5), np.where(y, "bad", "good"))
    assert data.user_rows[:400].tolist() == list(range(400))
    assert len(data) <= 402  # Rounding can bend a row that is very near its parent off the line.
    assert data.classes[data.target.positive] == "bad"
    assert len(prepare(X, y, cv=5)) == 720


def test_a_column_of_subjects_is_no_feature_unless_it_is_kept():
    X, y, _ = made(tables.speakers)
    assert prepare(X, y).left_out == {"speaker": "an identifier, used as groups"}
    assert "speaker" in prepare(X, y, keep="speaker").table.names


def test_a_dropped_column_still_shows_the_subjects():
    X, y, subjects = made(tables.named_visits)
    assert pd.crosstab(prepare(X, y, drop="name").groups, subjects).max().eq(8).all()


def test_a_drifting_panel_is_tested_on_later_rows_of_other_shops():
    rng = np.random.default_rng(0)
    shop, day = np.divmod(np.arange(1200), 60)
    X = tables.noise(rng, 1200).assign(shop_id=shop, date=tables.days(60)[day])
    y = 3 * rng.normal(size=20)[shop] + rng.normal(size=60).cumsum()[day]
    for train, test in nested(prepare(X, y).splitter):
        assert day[train].max() < day[test].min()
        assert not set(shop[train]) & set(shop[test])


def test_visits_close_in_time_are_no_drift():
    X, y, subjects = tables.visits(np.random.default_rng(0))
    splitter = prepare(X.assign(patient_id=subjects, date=tables.days(480)), y).splitter
    assert splitter.groups is not None
    assert splitter.times is None


def test_what_the_user_gives_wins():
    X, y, _ = made(tables.patients)
    assert is_plain(prepare(X, y, cv=5))
    assert prepare(X, y, cv=KFold(3)).groups is None
    np.testing.assert_array_equal(prepare(X, y, groups=np.arange(480) // 4).groups, np.arange(480) // 4)
    ordered = prepare(X, y, order_by="a")
    assert ordered.groups is None
    assert all(X.a[train].max() < X.a[test].min() for train, test in nested(ordered.splitter))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order_by": "speaker"}, "a number or a date .* of 'speaker'"),
        ({"order_by": np.r_[np.nan, 1:450]}, "in every row"),
        ({"order_by": "a", "cv": KFold(3)}, "cv must be a number or a TimeSeriesSplit"),
    ],
)
def test_an_order_that_cannot_be_followed_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        prepare(*made(tables.speakers)[:2], **options)


def test_groups_that_group_nothing_are_pointed_out():
    X, y = made(tables.plain)
    assert "groups nothing" in prepare(X, y, groups=np.arange(500)).notes[0]
    assert "groups nothing" in prepare(X, y, groups="a").notes[-1]
    assert not prepare(X, y, groups=np.arange(500) // 2).notes


@pytest.mark.parametrize("table", [tables.tripled, tables.oversampled_with_jitter, tables.unmarked_subjects])
def test_the_folds_score_noise_at_chance(table):
    X, y, _ = made(table)

    def accuracy(data):
        model = KNeighborsClassifier(3)
        pairs = data.splitter.splits(0)
        return np.mean([model.fit(X.iloc[a], y[a]).score(X.iloc[b], y[b]) for a, b in pairs])

    assert accuracy(prepare(X, y)) < 0.62 < accuracy(prepare(X, y, cv=5))
