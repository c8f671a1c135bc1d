import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_diabetes, load_digits
from sklearn.utils.multiclass import type_of_target

from fs_automl.data.labels import as_labels

CODES = np.array([2, 0, 1, 1, 0, 2])
RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "wrap", [list, np.array, pd.Series, pl.Series, pd.Categorical, lambda y: pd.DataFrame({"y": y})]
)
@pytest.mark.parametrize("labels", [[-1, 0, 1], [3, 7, 1_000_000], [1.0, 2.0, 4.0], ["+", "-", "None"]])
def test_classes_are_numbered_in_their_order(labels, wrap):
    y, classes = as_labels(wrap([labels[code] for code in CODES]))
    assert (y.tolist(), classes.tolist()) == (CODES.tolist(), labels)


@pytest.mark.parametrize(
    ("given", "codes", "classes"),
    [
        (pd.Series([True, False], dtype="boolean"), [1, 0], [False, True]),
        (pd.Series([10, 9], dtype="Int64"), [1, 0], [9, 10]),
        (np.array([10, 9], object), [1, 0], [9, 10]),
        (pd.Categorical(["high", "low"], ["low", "unused", "high"]), [1, 0], ["low", "high"]),
        (pd.Categorical([1.5, 0.5]), [1, 0], ["0.5", "1.5"]),
        (pd.cut(np.array([2, 1]), [0, 1, 2]), [1, 0], ["(0, 1]", "(1, 2]"]),
        (["a", 1], [1, 0], ["1", "a"]),
    ],
)
def test_classes_are_labels_that_scikit_learn_takes(given, codes, classes):
    y, found = as_labels(given)
    assert (y.tolist(), found.tolist()) == (codes, classes)
    assert type_of_target(found[y]) == "binary"


@pytest.mark.parametrize(
    ("y", "regression"),
    [
        (load_diabetes().target, True),
        (RNG.normal(10, 4, 4000).round().clip(1).astype(int), True),
        (RNG.integers(18, 80, 4000), True),
        (np.arange(15) * 7, True),
        ([0.5, 1.5, 0.5], True),
        ([f"{value:.2f}" for value in RNG.random(50)], True),
        (load_digits().target, False),
        (RNG.normal(5.6, 0.8, 1600).round(), False),
        (RNG.integers(0, 26, 4000), False),
        (np.arange(400) // 10, False),
        (pd.Categorical(RNG.integers(18, 80, 4000)), False),
    ],
)
def test_the_task_is_told_from_the_labels(y, regression):
    values, classes = as_labels(y)
    assert (classes is None) == regression
    assert np.array_equal(values if regression else classes[values], np.asarray(y, float))


def test_the_task_can_be_given():
    assert as_labels([3, 5, 3], True)[0].tolist() == [3, 5, 3]
    assert len(as_labels(np.arange(300) % 50 * 2, False)[1]) == 50


@pytest.mark.parametrize(
    ("y", "regression", "message"),
    [
        ([1, None, 2], None, "missing .* in 1 row"),
        (["a", " ", "?"], None, "missing .* in 2 row"),
        ([1, np.inf], None, "infinity"),
        (["1", "b"], True, "needs numbers in y, but it has 'b'"),
        ([0.5, 1.5], False, "continuous"),
        (np.ones((3, 2)), None, "1d array"),
        (pd.date_range("2020", periods=3), None, "Unknown label type"),
        ([*np.arange(50) / 7, "1,5"], None, "too many to learn.*'1,5'"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(y, regression, message):
    with pytest.raises(ValueError, match=message):
        as_labels(y, regression)


@pytest.mark.parametrize("amounts", [[728, 4018, 95, 1200, 1200, 333, 2750, 41], np.arange(1, 17) ** 3 * 1.0])
def test_a_few_amounts_among_zeros_are_numbers(amounts):
    assert as_labels(np.append(np.zeros(400, int), amounts))[1] is None


@pytest.mark.parametrize(
    "y",
    [
        np.array([(True, 3.0), (False, 5.0)], dtype=[("event", bool), ("time", float)]),
        pd.DataFrame({"event": [1, 0], "time": [3.0, 5.0]}),
        pd.Series([(1, 3.0), (0, 5.0)]),
    ],
)
def test_a_survival_target_is_refused_by_name(y):
    with pytest.raises(ValueError, match="Survival"):
        as_labels(y)
