import numpy as np
import pytest
from sklearn import model_selection as sk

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
