"""Imputing, one-hot encoding and scaling, in one step that is quick enough for every fit of every trial."""

from bisect import bisect_left
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from fs_automl.checks import check_choice
from fs_automl.data.dataset import Dataset
from fs_automl.data.table import Table, as_table, as_table_like
from fs_automl.models.scaling import SCALES, dense_scaling, sparse_scaling

MAX_LEVELS = 100
"""The most frequent levels of a text column are told apart, and the rest are alike."""
MAX_INDICATOR_CELLS = 40_000_000
"""Tall tables with much text get fewer levels a column, so that the matrix stays in memory."""
GAP_MARK = 0.25
"""On a scale of 0..1, this is how far apart two values usually are. A mark of 1 would rule distances."""


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a table into a float64 matrix with no gaps. A data frame is read by name.

    A missing number or date becomes the median, and a column that had gaps in `fit` is followed by one that
    marks them. A text column becomes one 0/1 column for each level, all zero for a missing or unseen one.
    Text with two levels becomes one column, as a boolean does, in which anything else is 0.5.

    Parameters
    ----------
    scale : {"auto", "robust", "minmax", "unit", "standard", "clipped"} or None, default="robust"
        "minmax" maps the numbers seen in `fit` to 0..1. "robust" does the same, after it has clipped
        sentinels and ranked heavy tails. "standard" clips sentinels, and gives a mean of 0 and a variance
        of 1. "clipped" does the same, and clips extreme tails too. None leaves numbers as they are. "auto" is
        "robust".
        "minmax" is the papers' preparation, so it marks gaps only where nothing else varies.
        "unit" is the same map, and marks all gaps.
    keep_sparse : bool, default=False
        Whether a sparse table gives a sparse matrix. Its zeros then stay zero: columns are divided by their
        largest size or standard deviation, and nothing is shifted or clipped.

    Attributes
    ----------
    names_, kinds_ : list of str
        Those of the table's columns. A kind is "number", "date" or "text".
    levels_ : list
        For each column, the levels that are told apart, or None.
    owners_ : ndarray of int
        The table column of each matrix column, ascending.
    gaps_ : ndarray of int
        The table columns whose gaps are marked.
    lows_, spans_ : ndarray of shape (n_features_in_,)
        With a scale, a number becomes `(number - low) / span`.
    codes_ : dict
        The frequent sentinels of a column, which count as gaps, by the column's position.
    limits_ : dict
        The (low, high) to which a column with sentinels is clipped first.
    knots_ : dict
        For a column with a heavy tail, some of its values and what they become.
    """

    def __init__(self, scale: str | None = "robust", keep_sparse: bool = False) -> None:
        self.scale = scale
        self.keep_sparse = keep_sparse

    def fit(self, X: Any, y: Any = None) -> Self:
        check_choice("scale", self.scale, SCALES)
        table = as_table(X)
        self.names_ = table.names
        self.kinds_ = table.kinds
        self.n_features_in_ = table.shape[1]
        is_text = np.array(table.kinds) == "text"
        self.sparse_output_ = self.keep_sparse and table.is_sparse
        if self.sparse_output_:
            scaling = sparse_scaling(table.cells, self.scale)
        else:
            scaling = dense_scaling(table.values, self.scale, is_text)
        self.medians_ = scaling.medians
        self.lows_ = scaling.lows
        self.spans_ = np.where(scaling.spans > 0, scaling.spans, 1)
        self.codes_ = scaling.codes
        self.limits_ = scaling.limits
        self.knots_ = scaling.knots
        is_marked = scaling.has_gaps & ~is_text & ((self.scale != "minmax") | (scaling.spans == 0))
        self.gaps_ = np.flatnonzero(is_marked)
        is_lower = (scaling.spans[self.gaps_] > 0) & (self.scale in ("auto", "robust", "unit"))
        self.gap_marks_ = np.where(is_lower, GAP_MARK, 1.0)

        self.texts_ = np.flatnonzero(is_text)
        self.levels_: list[Any] = [None] * table.shape[1]
        widths = np.ones(table.shape[1], int)
        widths[self.gaps_] = 2
        for index in self.texts_.tolist():
            room = min(MAX_LEVELS, max(2, MAX_INDICATOR_CELLS // (len(table) * len(self.texts_))))
            self.levels_[index], complete = _frequent_levels(table, index, room)
            count = len(self.levels_[index])
            widths[index] = 1 if complete and count == 2 else max(count, 1)
        self.owners_ = np.repeat(np.arange(table.shape[1]), widths)
        return self

    def transform(self, X: Any) -> Any:
        if not hasattr(self, "owners_"):
            raise NotFittedError("This TableEncoder is not fitted yet.")
        table = as_table_like(X, self.names_, self.kinds_)
        if self.sparse_output_:
            return self._sparse_matrix(table)
        numbers = np.array(table.values, order="C")
        for index, codes in self.codes_.items():
            numbers[np.isin(numbers[:, index], codes), index] = np.nan
        marks = np.isnan(numbers[:, self.gaps_]) * self.gap_marks_
        matrix = self.widened(self._scaled(numbers))
        matrix[:, np.searchsorted(self.owners_, self.gaps_) + 1] = marks
        for index in self.texts_.tolist():
            start, stop = np.searchsorted(self.owners_, (index, index + 1))
            matrix[:, start:stop] = self._indicators(table, index, stop - start)
        return matrix

    def widened(self, rows: np.ndarray) -> np.ndarray:
        """Values or masks over the table's columns, repeated for each of the matrix's."""
        return rows if len(self.owners_) == rows.shape[1] else rows.take(self.owners_, axis=1)

    def _indicators(self, table: Table, index: int, width: int) -> np.ndarray:
        found = _positions(table, index, self.levels_[index])[:, None]
        return (
            np.where(found < 0, 0.5, found) if len(self.levels_[index]) > width else found == np.arange(width)
        )

    def _scaled(self, numbers: np.ndarray) -> np.ndarray:
        """Fill the gaps and scale, in place."""
        np.copyto(numbers, self.medians_, where=np.isnan(numbers))
        if self.scale:
            for index, limits in self.limits_.items():
                numbers[:, index] = numbers[:, index].clip(*limits)
            for index, knots in self.knots_.items():
                numbers[:, index] = np.interp(numbers[:, index], *knots)
            numbers -= self.lows_
            numbers /= self.spans_
        return numbers

    def _sparse_matrix(self, table: Table) -> sparse.csr_array:
        cells = sparse.csr_array(table.cells, dtype=float, copy=True)
        places = np.searchsorted(self.owners_, np.arange(cells.shape[1]))
        is_gap = np.isnan(cells.data)
        marks = np.zeros(cells.shape[1])
        marks[self.gaps_] = self.gap_marks_
        spans = self.spans_[cells.indices] if self.scale else 1
        data = np.where(is_gap, marks[cells.indices], cells.data / spans)
        data[np.isin(cells.indices, self.texts_)] = 0
        # A gap leaves its own column at zero, and moves to the next if that marks gaps.
        indices = (places[cells.indices] + (is_gap & (data > 0))).astype(cells.indices.dtype)
        matrix = sparse.csr_array((data, indices, cells.indptr), shape=(len(table), len(self.owners_)))
        for index in self.texts_.tolist():
            levels = sparse.csr_array(self._indicators(table, index, int((self.owners_ == index).sum())))
            indices = (levels.indices + places[index]).astype(levels.indices.dtype)
            matrix += sparse.csr_array((levels.data, indices, levels.indptr), shape=matrix.shape)
        return matrix

    def __setstate__(self, state: dict[str, Any]) -> None:
        added: dict[str, Any] = {"keep_sparse": False}
        if "owners_" in state:  # Encoders of 0.2.0 and before marked no gaps, and clipped nothing.
            added |= {"sparse_output_": False, "codes_": {}, "limits_": {}, "knots_": {}}
            added |= {"gaps_": np.empty(0, int), "gap_marks_": np.empty(0)}
        super().__setstate__(added | state)


class Encoded(NamedTuple):
    encoder: TableEncoder
    X: Any


def encoded(data: Dataset, scale: str | None, keep_sparse: bool = False) -> Encoded:
    """The dataset as a matrix, made once for all its searches."""

    def encode() -> Encoded:
        known = data.table if data.known_rows is None else data.table.take(data.known_rows)
        encoder = TableEncoder(scale, keep_sparse).fit(known)
        return Encoded(encoder, encoder.transform(data.table))

    return data.remember(("encoded", scale, keep_sparse and data.table.is_sparse), encode)


def _codes(table: Table, index: int) -> np.ndarray:
    return table.select([index]).values[:, 0] if table.is_sparse else table.values[:, index]


def _frequent_levels(table: Table, index: int, room: int) -> tuple[list[str], bool]:
    """The levels to tell apart, sorted, and whether those are all that occur."""
    codes = _codes(table, index)
    levels = table.levels[index] or []
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    kept = seen = np.flatnonzero(counts)
    if len(seen) > room:
        kept = np.sort(np.argsort(-counts, kind="stable")[:room])
        kept = kept[counts[kept] > 1]
    return [levels[code] for code in kept], len(kept) == len(seen)


def _positions(table: Table, index: int, known: list[str]) -> np.ndarray:
    """Each cell's position in `known`, or -1."""
    levels = table.levels[index] or []
    lookup = np.full(len(levels) + 1, -1)
    for position, level in enumerate(known):
        code = bisect_left(levels, level)
        if levels[code : code + 1] == [level]:
            lookup[code] = position
    codes = _codes(table, index)
    return lookup[np.where(np.isnan(codes), -1, codes).astype(np.intp)]
