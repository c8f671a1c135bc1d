"""What trees' gains do not tell: that one column copies another, or that two matter only together."""

import numpy as np
from scipy.special import ndtri

from fs_automl.models.boosting.bins import Binned, padded

_COPY_CORRELATION = 0.995
_COMPARED_ROWS = 4000
_PAIR_WORK = 3e9  # Rows x columns x columns.
_FEWEST_PAIRED_ROWS = 1000
_MOST_PAIRS = 8
_FALSE_PAIR_CHANCE = 0.001


def copies(binned: Binned, n_rows: int, columns: np.ndarray) -> np.ndarray:
    """Which columns copy an earlier one: their bins correlate, or are the same but for their names."""
    bins = binned.bins[columns, : n_rows : 1 + n_rows // _COMPARED_ROWS]
    centred = bins - bins.mean(axis=1, keepdims=True, dtype=np.float32)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    is_alike = np.abs(centred @ centred.T) > _COPY_CORRELATION

    is_copy = np.zeros(len(columns), bool)
    partitions = set()
    backwards = np.arange(n_rows, dtype=np.int32)[::-1]
    for place, column in enumerate(columns):
        # Naming each bin after its first row hides the order of a category's levels.
        own = binned.bins[column, :n_rows]
        first_rows = np.zeros(binned.max_bins, np.int32)
        np.minimum.at(first_rows, own[::-1], backwards - n_rows)
        partition = hash(first_rows[own].tobytes())
        is_copy[place] = partition in partitions or (is_alike[place, :place] & ~is_copy[:place]).any()
        partitions.add(partition)
    return is_copy


def hidden_pairs(binned: Binned, residuals: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Pairs of columns whose product tracks the residuals beyond chance, as an array (pairs, 2).

    A tree splits on one column at a time, so among many columns it seldom finds two that show nothing alone.
    Where there is too much to test, the first rows and columns are used.
    """
    n_rows = min(len(residuals), max(int(_PAIR_WORK / len(columns) ** 2), _FEWEST_PAIRED_ROWS))
    columns = columns[: int(np.sqrt(_PAIR_WORK / max(n_rows, _FEWEST_PAIRED_ROWS)))]
    rows = np.linspace(0, len(residuals) - 1, n_rows).astype(np.intp)
    halves = upper_halves(binned.bins[columns][:, rows]).astype(np.float32)
    shares = halves.mean(axis=1, keepdims=True)
    is_varied = (shares * (1 - shares)).ravel() > 0.05
    columns = columns[is_varied]
    if len(columns) < 2:
        return np.empty((0, 2), np.intp)
    signs = ((halves - shares) / np.sqrt(shares * (1 - shares) + 1e-9))[is_varied]
    terms = signs * (residuals[rows] - residuals[rows].mean()).astype(np.float32)
    sums = np.triu(np.abs(terms @ signs.T), 1)

    chance = -ndtri(_FALSE_PAIR_CHANCE / len(columns) ** 2)
    pairs = []
    for _ in range(_MOST_PAIRS):
        first, second = np.unravel_index(sums.argmax(), sums.shape)
        if sums[first, second] <= chance * np.linalg.norm(terms[first] * signs[second]):
            break
        sums[first, second] = 0
        pairs.append((columns[first], columns[second]))
    return np.array(pairs, np.intp).reshape(-1, 2)


def upper_halves(bins: np.ndarray) -> np.ndarray:
    """Whether each cell lies above the mean bin of its column, which is a row of `bins`."""
    return bins > bins.mean(axis=-1, keepdims=True)


def with_products(binned: Binned, n_rows: int, pairs: np.ndarray) -> Binned:
    """With a further column for each pair, which tells whether both lie in the same half."""
    halves = upper_halves(binned.bins[pairs, :n_rows])
    products = [padded(1 + (first == second), np.uint8) for first, second in halves]
    return Binned(
        np.vstack([binned.bins, *products]),
        np.append(binned.n_bins, [3] * len(pairs)),
        np.append(binned.has_gaps, [False] * len(pairs)),
        np.append(binned.is_category, [False] * len(pairs)),
        max(binned.max_bins, 3),
    )
