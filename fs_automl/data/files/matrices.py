"""From a matrix, sparse or dense, to a frame of the same kind."""

from typing import Any

import pandas as pd
from scipy import sparse

from fs_automl.data.files.limits import check_shape


def matrix_frame(matrix: Any, names: list[str]) -> pd.DataFrame:
    """Name the columns. Those of a sparse matrix stay sparse, with zero as the cell that is not stored."""
    if not sparse.issparse(matrix):
        return pd.DataFrame(matrix, columns=names, copy=False)
    check_shape(matrix.shape[0], matrix.shape[1], matrix.nnz)
    return pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)
