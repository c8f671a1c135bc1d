"""The user's own X, beside its reading as numbers."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fs_automl.data.cells import Kind, level_codes, read_as, read_column
from fs_automl.data.containers import (
    as_container,
    as_pandas,
    column_of,
    has_labels,
    is_number_dtype,
    is_sparse_dtype,
    part_of,
    sparse_matrix_of,
)

MAX_CELLS = 250_000_000
"""That is 2 GB as float64. Of a sparse table, only the filled cells count."""
_LARGEST = 1e300
"""Past this, a column's range could overflow."""


@dataclass(frozen=True, eq=False)
class Table:
    """Some rows and columns of a user's X. `take` and `select` give views, which copy nothing until read."""

    container: Any
    """The whole frame, array or sparse matrix, with the user's labels and dtypes."""
    numbers: Any
    """The cells of `container` as numbers. Where it holds only numbers, the two share their memory."""
    labels: list[Hashable]
    names: list[str]
    """The labels as text."""
    levels: list[list[str] | None]
    kinds: list[Kind]
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None
    """The view's positions in `container`. None stands for all of them."""

    def __len__(self) -> int:
        return self.numbers.shape[0] if self.rows is None else len(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.names)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.numbers)

    @property
    def X(self) -> Any:
        """These rows and columns as the user gave them. Sparse numbers come as a CSR array."""
        part = part_of(self.container, self.rows, self.columns)
        return part.tocsr() if sparse.issparse(part) else part

    @property
    def cells(self) -> Any:
        """These rows and columns as numbers. A sparse table stays sparse."""
        return part_of(self.numbers, self.rows, self.columns)

    @cached_property
    def values(self) -> np.ndarray:
        """Dense float64. NaN is a gap, a text column holds positions in its `levels`, and a date seconds."""
        check_size(*self.shape)
        return np.asarray(self.cells.toarray(order="C") if self.is_sparse else self.cells, float)

    def take(self, rows: Any) -> Self:
        """A view of some rows, given by positions or by a mask."""
        return replace(self, rows=(np.arange(len(self)) if self.rows is None else self.rows)[rows])

    def select(self, columns: Any) -> Self:
        """A view of some columns, given by positions or by a mask."""
        chosen = np.arange(len(self.names))[np.asarray(columns) if len(columns) else []]
        listed = chosen.tolist()
        return replace(
            self,
            labels=[self.labels[index] for index in listed],
            names=[self.names[index] for index in listed],
            levels=[self.levels[index] for index in listed],
            kinds=[self.kinds[index] for index in listed],
            columns=chosen if self.columns is None else self.columns[chosen],
        )

    def __getstate__(self) -> dict[str, Any]:
        """Without what can be derived, so that a worker receives each cell once."""
        state = {name: value for name, value in vars(self).items() if name != "values"}
        return state | {"numbers": None} if _holds_only_numbers(self.container) else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.numbers is None:
            vars(self).update(numbers=_plain_numbers(self.container))


def as_table(X: Any) -> Table:
    """Read a pandas or Polars frame, an array, a sparse matrix or a list of rows."""
    return X if isinstance(X, Table) else read_table(*as_container(X))


def as_table_like(X: Any, names: list[str], kinds: Sequence[Kind]) -> Table:
    """Read the columns that a fit saw, as the kinds that it saw: a frame by name, an array by position."""
    if isinstance(X, Table):
        table = X if X.names == names else X.select(_positions(X.names, names))
        if table.kinds != kinds:
            raise ValueError("The table's columns are not of the kinds that were seen in fit.")
        return table
    if has_labels(X):
        frame = as_pandas(X)
        X = frame.iloc[:, _positions(list(map(str, frame.columns.tolist())), names)]
    container, labels = as_container(X)
    if len(labels) != len(names):
        raise ValueError(f"X has {len(labels)} features, but the encoder is expecting {len(names)}.")
    return read_table(container, list(names), kinds)


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas frame with the user's dtypes, and text for names. Sparse columns stay sparse."""
    container, labels = as_container(X)
    return _frame_of(container).set_axis(names_of(labels), axis=1)


def names_of(labels: Sequence[Hashable]) -> list[str]:
    """The labels as text, which must tell them apart."""
    names = [str(label) for label in labels]
    if len(set(names)) < len(names):
        _refuse_repeats(names, names)
    return names


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse to hold a dense table of this shape if it is past the limit."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The table has {n_rows:,} x {n_columns:,} cells, and the limit is {MAX_CELLS:,}. "
            "Take a sample of the rows, or fewer columns."
        )


def read_table(container: Any, labels: list[Hashable], expected: Sequence[Kind] | None = None) -> Table:
    """Find out what each column holds, or read it as the `expected` kind."""
    for count, noun in zip(container.shape, ("sample", "feature"), strict=True):
        if not count:
            raise ValueError(f"X has 0 {noun}(s) (shape={container.shape}) while a minimum of 1 is required.")
    names = names_of(labels)
    kinds: list[Kind] = ["number"] * len(names) if expected is None else list(expected)
    levels: list[list[str] | None] = [None] * len(names)
    if _holds_only_numbers(container) and set(kinds) == {"number"}:
        if not sparse.issparse(container):
            check_size(*container.shape)
        numbers = _plain_numbers(container)
    else:
        frame = _frame_of(container).set_axis(names, axis=1)
        numbers = _read_frame(frame, kinds, levels, infer=expected is None)
    if sparse.issparse(numbers) and numbers.nnz > MAX_CELLS:
        raise ValueError(f"The table has {numbers.nnz:,} filled cells, and the limit is {MAX_CELLS:,}.")
    if sparse.issparse(numbers) and set(kinds) == {"number"}:
        # Estimators would make a dense array of a frame in which only some columns are sparse.
        container = numbers

    table = Table(container, numbers, labels, names, levels, kinds)
    low, high = extremes(table)
    if (huge := (high > _LARGEST) | (low < -_LARGEST)).any():
        raise ValueError(
            f"Column {names[huge.argmax()]!r} holds infinity, or a value past {_LARGEST:g}. "
            "Replace it with a number, or with a missing value."
        )
    return table


def extremes(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value, or NaN for an empty one. A sparse table stays sparse."""
    cells = table.cells
    if table.is_sparse:
        cells = cells.astype(float, copy=False)
        return cells.nanmin(axis=0).toarray(), cells.nanmax(axis=0).toarray()
    return np.fmin.reduce(cells).astype(float), np.fmax.reduce(cells).astype(float)


def _frame_of(container: Any) -> pd.DataFrame:
    if sparse.issparse(container):
        return pd.DataFrame.sparse.from_spmatrix(container)
    return pd.DataFrame(container, copy=False)


def _read_frame(frame: pd.DataFrame, kinds: list[Kind], levels: list[list[str] | None], infer: bool) -> Any:
    """The cells as numbers, which are sparse if most columns are. Fills in `levels`, and `kinds` if asked."""
    are_numbers = np.array(kinds) == "number"
    dtypes = frame.dtypes.tolist()
    stay_sparse = are_numbers & [is_sparse_dtype(dtype) for dtype in dtypes]
    if stay_sparse.mean() <= 0.5:
        stay_sparse[:] = False
    dense = np.flatnonzero(~stay_sparse)
    check_size(len(frame), len(dense))

    numbers = np.empty((len(frame), len(dense)))
    plain = (are_numbers & [is_number_dtype(dtype) for dtype in dtypes])[dense]
    numbers[:, plain] = frame.iloc[:, dense[plain]].to_numpy(float)
    for place in np.flatnonzero(~plain):
        index = dense[place]
        column = column_of(frame, index)
        if infer:
            numbers[:, place], kinds[index], levels[index] = read_column(column.infer_objects())
        elif kinds[index] == "text":
            numbers[:, place], levels[index] = level_codes(column)
        else:
            numbers[:, place] = read_as(column.infer_objects(), kinds[index])
    if not stay_sparse.any():
        return numbers
    parts = [sparse_matrix_of(frame.loc[:, stay_sparse]), sparse.csc_array(numbers)]
    order = np.argsort(np.concatenate([np.flatnonzero(stay_sparse), dense]))
    return sparse.hstack(parts, format="csc")[:, order]


def _holds_only_numbers(container: Any) -> bool:
    dtypes = set(container.dtypes) if isinstance(container, pd.DataFrame) else {container.dtype}
    return all(map(is_number_dtype, dtypes))


def _plain_numbers(container: Any) -> Any:
    if not isinstance(container, pd.DataFrame):
        return container
    return container.to_numpy() if len(set(container.dtypes)) == 1 else container.to_numpy(float)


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
