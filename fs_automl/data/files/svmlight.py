"""The sparse text format of SVMlight and LIBSVM."""

import re
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from fs_automl.data.files.dialect import Dialect
from fs_automl.data.files.limits import check_shape
from fs_automl.data.files.matrices import matrix_frame
from fs_automl.data.files.source import Source
from fs_automl.data.files.text import check_text, first_lines, open_text

_ROW_START = re.compile(r"[-+.\deE]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+){1,100}(\s+\d+:|\s*#|\s*$)")
_QUERY = re.compile(r"\s*[^\s#]+\s+qid:(\S+)")
_WIDEST_WITH_EMPTY_COLUMNS = 100_000


def is_svmlight(path: Path, dialect: Dialect) -> bool:
    """Judge by the first row that has a cell, since these files have no suffix of their own."""
    lines = (line.strip() for line in first_lines(path, dialect.encoding))
    row = next((line for line in lines if re.match(r"[^\s#]+\s+[^\s#]", line)), "")
    return _ROW_START.match(row) is not None


def read_svmlight(path: Path, dialect: Dialect) -> Source:
    """Read sparse columns, then `qid` if the rows have one, then `label`."""
    check_text(path, dialect.encoding, marks=":")
    content = BytesIO()
    queries = []
    with open_text(path, dialect.encoding) as file:
        for line in file:
            content.write(line.encode())
            # scikit-learn can read these too, but it takes quadratic time.
            if query := _QUERY.match(line):
                queries.append(int(query[1]))
    content.seek(0)
    try:
        matrix, labels = load_svmlight_file(content, zero_based=dialect.zero_based is not False)
    except OverflowError:
        raise ValueError(f"it has a column index above {2**31 - 1:,}, which is the limit.") from None
    except ValueError as error:
        line_number = content.getvalue().count(b"\n", 0, content.tell() - 1) + 1
        raise ValueError(
            f"line {line_number} is not of the form 'label index:value ...' ({error})."
        ) from None
    if len(queries) not in (0, len(labels)):
        raise ValueError(
            f"{len(queries):,} of its {len(labels):,} rows have a qid. Give one to all, or none."
        )

    notes = []
    if matrix.shape[1] > _WIDEST_WITH_EMPTY_COLUMNS:
        indices, positions = np.unique(matrix.indices, return_inverse=True)
        notes.append(
            f"Of {matrix.shape[1]:,} columns, the {len(indices):,} that have a filled cell were read."
        )
    else:
        # A file that never uses index 0 probably counts from 1.
        first = int(dialect.zero_based is None and matrix.indices.all())
        indices = np.arange(first, matrix.shape[1])
        positions = matrix.indices - first
    shape = (len(labels), len(indices))
    check_shape(*shape, matrix.nnz)
    prefix = "f" if dialect.zero_based is None else "x"
    names = [f"{prefix}{index}" for index in indices.tolist()]
    features = matrix_frame(sparse.csr_array((matrix.data, positions, matrix.indptr), shape), names)

    others: dict[str, object] = {}
    if queries:
        others["qid"] = queries
        notes.append("The column 'qid' holds each row's query. Give it as groups to keep a query together.")
    whole = np.isfinite(labels).all() and not (labels % 1).any()
    others["label"] = labels.astype(np.int64) if whole else labels
    return Source(
        pd.concat([features, pd.DataFrame(others)], axis=1),
        "label",
        notes,
        omits_zero_columns=dialect.zero_based is None,
    )


def with_columns_of_zeros(source: Source, names: list[str]) -> Source:
    """Add those of the named columns that an svmlight file omits because no row fills them."""
    absent = [name for name in names if re.fullmatch(r"f\d+", name) and name not in source.frame]
    if not (absent and source.omits_zero_columns):
        return source
    zeros = matrix_frame(sparse.csr_array((len(source.frame), len(absent))), absent)
    return replace(source, frame=pd.concat([source.frame, zeros], axis=1))
