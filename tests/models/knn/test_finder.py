"""Every way to find neighbours gives the very rows that brute force does.

The tables are whole numbers whose squared distances fit a float32, so no rounding excuses a difference.
"""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit

from fs_automl.models.knn.finder import Finder
from fs_automl.models.knn.precision import kernel_columns
from fs_automl.models.knn.rounds import rounds_of


def spread(rng, rows, columns):
    return rng.integers(int(4000 / columns**0.5), size=(rows, columns))


def near_ties(rng, rows, columns):
    """Small clusters, so that the rows of the next are far and differ only in a distance's last bits."""
    centres = spread(rng, rows // 3, columns)
    centres[:, -1] = 0
    X = centres[rng.integers(len(centres), size=rows)]
    X[:, -1] = rng.integers(4, size=rows)
    return X


def outlier(rng, rows, columns):
    """One row sets the scale, so that rounding to 16 bits rounding_errors the others."""
    X = rng.integers(30, size=(rows, columns))
    X[0] = 30_000
    return X


def alike(rng, rows, columns):
    """Equal columns, so that their rounding errors add up and do not cancel."""
    return rng.integers(30 * rows, size=(rows, 1)).repeat(columns, axis=1)


def discrete(rng, rows, columns):
    return rng.integers(3, size=(rows, columns))


def fine_ties(rng, rows, columns):
    """Many ties, on a grid that is too fine for any key to hold exactly."""
    X = discrete(rng, rows, columns)
    X[0] = 2**17
    return X


def assert_finds(X, cv, k, sizes, ordered, measured=False):
    splits = cv if isinstance(cv, LeaveOneOut) else list(cv.split(X))
    round_ = rounds_of(splits, len(X))[0].shuffled(np.random.default_rng(0))
    finder = Finder(
        kernel_columns(X.astype(float), round_.rows), np.arange(len(X)), round_, k, ordered, measured
    )
    masks = np.arange(X.shape[1])[::-1] < np.array(sizes)[:, None]
    nearest, squares = finder.nearest(masks)
    for index, mask in enumerate(masks):
        rows = X[round_.rows][:, mask]
        distances = cdist(rows, rows, "sqeuclidean")
        distances[round_.folds[:, None] == round_.folds] = np.inf
        expected = np.argsort(distances, axis=1, kind="stable")[:, :k]
        least = np.take_along_axis(distances, expected, axis=1)
        tested = np.flatnonzero((round_.folds < round_.n_splits) & (least[:, -1] < 2**24))
        found = nearest[index].T[tested]
        if not ordered:
            found = np.sort(found)
            expected = np.sort(expected)
        np.testing.assert_array_equal(found, expected[tested])
        if measured and least.any():
            found = squares[index].reshape(k, -1).T[tested]
            np.testing.assert_allclose(found / found.max(), least[tested] / least[tested].max(), atol=1e-7)


@pytest.mark.parametrize("table", [spread, near_ties, outlier, alike, discrete, fine_ties])
@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    ("rows", "columns", "k", "cv"),
    [
        (37, 9, 29, LeaveOneOut()),
        (150, 300, 3, KFold(5)),
        (257, 20, 1, KFold(2)),
        (500, 30, 49, LeaveOneOut()),
        (700, 120, 5, ShuffleSplit(1, test_size=0.3, random_state=0)),
        (1100, 12, 18, KFold(5)),
        (1300, 25, 7, LeaveOneOut()),
    ],
)
def test_near_ties_are_settled_exactly(table, ordered, rows, columns, k, cv):
    X = table(np.random.default_rng(rows), rows, columns)
    assert_finds(X, cv, k, [2, 5, columns // 2, columns], ordered)


@pytest.mark.parametrize("table", [spread, discrete])
@pytest.mark.parametrize("k", [4, 35])
def test_distances_come_with_pruned_and_with_full_searches(table, k):
    X = table(np.random.default_rng(k), 4100, 4)
    assert_finds(X, KFold(3), k, [1, 2, 4], ordered=True, measured=True)
