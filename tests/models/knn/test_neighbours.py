"""The compiled KNN against a naive float64 one."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import model_selection as sk

from fs_automl import SubsetScorer


def naive_error(X, y, splits, k):
    errors = []
    for train, test in splits:
        nearest = np.argsort(cdist(X[test], X[train], "sqeuclidean"), axis=1, kind="stable")[:, :k]
        votes = [np.bincount(labels).argmax() for labels in y[train][nearest]]
        errors.append(np.mean(votes != y[test]))
    return np.mean(errors)


def assert_agrees(X, y, masks, k=5, cv=5):
    scorer = SubsetScorer(X, y, cv=cv, n_neighbors=k, task="classification")
    expected = [naive_error(X[:, mask].astype(float), y, scorer.splits, k) for mask in masks]
    np.testing.assert_allclose(scorer(masks), expected, atol=1e-12)


def some_masks(rng, columns, shares=(0.1, 0.5, 1)):
    masks = rng.random((len(shares), columns)) < np.array(shares)[:, None]
    masks[np.arange(len(masks)), rng.integers(columns, size=len(masks))] = True
    return masks


SPLITTERS = [
    sk.KFold(3),
    sk.KFold(7, shuffle=True, random_state=0),
    sk.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
    sk.ShuffleSplit(2, test_size=0.2, train_size=0.6, random_state=0),
    sk.TimeSeriesSplit(2),
    sk.LeaveOneOut(),
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    rows=st.integers(12, 400),
    columns=st.integers(1, 70),
    classes=st.integers(2, 40),
    k=st.integers(1, 40),
    levels=st.sampled_from([2, 3, 100]),
    cv=st.sampled_from(SPLITTERS),
)
def test_any_shape_k_and_splits_with_exact_ties(rows, columns, classes, k, levels, cv):
    rng = np.random.default_rng([rows, columns])
    X = rng.integers(levels, size=(rows, columns))
    y = rng.integers(min(classes, rows // 3), size=rows)
    assert_agrees(X, y, some_masks(rng, columns), min(k, rows // 3), cv)


@pytest.mark.parametrize("levels", [2, 300])
@pytest.mark.parametrize(("rows", "k"), [(1700, 5), (3000, 1), (2000, 20)])
def test_tall_tables_with_few_features(rows, k, levels):
    rng = np.random.default_rng(rows)
    X = rng.integers(levels, size=(rows, 8))
    y = rng.integers(3, size=rows)
    assert_agrees(X, y, np.arange(8) < np.array([[1], [2], [3], [8]]), k)


@pytest.mark.parametrize(
    "distort",
    [
        lambda X: X + 1e9,
        lambda X: X * [1e-8, 1e-8, 1e8, 1e8],
        lambda X: X * [1e-25, 1e-25, 1, 1],
        lambda X: X * 1e100,
        lambda X: X * 1e-100,
        lambda X: X + 1e9 * (np.arange(len(X)) % 2)[:, None],
        lambda X: np.asfortranarray(X, np.float32),
    ],
)
def test_offsets_and_units_lose_no_neighbours(distort):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = (X.sum(axis=1) > 0).astype(int)
    assert_agrees(distort(X), y, np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]], bool))


def test_a_wild_training_row_rounding_errors_no_others():
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = np.arange(200) % 2
    X[0] = 1e12
    assert_agrees(X, y, np.ones((1, 4), bool), cv=[(np.arange(100), np.arange(100, 200))])


def test_ties_do_not_favour_the_class_that_the_file_starts_with():
    y = np.repeat([0, 1], [60, 240])
    errors = [SubsetScorer(np.zeros((300, 1)), y, random_state=seed)([True]) for seed in range(20)]
    assert np.mean(errors) < 0.35  # file order would predict class 0 throughout: 0.8


def test_threads_and_batch_size_change_nothing():
    rng = np.random.default_rng(0)
    X = rng.random((900, 12))
    y = rng.random(900)
    masks = some_masks(rng, 12, [0.4] * 21)
    alone = [SubsetScorer(X, y)(mask) for mask in masks]
    assert SubsetScorer(X, y, n_jobs=2)(masks).tolist() == alone


def test_leave_one_out_builds_no_square_array():
    rng = np.random.default_rng(0)
    X = rng.random((8000, 6))
    y = rng.integers(2, size=8000)
    SubsetScorer(X[:50], y[:50])(np.ones(6, bool))
    tracemalloc.start()
    SubsetScorer(X, y, cv=sk.LeaveOneOut())(np.ones(6, bool))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 / 8


def test_a_cpu_without_wide_vectors_gives_the_same_errors(tmp_path):
    script = (
        "import numpy as np; from fs_automl import SubsetScorer; rng = np.random.default_rng(0);"
        "X, y = rng.integers(3, size=(500, 90)), rng.integers(3, size=500);"
        "print(SubsetScorer(X, y)(np.arange(90) < np.array([[2], [9], [90]])).tolist())"
    )
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | extra)
        for extra in ({}, generic)
    ]
    assert printed[0] == printed[1]
