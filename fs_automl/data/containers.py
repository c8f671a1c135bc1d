"""The containers in which users hold a table: a frame, an array or a sparse matrix."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

MAX_COLUMNS = 5_000_000
"""Each column has a name, even in a sparse matrix where it is empty."""


def as_container(X: Any) -> tuple[Any, list[Hashable]]:
    """X as a pandas frame, an array or a CSC array, and its columns' labels. An array's are x0, x1, ..."""
    if has_labels(X):
        frame = as_pandas(X)
        all_sparse = frame.shape[1] > 0 and all(map(is_sparse_dtype, set(frame.dtypes)))
        return sparse_matrix_of(frame) if all_sparse else frame, frame.columns.tolist()
    X = X if sparse.issparse(X) else _as_array(X)
    if X.ndim != 2:
        raise ValueError(
            f"X must be a table with rows of equal length, but it has {X.ndim} dimension(s). "
            "Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    if X.shape[1] > MAX_COLUMNS:
        raise ValueError(f"X has {X.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}.")
    return _as_csc(X) if sparse.issparse(X) else X, [f"x{index}" for index in range(X.shape[1])]


def has_labels(X: Any) -> bool:
    """Whether X is a frame, a dict of columns, or a list of rows that are dicts, as JSON gives them."""
    if sparse.issparse(X):
        return False  # One of its formats is a dict.
    if isinstance(X, list):
        return bool(X) and isinstance(X[0], dict)
    return isinstance(X, dict) or hasattr(X, "columns") or bool(getattr(getattr(X, "dtype", 0), "names", 0))


def as_pandas(X: Any) -> pd.DataFrame:
    """A table that `has_labels` as a pandas frame."""
    if isinstance(X, pd.DataFrame):
        return X
    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


def part_of(container: Any, rows: np.ndarray | None, columns: np.ndarray | None) -> Any:
    """The rows and columns at these positions. None stands for all of them."""
    if isinstance(container, np.ndarray) and rows is not None and columns is not None:
        return container[np.ix_(rows, columns)]
    # Columns come first, because a frame and a CSC array give them without touching the other cells.
    if isinstance(container, pd.DataFrame):
        container = container if columns is None else container.iloc[:, columns]
        return container if rows is None else container.iloc[rows]
    container = container if columns is None else container[:, columns]
    return container if rows is None else container[rows]


def column_of(container: Any, position: int) -> pd.Series:
    """One column, dense."""
    if isinstance(container, pd.DataFrame):
        column = container.iloc[:, position]
        return column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column
    cells = container[:, [position]]
    return pd.Series((cells.toarray() if sparse.issparse(cells) else cells).ravel())


def is_number_dtype(dtype: Any) -> bool:
    """Whether a column holds NumPy's own numbers or booleans."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def is_sparse_dtype(dtype: Any) -> bool:
    """Whether a column holds numbers and stores only those that are not zero."""
    return isinstance(dtype, pd.SparseDtype) and dtype.subtype.kind in "biuf" and dtype.fill_value == 0


def sparse_matrix_of(frame: pd.DataFrame) -> sparse.csc_array:
    """The matrix of a frame whose columns are all sparse."""
    return sparse.csc_array(frame.sparse.to_coo())


def _as_csc(matrix: Any) -> sparse.csc_array:
    matrix = sparse.csc_array(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()  # The user's matrix must not change.
        matrix.sum_duplicates()
    return matrix


def _as_array(X: Any) -> np.ndarray:
    if np.ma.isMaskedArray(X):
        return np.ma.filled(X.astype(object if X.dtype.kind in "OSUc" else float), np.nan)
    return np.array(X, object) if isinstance(X, (list, tuple)) else np.asarray(X)
