"""MATLAB files that hold one matrix, with vectors for its labels and names."""

import zlib
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from fs_automl.data.files import limits
from fs_automl.data.files.dialect import Dialect
from fs_automl.data.files.matrices import matrix_frame
from fs_automl.data.files.names import distinct, numbered, repeated
from fs_automl.data.files.source import LABEL_NAMES, Source

_HEADER_BYTES = 128
_TAG_BYTES = 8
_COMPRESSED = 15
_BYTES_PER_FILLED_CELL = 12


def read_matlab(path: Path, dialect: Dialect) -> Source:
    """Read the matrix as columns, and each vector with a value for every row as one more.

    A vector with a text for every column names the columns. Without one they are x0, x1, ...
    """
    with path.open("rb") as file:
        _check_size(file)
        file.seek(0)
        content = io.loadmat(file, squeeze_me=True, spmatrix=False)
    arrays = {name: value for name, value in content.items() if getattr(value, "ndim", 0)}
    vectors = {
        name: _vector(value) for name, value in arrays.items() if max(value.shape) == prod(value.shape)
    }
    matrices = [value for name, value in arrays.items() if value.ndim == 2 and name not in vectors]
    if len(matrices) != 1:
        raise ValueError(f"it should hold one matrix and a vector of labels, but it holds {list(arrays)}.")

    matrix = matrices[0]
    labels = [name for name in vectors if name.lower() in LABEL_NAMES]
    if labels and len(vectors[labels[0]]) != matrix.shape[0]:
        matrix = matrix.T
    n_rows, n_columns = matrix.shape
    limits.check_shape(n_rows, n_columns, matrix.size)

    columns = {name: vector for name, vector in vectors.items() if len(vector) == n_rows}
    texts = (vector for name, vector in vectors.items() if name not in columns and vector.dtype.kind == "U")
    names = next((text.tolist() for text in texts if len(text) == n_columns), None) or numbered(n_columns)
    frame = pd.concat([matrix_frame(matrix, distinct(names)), pd.DataFrame(columns)], axis=1)
    label = labels[0] if len(labels) == 1 and labels[0] in columns else None
    return Source(frame, label, repeated_names=repeated(names))


def _vector(value: Any) -> np.ndarray:
    if sparse.issparse(value):
        limits.check_shape(max(value.shape), 1)
        value = value.toarray()
    vector = value.ravel()
    holds_text = len(vector) > 0 and all(isinstance(cell, str) for cell in vector)
    return np.char.strip(vector.astype(str)) if holds_text else vector


def _check_size(file: IO[bytes]) -> None:
    version = io.matlab.matfile_version(file)[0]
    if version > 1:
        raise ValueError("it is in MATLAB's format 7.3. Save it again with save(..., '-v7').")
    variables = io.whosmat(file)
    limits.check_shape(0, 0, sum(prod(shape) for _, shape, kind in variables if kind != "sparse"))
    if version == 1:
        sizes = {name: _expanded_bytes(part.getvalue()) for name, part in io.matlab.varmats_from_mat(file)}
        limits.check_limit(sum(sizes.values()), limits.MAX_BYTES, "bytes")
        sparse_bytes = sum(sizes[name] for name, _, kind in variables if kind == "sparse")
        limits.check_shape(0, 0, sparse_bytes // _BYTES_PER_FILLED_CELL)


def _expanded_bytes(content: bytes) -> int:
    """The size of a file's only variable. A tag gives the type and the size, and SciPy reports neither."""
    order: Any = "little" if content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else "big"
    tag = content[_HEADER_BYTES : _HEADER_BYTES + _TAG_BYTES]
    if int.from_bytes(tag[:4], order) == _COMPRESSED:
        tag = zlib.decompressobj().decompress(memoryview(content)[_HEADER_BYTES + _TAG_BYTES :], _TAG_BYTES)
    return int.from_bytes(tag[4:], order)
