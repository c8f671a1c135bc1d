import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as sk

from fs_automl.data.preparation import prepare
from fs_automl.data.splits import Splitter

Y = np.repeat([0, 1], [70, 30])


def nested(splitter):
    """Every split of three levels, in the table's row numbers."""
    for train, test in splitter.held_out(3, 0):
        yield train, test
        inner = splitter.take(train)
        for fit, validate in inner.held_out(2, 1):
            yield train[fit], train[validate]
            yield from ((train[fit][a], train[fit][b]) for a, b in inner.take(fit).splits(2))


@pytest.mark.parametrize("cv", [5, sk.GroupKFold(3), sk.LeaveOneGroupOut(), sk.RepeatedKFold(n_repeats=2)])
def test_no_patient_is_on_both_sides_at_any_level(cv):
    patients = np.repeat([f"p{number}" for number in range(20)], 5)
    for train, test in nested(Splitter.of(cv, Y, patients)):
        assert not set(patients[train]) & set(patients[test])


@pytest.mark.parametrize(
    ("cv", "gap"), [(sk.TimeSeriesSplit(3, gap=2), 2), (list(sk.TimeSeriesSplit(3).split(Y)), 0)]
)
def test_time_order_holds_at_every_level(cv, gap):
    for train, test in nested(Splitter.of(cv, Y)):
        assert train.max() + gap < test.min()


def test_a_number_of_folds_is_stratified_and_shuffled_by_the_seed():
    splitter = Splitter.of(5, Y)
    assert [Y[test].sum() for _, test in splitter.splits(0)] == [6] * 5
    assert (
        splitter.splits(0)[0][1].tolist()
        == splitter.splits(0)[0][1].tolist()
        != splitter.splits(1)[0][1].tolist()
    )


def test_rows_of_one_time_stay_on_one_side_and_a_gap_is_kept():
    times = np.random.default_rng(0).integers(30, size=100)
    for train, test in nested(Splitter.of(sk.TimeSeriesSplit(3, gap=2), Y, times=times)):
        assert times[train].max() < times[test].min()
    for train, test in Splitter.of(sk.TimeSeriesSplit(3, gap=2), Y, times=times).splits(0):
        assert np.count_nonzero(times < times[test].min()) == len(train) + 2


def test_many_groups_are_dealt_into_stratified_folds():
    groups = np.arange(3000) // 3
    y = (groups % 50 == 0) * 1
    pairs = Splitter.of(5, y, groups).splits(0)
    assert [(len(test), y[test].sum()) for _, test in pairs] == [(600, 12)] * 5
    assert not any(set(groups[train]) & set(groups[test]) for train, test in pairs)
    assert pairs[0][1].tolist() != Splitter.of(5, y, groups).splits(1)[0][1].tolist()


@pytest.mark.parametrize("positives", [2, 3])
def test_every_test_fold_holds_the_rare_class(positives):
    y = (np.arange(100) < positives) * 1
    assert [y[test].sum() for _, test in Splitter.of(5, y).held_out(5, 0)] == [1] * positives


def test_a_splitter_of_the_users_own_gets_the_real_columns_and_labels():
    class ByWard:
        def split(self, X, y, groups):
            assert set(y) == {"ill", "well"}
            return sk.LeaveOneGroupOut().split(X, groups=X["ward"])

    X = pd.DataFrame({"a": np.random.default_rng(0).normal(size=100), "ward": np.arange(100) % 5})
    splitter = prepare(X, np.where(Y, "ill", "well"), drop="ward", cv=ByWard()).splitter
    for train, test in nested(splitter):
        assert X.ward[test].nunique() == 1
        assert not set(X.ward[train]) & set(X.ward[test])


def test_a_short_series_can_be_split_forward_at_every_level():
    for train, test in nested(Splitter.of(None, np.zeros(40), times=np.arange(40))):
        assert len(test) >= 2
        assert 5 <= len(train) == test.min()
