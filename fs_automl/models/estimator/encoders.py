"""What an estimator gets in place of `TableEncoder`'s matrix, if it can take the user's columns."""

import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype, is_string_dtype
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fs_automl.data.cells import NO_NUMBER, Kind, level_codes
from fs_automl.data.containers import column_of
from fs_automl.data.table import Table, as_table, as_table_like

_REFUSED_IN_NAMES = re.compile(r'[\[\]{}<>":,\s]')
"""LightGBM or XGBoost refuses or rewrites these."""
_WORDS_OF_CSV = {*NO_NUMBER, "true", "false"}
_NUMBER = re.compile(r"\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)\s*", re.IGNORECASE)


class PassThrough(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Give the columns that `fit` saw, with the labels and dtypes that they had. A frame is read by name.

    A table like the one in `fit` comes out unchanged. One that has lost its dtypes, as in a CSV file or in
    JSON, gets them back.

    Parameters
    ----------
    unseen_as_gaps : bool, default=False
        Whether a category that `fit` did not know becomes a missing value.

    Attributes
    ----------
    names_, kinds_ : list of str
        The names and kinds of the table's columns.
    container_ : {"frame", "array", "sparse"}
        What `transform` returns.
    labels_, dtypes_ : list
        Those of each column.
    levels_ : list
        For each column of strings, those that look like numbers, booleans or gaps. None for other columns.
    fill_values_ : ndarray or None
        What a missing number becomes. They are set only for an estimator that would refuse it.
    """

    def __init__(self, unseen_as_gaps: bool = False) -> None:
        self.unseen_as_gaps = unseen_as_gaps

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        first = table.take([0]).X
        is_frame = isinstance(first, pd.DataFrame)
        self.names_ = table.names
        self.kinds_ = table.kinds
        self.n_features_in_ = table.shape[1]
        self.container_ = "frame" if is_frame else "sparse" if table.is_sparse else "array"
        self.labels_ = first.columns.tolist() if is_frame else table.labels
        self.dtypes_ = first.dtypes.tolist() if is_frame else [first.dtype] * table.shape[1]
        self.fill_values_: np.ndarray | None = None
        self.levels_: list[list[str] | None] = [None] * table.shape[1]
        self.gaps_as_none_ = []
        for index, dtype in enumerate(self.dtypes_):
            if isinstance(dtype, pd.CategoricalDtype):
                self.levels_[index] = _misreadable_strings(dtype.categories.tolist())
            elif is_string_dtype(dtype):
                column = column_of(table.select([index]).X, 0)
                self.levels_[index] = _misreadable_strings(column.tolist())
                # To scikit-learn, None and NaN are different values.
                if any(cell is None for cell in column[column.isna()].iloc[:1]):
                    self.gaps_as_none_.append(index)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = as_table_like(X, self.names_, self.kinds_ if isinstance(X, Table) else self._kinds_to_read())
        if self.container_ == "sparse":
            matrix = sparse.csr_matrix(table.cells)
            return matrix if self.fill_values_ is None else _without_gaps(matrix)
        if self.container_ == "array" and self.dtypes_[0].kind in "biuf":
            numbers = self._filled(table.values if table.is_sparse else table.cells)
            return _as_numbers(numbers, self.dtypes_[0])

        given = table.values if sparse.issparse(table.container) else table.X
        frame = pd.DataFrame(given, copy=False).set_axis(range(table.shape[1]), axis=1)
        for index, (dtype, wanted) in enumerate(zip(frame.dtypes, self.dtypes_, strict=True)):
            if self.fill_values_ is not None and frame[index].hasnans and wanted.kind in "biuf":
                numbers = np.nan_to_num(table.values[:, index], nan=self.fill_values_[index])
                frame[index] = _as_numbers(pd.Series(numbers, frame.index), wanted)
            elif not _is_same_dtype(dtype, wanted):
                frame[index] = self._restored(frame[index], table, index)
        if self.container_ == "array":
            return frame.to_numpy(object)
        return frame.set_axis(self.labels_, axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.fromiter(self.labels_, object)

    def __getstate__(self) -> dict[str, Any]:
        """With categories as plain lists, since skops cannot store their dtype."""
        state = dict(super().__getstate__())
        if "dtypes_" in state:
            state["dtypes_"] = [
                (dtype.categories.tolist(), dtype.categories.dtype, dtype.ordered)
                if isinstance(dtype, pd.CategoricalDtype)
                else dtype
                for dtype in self.dtypes_
            ]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for index, dtype in enumerate(state.get("dtypes_", ())):
            if isinstance(dtype, tuple):
                categories, their_dtype, ordered = dtype
                self.dtypes_[index] = pd.CategoricalDtype(pd.Index(categories, their_dtype), ordered)

    def _kinds_to_read(self) -> list[Kind]:
        """Strings stay strings, even if all of those in `fit` could be read as numbers."""
        return ["text" if levels else kind for kind, levels in zip(self.kinds_, self.levels_, strict=True)]

    def _filled(self, numbers: np.ndarray) -> np.ndarray:
        if self.fill_values_ is None or not (gaps := np.isnan(numbers)).any():
            return numbers
        return np.where(gaps, self.fill_values_, numbers)

    def _restored(self, column: pd.Series, table: Table, index: int) -> pd.Series:
        dtype = self.dtypes_[index]
        if isinstance(dtype, pd.CategoricalDtype):
            return _as_categories(column, dtype, self.unseen_as_gaps)
        if isinstance(dtype, np.dtype) and dtype.kind in "OSU":
            if table.kinds[index] == "number" and not self.levels_[index] and is_string_dtype(column):
                column = pd.Series(table.values[:, index], column.index)  # A tensor with text is all text.
            gap = None if index in self.gaps_as_none_ else np.nan
            return column.astype(object).where(column.notna(), gap)
        if dtype.kind in "biuf":
            numbers = (
                column if column.dtype.kind in "biuf" else pd.Series(table.values[:, index], column.index)
            )
            return _as_numbers(numbers, dtype)
        if dtype.kind == "M":
            column = pd.to_datetime(column, format="ISO8601", utc=True)
            column = column.dt.tz_convert(getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None))
        elif dtype.kind == "m" and column.dtype.kind != "m":
            column = pd.to_timedelta(pd.Series(table.values[:, index], column.index), unit="s")
        elif column.isna().all():
            column = pd.Series(None, column.index, object)
        return column.astype(dtype)


class CategoryEncoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Give a frame in which text is categories and dates are seconds. Numbers and gaps stay as they are.

    Parameters
    ----------
    gaps_as_level : bool, default=False
        Whether missing and unseen text is a category of its own.

    Attributes
    ----------
    names_, kinds_ : list of str
        The names and kinds of the table's columns.
    labels_ : list of str
        Those names, without the signs that LightGBM and XGBoost refuse.
    levels_ : list
        For each column, its categories, or None if it is not text.
    ordered_ : list of int
        The columns whose categories have an order.
    integers_ : list of int
        The columns of whole numbers, which may be codes of categories.
    """

    def __init__(self, gaps_as_level: bool = False) -> None:
        self.gaps_as_level = gaps_as_level

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        dtypes = pd.DataFrame(table.take([0]).X).dtypes.tolist()
        self.names_ = table.names
        self.kinds_ = table.kinds
        self.n_features_in_ = table.shape[1]
        self.labels_ = _accepted_names(table.names)
        self.integers_ = [index for index, dtype in enumerate(dtypes) if dtype.kind in "biu"]
        self.ordered_ = [index for index, dtype in enumerate(dtypes) if getattr(dtype, "ordered", False)]
        self.levels_ = list(table.levels)
        for index, dtype in enumerate(dtypes):
            if isinstance(dtype, pd.CategoricalDtype):  # The user's order gives the user's codes.
                self.levels_[index] = list(dict.fromkeys(filter(None, _spellings(dtype.categories))))
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        table = as_table_like(X, self.names_, self.kinds_)
        frame = pd.DataFrame(table.values)
        for index in self.integers_:
            frame[index] = _as_numbers(frame[index], np.dtype(np.int64))
        for index, levels in enumerate(self.levels_):
            if levels is not None:
                column = pd.Categorical.from_codes(frame[index].fillna(-1).astype(int), table.levels[index])
                column = column.set_categories(levels, ordered=index in self.ordered_)
                frame[index] = column.add_categories("").fillna("") if self.gaps_as_level else column
        return frame.set_axis(self.labels_, axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.labels_, object)


def has_accepted_name(label: Hashable) -> bool:
    return isinstance(label, str) and not _REFUSED_IN_NAMES.search(label)


def _accepted_names(names: list[str]) -> list[str]:
    taken = set(filter(has_accepted_name, names))
    accepted = []
    for name in names:
        if not has_accepted_name(name):
            name = _REFUSED_IN_NAMES.sub("_", name)
            while name in taken:
                name += "_"
            taken.add(name)
        accepted.append(name)
    return accepted


def _misreadable_strings(cells: list[Any]) -> list[str]:
    """Other strings are left out, since they may be the free text of every row."""
    strings = {cell for cell in cells if isinstance(cell, str)}
    return sorted(text for text in strings if text.lower() in _WORDS_OF_CSV or _NUMBER.fullmatch(text))


def _is_same_dtype(dtype: Any, wanted: Any) -> bool:
    """Equal categories may be in another order, and the dtype `object` says nothing about its cells."""
    if dtype != wanted:
        return False
    if isinstance(wanted, pd.CategoricalDtype):
        return dtype.categories.equals(wanted.categories)
    return not is_object_dtype(wanted)


def _without_gaps(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.nan_to_num(matrix.data), matrix.indices, matrix.indptr), matrix.shape)


def _as_numbers(numbers: Any, dtype: Any) -> Any:
    """An array or a column in this dtype, unless that would lose a gap or a fraction."""
    if numbers.dtype == dtype:
        return numbers
    with np.errstate(invalid="ignore"), suppress(TypeError, ValueError):
        cast = numbers.astype(dtype)
        if dtype.kind == "f" or np.array_equal(_floats(cast), _floats(numbers), equal_nan=True):
            return cast
    return numbers.astype(float)


def _floats(numbers: Any) -> np.ndarray:
    return (
        numbers.to_numpy(float, na_value=np.nan) if isinstance(numbers, pd.Series) else numbers.astype(float)
    )


def _spellings(cells: Any) -> list[str | None]:
    """Each cell as the level that a `Table` reads it as, so that 3, 3.0 and "3" are alike."""
    codes, levels = level_codes(pd.Series(list(cells), dtype=object))
    return [None if np.isnan(code) else levels[int(code)] for code in codes]


def _as_categories(column: pd.Series, dtype: pd.CategoricalDtype, unseen_as_gaps: bool) -> pd.Series:
    categories = dtype.categories.tolist()
    by_value = {category: position for position, category in enumerate(categories)}
    by_spelling = {spelling: position for position, spelling in enumerate(_spellings(categories))}
    codes, cells = pd.factorize(column)
    positions = []
    for cell, spelling in zip(cells.tolist(), _spellings(cells), strict=True):
        position = by_value.get(cell, by_spelling.get(spelling, -1))
        if position < 0 and not unseen_as_gaps:
            position = len(categories)
            categories.append(cell)
        positions.append(position)
    if len(categories) > len(dtype.categories):
        dtype = pd.CategoricalDtype(categories, dtype.ordered)
    return pd.Series(pd.Categorical.from_codes(np.array([*positions, -1])[codes], dtype=dtype), column.index)
