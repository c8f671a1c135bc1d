"""The containers in which users hold a table: a frame, an array or a sparse matrix."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


def as_container(X: Any) -> tuple[Any, list[Hashable]]:
    """X as a pandas frame, an array or a CSR array, and its columns' labels. An array's are x0, x1, ..."""
    if not has_labels(X):
        X = sparse.csr_array(X) if sparse.issparse(X) else _as_array(X)
        if X.ndim != 2:
            raise ValueError(
                f"X must be a table with rows of equal length, but it has {X.ndim} dimension(s). "
                "Reshape your data with X.reshape(-1, 1) if it is a single column."
            )
        return X, [f"x{index}" for index in range(X.shape[1])]
    if not isinstance(X, pd.DataFrame):
        X = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
    return sparse.csr_array(X.sparse.to_coo()) if _is_sparse_frame(X) else X, X.columns.tolist()


def has_labels(X: Any) -> bool:
    """Whether X is a frame, a dict of columns, or a list of rows that are dicts, as JSON gives them."""
    if sparse.issparse(X):  # one of its formats is a dict
        return False
    if isinstance(X, list):
        return bool(X) and isinstance(X[0], dict)
    return isinstance(X, dict) or hasattr(X, "columns") or bool(getattr(getattr(X, "dtype", 0), "names", 0))


def part_of(container: Any, rows: np.ndarray | None, columns: np.ndarray | None) -> Any:
    """The rows and columns at these positions. None stands for all of them."""
    if isinstance(container, pd.DataFrame):
        container = container if columns is None else container.iloc[:, columns]
        return container if rows is None else container.iloc[rows]
    if rows is not None and columns is not None and not sparse.issparse(container):
        return container[np.ix_(rows, columns)]
    container = container if rows is None else container[rows]
    return container if columns is None else container[:, columns]


def column_of(container: Any, position: int) -> pd.Series:
    if isinstance(container, pd.DataFrame):
        return container.iloc[:, position]
    column = container[:, [position]]
    return pd.Series((column.toarray() if sparse.issparse(column) else column).ravel())


def _is_sparse_frame(frame: pd.DataFrame) -> bool:
    return frame.shape[1] > 0 and all(
        isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in frame.dtypes
    )


def _as_array(X: Any) -> np.ndarray:
    if np.ma.isMaskedArray(X):
        return np.ma.filled(X.astype(object if X.dtype.kind in "OSUc" else float), np.nan)
    return np.array(X, object) if isinstance(X, (list, tuple)) else np.asarray(X)
