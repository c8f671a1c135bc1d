"""Any table as one float64 array, with the names and levels that explain it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fs_automl.data.cells import Kind, level_codes, read_as, read_column

MAX_CELLS = 250_000_000
"""2 GB as float64. Sparse input counts in full, since it is made dense."""
_LARGEST = 1e300
"""Past this, a column's range could overflow."""


@dataclass(frozen=True, eq=False)
class Table:
    """NaN is a missing cell. A text column holds positions in its sorted `levels`, a date column seconds."""

    values: np.ndarray
    names: list[str]
    levels: list[list[str] | None]
    kinds: list[Kind]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def take(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows])

    def select(self, columns: Any) -> Self:
        """By positions or by a mask."""
        chosen = np.arange(len(self.names))[np.asarray(columns) if len(columns) else []].tolist()
        return type(self)(
            self.values.take(chosen, axis=1),
            [self.names[index] for index in chosen],
            [self.levels[index] for index in chosen],
            [self.kinds[index] for index in chosen],
        )


def as_table(X: Any) -> Table:
    """Read a pandas or Polars frame, an array, a sparse matrix or a list of rows."""
    return X if isinstance(X, Table) else _read(as_frame(X), None)


def as_table_like(X: Any, names: list[str], kinds: Sequence[Kind]) -> Table:
    """Read the columns that a fit saw, as the kinds that it saw: a frame by name, an array by position."""
    if isinstance(X, Table):
        table = X if X.names == names else X.select(_positions(X.names, names))
        if table.kinds != kinds:
            raise ValueError("The table's columns are not of the kinds that were seen in fit.")
        return table
    frame = as_frame(X, unique=False)
    if _has_names(X):
        frame = frame.iloc[:, _positions(frame.columns.tolist(), names)]
    elif frame.shape[1] != len(names):
        raise ValueError(f"X has {frame.shape[1]} features, but the encoder is expecting {len(names)}.")
    return _read(frame.set_axis(names, axis=1), kinds)


def as_frame(X: Any, *, unique: bool = True) -> pd.DataFrame:
    """A pandas frame with the user's dtypes and text for names. An array's columns are x0, x1, ..."""
    if not _has_names(X):
        X = pd.DataFrame(_as_array(X), copy=False)
        return X.set_axis([f"x{index}" for index in range(X.shape[1])], axis=1)
    if not isinstance(X, pd.DataFrame):
        X = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
    names = [str(name) for name in X.columns.tolist()]
    if unique and len(set(names)) < len(names):
        _refuse_repeats(names, names)
    return X.set_axis(names, axis=1)


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The table has {n_rows:,} x {n_columns:,} cells, and the limit is {MAX_CELLS:,} "
            "(zeros of sparse data count). Take a sample of the rows, or fewer columns."
        )


def _has_names(X: Any) -> bool:
    """A frame, a dict of columns, or a list of rows that are dicts, as JSON gives them."""
    if sparse.issparse(X):  # one of its formats is a dict
        return False
    if isinstance(X, list):
        return bool(X) and isinstance(X[0], dict)
    return isinstance(X, dict) or hasattr(X, "columns") or bool(getattr(getattr(X, "dtype", 0), "names", 0))


def _as_array(X: Any) -> np.ndarray:
    if sparse.issparse(X):
        check_size(X.shape[0], X.shape[-1])
        X = X.toarray()
    elif np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(object if X.dtype.kind in "OSUc" else float), np.nan)
    X = np.array(X, object) if isinstance(X, (list, tuple)) else np.asarray(X)
    if X.ndim != 2:
        raise ValueError(
            f"X must be a table with rows of equal length, but it has {X.ndim} dimension(s). "
            "Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    return X


def _positions(present: list[str], wanted: list[str]) -> list[int]:
    # pd.DataFrame(array) numbers the columns that the array itself would call x0, x1, ...
    position = {f"x{name}": index for index, name in enumerate(present) if name.isdigit()}
    position.update((name, index) for index, name in enumerate(present))
    if absent := [name for name in wanted if name not in position]:
        raise ValueError(
            f"The table lacks {len(absent)} needed column(s): {', '.join(map(repr, absent[:10]))}."
        )
    _refuse_repeats(present, wanted)
    return [position[name] for name in wanted]


def _refuse_repeats(present: list[str], wanted: list[str]) -> None:
    counts = Counter(present)
    for name in wanted:
        if counts[name] > 1:
            raise ValueError(f"{counts[name]} columns are named {name!r}. Give each its own name.")


def _read(frame: pd.DataFrame, expected: Sequence[Kind] | None) -> Table:
    for count, noun in zip(frame.shape, ("sample", "feature"), strict=True):
        if not count:
            raise ValueError(f"X has 0 {noun}(s) (shape={frame.shape}) while a minimum of 1 is required.")
    check_size(*frame.shape)
    names = frame.columns.tolist()
    kinds: list[Kind] = ["number"] * len(names) if expected is None else list(expected)
    levels: list[list[str] | None] = [None] * len(names)
    plain = np.array([isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes])
    plain &= np.array(kinds) == "number"
    if plain.all():
        values = np.ascontiguousarray(frame.to_numpy(float))
    else:
        values = np.empty(frame.shape)
        values[:, plain] = frame.loc[:, plain].to_numpy(float)
    for index in np.flatnonzero(~plain):
        column = frame.iloc[:, index]
        if expected is None:
            values[:, index], kinds[index], levels[index] = read_column(column.infer_objects())
        elif kinds[index] == "text":
            values[:, index], levels[index] = level_codes(column)
        else:
            values[:, index] = read_as(column.infer_objects(), kinds[index])
    if (huge := (np.fmax.reduce(values) > _LARGEST) | (np.fmin.reduce(values) < -_LARGEST)).any():
        raise ValueError(
            f"Column {names[huge.argmax()]!r} holds infinity, or a value past {_LARGEST:g}. "
            "Replace it with a number, or with a missing value."
        )
    return Table(values, names, levels, kinds)
