"""Formats that carry their own types, and data sets that go by a name."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn import datasets

from fs_automl.data.files.sheets import Dialect
from fs_automl.data.files.source import LABEL_NAMES, Source
from fs_automl.data.table import as_frame

BUNDLED = {
    "breast_cancer": datasets.load_breast_cancer,
    "diabetes": datasets.load_diabetes,
    "digits": datasets.load_digits,
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
}
_SVMLIGHT_ROW = re.compile(r"[-+.\deE]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+)+\s*(#|$)")
_ARFF_TYPE = re.compile(r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(integer|date)\b.*$""", re.I | re.M)


def read_bundled(name: str) -> Source:
    return Source(BUNDLED[name](as_frame=True).frame, "target")


def read_openml(data_id: int) -> Source:
    fetched = datasets.fetch_openml(data_id=data_id, as_frame="auto")
    labels = fetched.target_names
    frame = fetched.frame
    if frame is None:
        frame = as_frame(fetched.data).set_axis(fetched.feature_names, axis=1)
        frame = frame.join(pd.DataFrame(fetched.target, columns=labels)) if labels else frame
    return Source(frame, labels[0] if len(labels) == 1 else None)


def read_parquet(path: Path, dialect: Dialect) -> Source:
    def read(**options: Any) -> pd.DataFrame:
        frame = pd.read_parquet(path, **options)
        return as_frame(frame.reset_index() if any(frame.index.names) else frame)

    # NumPy's types would round a long integer in a column with gaps.
    return Source(read(), reread=lambda names: read(dtype_backend="numpy_nullable")[names])


def read_arff(path: Path, dialect: Dialect) -> Source:
    with dialect.open(path) as file:
        text = "\n".join(line.rstrip("\r\n") for line in file)
    # Weka takes "integer" for any number, where this reader would cut off the fraction. It knows no dates.
    text = _ARFF_TYPE.sub(lambda match: match[1] + ("string" if match[2].lower() == "date" else "real"), text)
    content = arff.loads(text)
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    types = {
        name: pd.CategoricalDtype(list(dict.fromkeys(filter(None, kind))))
        if isinstance(kind, list)
        else float
        for name, kind in content["attributes"]
        if kind != "STRING"
    }
    return Source(frame.astype(types))


def read_matlab(path: Path, dialect: Dialect) -> Source:
    """One matrix gives the columns x0, x1, ..., and each vector of the same length one under its own name."""
    with path.open("rb") as file:
        if io.matlab.matfile_version(file)[0] > 1:
            raise ValueError("it is in MATLAB's format 7.3. Save it again with save(..., '-v7').")
        content = io.loadmat(file, squeeze_me=True, spmatrix=False)
    arrays = {name: value for name, value in content.items() if getattr(value, "ndim", 0)}
    matrices = [name for name, value in arrays.items() if value.ndim == 2]
    if len(matrices) != 1:
        raise ValueError(f"it should hold one matrix and a vector of labels, but it holds {list(arrays)}.")
    matrix = arrays.pop(matrices[0])
    vectors = {name: _dense(value) for name, value in arrays.items() if value.ndim == 1}
    labels = [name for name in vectors if name.lower() in LABEL_NAMES]
    if labels and len(vectors[labels[0]]) != matrix.shape[0]:
        matrix = matrix.T
    frame = as_frame(matrix)
    frame = frame.join(pd.DataFrame({n: v for n, v in vectors.items() if len(v) == len(frame)}))
    return Source(frame, labels[0] if len(labels) == 1 and labels[0] in frame else None)


def is_svmlight(path: Path, dialect: Dialect) -> bool:
    """These files have no suffix of their own."""
    with dialect.open(path) as file:
        lines = [line.strip() for line in file.readlines(10_000)]
    rows = [line for line in lines if len(line.split()) > 1 and not line.startswith("#")]
    return bool(rows) and _SVMLIGHT_ROW.match(rows[0]) is not None


def read_svmlight(path: Path, dialect: Dialect) -> Source:
    with dialect.open(path) as file:
        X, y = datasets.load_svmlight_file(BytesIO("\n".join(file.read().splitlines()).encode()))
    whole = np.isfinite(y).all() and not (y % 1).any()
    return Source(as_frame(X).assign(label=y.astype(np.int64) if whole else y), "label")


def _dense(vector: Any) -> np.ndarray:
    return vector.toarray() if sparse.issparse(vector) else vector
