"""Imputing, one-hot encoding and scaling, in one step that is quick enough for every fit of every trial."""

from bisect import bisect_left
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from fs_automl.checks import check_choice
from fs_automl.data.dataset import Dataset
from fs_automl.data.table import Table, as_table, as_table_like

MAX_LEVELS = 100
"""The most frequent levels of a text column are told apart, and the rest are alike."""
MAX_INDICATOR_CELLS = 40_000_000
"""Tall tables with much text get fewer levels a column, so that the matrix stays in memory."""


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a table into a float64 matrix with no gaps. A data frame is read by name.

    A missing number or date becomes the median. A text column becomes one 0/1 column for each level, all
    zero for a missing or unseen one. Text with two levels becomes one column, as a boolean does, in which
    anything else is 0.5.

    Parameters
    ----------
    scale : "minmax" maps the numbers seen in `fit` to 0..1; None leaves them as they are.

    Attributes
    ----------
    names_, kinds_ : of the table's columns; a kind is "number", "date" or "text"
    levels_ : for each column, the levels that are told apart, or None
    owners_ : the table column of each matrix column
    """

    def __init__(self, scale: str | None = "minmax") -> None:
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> Self:
        check_choice("scale", self.scale, ("minmax", None))
        table = as_table(X)
        self.names_ = table.names
        self.kinds_ = table.kinds
        self.n_features_in_ = table.shape[1]
        low, self.medians_, high = _order_statistics(table.values)
        self.lows_ = low
        self.spans_ = np.where(high > low, high - low, 1)
        self.texts_ = np.array([index for index, kind in enumerate(table.kinds) if kind == "text"], int)
        self.levels_: list[Any] = [None] * table.shape[1]
        widths = np.ones(table.shape[1], int)
        for index in self.texts_:
            room = min(MAX_LEVELS, max(2, MAX_INDICATOR_CELLS // (len(table) * len(self.texts_))))
            self.levels_[index], complete = _frequent_levels(table, index, room)
            count = len(self.levels_[index])
            widths[index] = 1 if complete and count == 2 else max(count, 1)
        self.owners_ = np.repeat(np.arange(table.shape[1]), widths)
        return self

    def transform(self, X: Any) -> np.ndarray:
        if not hasattr(self, "owners_"):
            raise NotFittedError("This TableEncoder is not fitted yet.")
        table = as_table_like(X, self.names_, self.kinds_)
        numbers = np.array(table.values, order="C")
        np.copyto(numbers, self.medians_, where=np.isnan(numbers))
        if self.scale:
            numbers -= self.lows_
            numbers /= self.spans_
        matrix = self.widened(numbers)
        for index in self.texts_:
            start, stop = np.searchsorted(self.owners_, (index, index + 1))
            found = _positions(table, index, self.levels_[index])
            count = len(self.levels_[index])
            if count > stop - start:
                matrix[:, start] = np.where(found < 0, 0.5, found)
            else:
                matrix[:, start:stop] = found[:, None] == np.arange(stop - start)
        return matrix

    def widened(self, rows: np.ndarray) -> np.ndarray:
        """Values or masks over the table's columns, repeated for each of the matrix's."""
        return rows if len(self.owners_) == rows.shape[1] else rows.take(self.owners_, axis=1)


class Encoded(NamedTuple):
    encoder: TableEncoder
    X: np.ndarray


def encoded(data: Dataset, scale: str | None) -> Encoded:
    """The dataset as a matrix, made once for all its searches."""

    def encode() -> Encoded:
        encoder = TableEncoder(scale=scale).fit(data.table)
        return Encoded(encoder, encoder.transform(data.table))

    return data.remember(("encoded", scale), encode)


def _order_statistics(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's least, median and greatest value, or zeros for an empty one. One sort beats nanmedian."""
    ordered = np.array(values.T, order="C")
    ordered.sort()
    last = np.maximum(len(values) - np.isnan(ordered).sum(axis=1) - 1, 0)
    places = np.array([0 * last, last // 2, (last + 1) // 2, last])
    low, below, above, high = np.nan_to_num(ordered[np.arange(len(ordered)), places])
    return low, (below + above) / 2, high


def _frequent_levels(table: Table, index: int, room: int) -> tuple[list[str], bool]:
    """The levels to tell apart, sorted, and whether those are all that occur."""
    codes = table.values[:, index]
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
    codes = table.values[:, index]
    return lookup[np.where(np.isnan(codes), -1, codes).astype(np.intp)]
