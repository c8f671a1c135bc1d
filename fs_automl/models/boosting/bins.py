"""Columns as small integers: bin 0 is a gap, and the others are ranges of numbers or levels of a category."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from fs_automl.compiling import compiled
from fs_automl.models.boosting.instructions import WORD

MAX_BINS = WORD - 1
"""Besides the one for gaps."""

_SORTED_ROWS = 50_000  # The edges come from at most this many rows,
_COPIED_CELLS = 2**21  # and this many cells are copied at a time.
_MEAN_FOLDS = 5
_MEAN_PRIOR_ROWS = 5


class Binned(NamedTuple):
    """A table as the kernels read it."""

    bins: np.ndarray  # uint8 (columns, rows), padded to whole words of rows.
    n_bins: np.ndarray  # For each column, with bin 0.
    has_gaps: np.ndarray
    is_category: np.ndarray
    max_bins: int

    def select(self, columns: np.ndarray) -> "Binned":
        n_bins = self.n_bins[columns]
        return Binned(
            self.bins[columns], n_bins, self.has_gaps[columns], self.is_category[columns], int(n_bins.max())
        )


def padded(values: np.ndarray, dtype: type) -> np.ndarray:
    """A value for each row, with zeros up to a whole word of rows."""
    result: np.ndarray = np.zeros(-(-len(values) // WORD) * WORD, dtype)
    result[: len(values)] = values
    return result


class Binner(BaseEstimator):
    """Cut numbers at quantiles, and give each level of a category its own bin.

    A category with more than 63 levels becomes a number first: the mean target of the row's level.

    Parameters
    ----------
    max_bins : int, default=63
        The most bins for a column of numbers.

    Attributes
    ----------
    edges_ : ndarray of shape (n_features, 63)
        A value's bin is one more than the number of edges below it. Unused edges are infinite.
    levels_ : dict of int to ndarray
        For each category, the codes that were seen, in order.
    level_values_ : dict of int to ndarray
        The number that each of those levels is binned as, and last that of any other level.
    """

    def __init__(self, max_bins: int = MAX_BINS) -> None:
        self.max_bins = max_bins

    def fit_transform(
        self, X: np.ndarray, categories: Sequence[int], y: np.ndarray, weights: np.ndarray
    ) -> Binned:
        """Bin the rows, among which those of weight zero have no say in the levels' means."""
        self.levels_ = {}
        self.level_values_ = {}
        numbers = {}
        is_category = np.zeros(X.shape[1], bool)
        for column in map(int, categories):
            codes = X[:, column]
            self.levels_[column] = np.unique(codes[~np.isnan(codes)])
            n_levels = len(self.levels_[column])
            if n_levels <= MAX_BINS:
                self.level_values_[column] = np.r_[np.arange(n_levels), np.nan]
                numbers[column] = self._level_numbers(codes, column)
                is_category[column] = n_levels > 2
            else:
                positions = self._positions(codes, column)
                self.level_values_[column], numbers[column] = level_means(positions, n_levels + 1, y, weights)

        self.edges_ = self._edges(X)
        for column, values in numbers.items():
            n_levels = len(self.levels_[column])
            if n_levels <= MAX_BINS:
                self.edges_[column] = np.where(
                    np.arange(MAX_BINS) < n_levels - 1, np.arange(MAX_BINS), np.inf
                )
            else:
                self.edges_[column] = self._edges(values[:, None])
        bins = self._bins(X, numbers)
        n_bins = 2 + np.count_nonzero(self.edges_ < np.inf, axis=1)
        has_gaps = bins[:, : len(X)].min(axis=1) == 0
        return Binned(bins, n_bins, has_gaps, is_category, int(n_bins.max()))

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._bins(X, {column: self._level_numbers(X[:, column], column) for column in self.levels_})

    def select(self, columns: np.ndarray) -> "Binner":
        """The binner that these columns alone would have given."""
        part = Binner(self.max_bins)
        texts = [(place, column) for place, column in enumerate(columns) if column in self.levels_]
        part.edges_ = self.edges_[columns]
        part.levels_ = {place: self.levels_[column] for place, column in texts}
        part.level_values_ = {place: self.level_values_[column] for place, column in texts}
        return part

    def _positions(self, codes: np.ndarray, column: int) -> np.ndarray:
        """Each cell's place among the known levels, or their number for any other."""
        levels = np.r_[self.levels_[column], np.nan]
        positions = np.searchsorted(levels[:-1], codes)
        return np.where(levels[positions] == codes, positions, len(levels) - 1)

    def _level_numbers(self, codes: np.ndarray, column: int) -> np.ndarray:
        return self.level_values_[column][self._positions(codes, column)]

    def _edges(self, X: np.ndarray) -> np.ndarray:
        if len(X) > _SORTED_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(len(X), _SORTED_ROWS, replace=False))
        else:
            rows = slice(None)  # type: ignore[assignment]
        # The quantiles lie closer together in the tails, where a rare class often begins.
        even = np.arange(1, self.max_bins) / self.max_bins
        quantiles = (even + np.sin(even * np.pi / 2) ** 2) / 2
        edges = np.full((X.shape[1], MAX_BINS), np.inf)
        step = max(_COPIED_CELLS // min(len(X), _SORTED_ROWS), 1)
        for start in range(0, X.shape[1], step):
            ordered = np.array(X[rows, start : start + step].T, order="C")
            ordered.sort()
            _cut(ordered, quantiles, edges[start : start + step])
        return edges

    def _bins(self, X: np.ndarray, numbers: dict[int, np.ndarray]) -> np.ndarray:
        bins = np.zeros((X.shape[1], -(-len(X) // WORD) * WORD), np.uint8)
        step = max(_COPIED_CELLS // X.shape[1], 1)
        for start in range(0, len(X), step):  # One layout needs one compilation, and copies stay small.
            _assign(np.array(X[start : start + step], order="C"), self.edges_, bins, start)
        for column, values in numbers.items():
            _assign(values.reshape(-1, 1), self.edges_[column : column + 1], bins[column : column + 1], 0)
        return bins


def level_means(
    positions: np.ndarray, n_levels: int, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each level's shrunken mean of the centred target, and the number that stands for each row.

    A training row gets the mean of other folds, or trees would read its own target from it.
    """
    folds = np.random.default_rng(0).integers(_MEAN_FOLDS, size=len(y))
    cells = folds * n_levels + positions
    centred = y - np.average(y, weights=weights)
    sums = np.bincount(cells, weights * centred, _MEAN_FOLDS * n_levels).reshape(_MEAN_FOLDS, -1)
    counts = np.bincount(cells, weights, _MEAN_FOLDS * n_levels).reshape(_MEAN_FOLDS, -1)
    means = sums.sum(axis=0) / (counts.sum(axis=0) + _MEAN_PRIOR_ROWS)
    of_others = (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + _MEAN_PRIOR_ROWS)
    return means, np.where(weights > 0, of_others.ravel()[cells], means[positions])


@compiled
def _cut(ordered: np.ndarray, quantiles: np.ndarray, edges: np.ndarray) -> None:
    """Put edges midway between distinct values. Each row of `ordered` is a sorted column, with gaps last."""
    values = np.empty(ordered.shape[1])
    counts = np.empty(ordered.shape[1])
    n_bins = len(quantiles) + 1
    for column in range(len(ordered)):
        n_values = 0
        for value in ordered[column]:
            if np.isnan(value):
                break
            if n_values == 0 or value != values[n_values - 1]:
                values[n_values] = value
                counts[n_values] = 0
                n_values += 1
            counts[n_values - 1] += 1

        # A value that repeats counts for one bin at most, which leaves the other bins to the rest.
        total = float(ordered.shape[1])
        most = total
        for _ in range(4):
            most = max(total / n_bins, 1.0)
            total = 0.0
            for index in range(n_values):
                total += min(counts[index], most)

        n_edges = 0
        passed = 0
        below = 0.0
        for index in range(n_values - 1):
            below += min(counts[index], most)
            is_edge = n_values <= n_bins
            while passed < len(quantiles) and quantiles[passed] * total <= below:
                passed += 1
                is_edge = True
            if is_edge:
                middle = values[index] / 2 + values[index + 1] / 2
                edges[column, n_edges] = middle if middle < values[index + 1] else values[index]
                n_edges += 1


@compiled
def _assign(X: np.ndarray, edges: np.ndarray, bins: np.ndarray, first_row: int) -> None:
    for start in range(0, len(X), WORD):  # A few rows at a time stay in the cache.
        for column in range(X.shape[1]):
            for row in range(start, min(start + WORD, len(X))):
                value = X[row, column]
                below = np.uint64(0)
                for step in (32, 16, 8, 4, 2, 1):
                    below += np.uint64(step * (edges[column, below + np.uint64(step - 1)] < value))
                bins[column, first_row + row] = 0 if np.isnan(value) else below + np.uint64(1)
