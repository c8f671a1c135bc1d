"""Parquet files, and folders of them."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute, dataset

from fs_automl.data.files import limits
from fs_automl.data.files.dialect import Dialect
from fs_automl.data.files.names import distinct
from fs_automl.data.files.source import Source

_ROW_NAMES = "row name"
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def read_parquet(path: Path, dialect: Dialect) -> Source:
    """Read a table with the types that it was saved with. A named index becomes a column."""
    _check_size(path)

    def read(**options: Any) -> pd.DataFrame:
        frame = pd.read_parquet(path, **options)
        # An index of text, as an expression matrix has, names the rows even if it has no name itself.
        if not any(frame.index.names) and pd.api.types.is_string_dtype(frame.index):
            frame = frame.rename_axis(_ROW_NAMES)
        frame = frame.reset_index(drop=not any(frame.index.names))
        return frame.set_axis(distinct([str(name) for name in frame.columns.tolist()]), axis=1)

    def reread(rows: pd.Index, names: list[str]) -> pd.DataFrame:
        # NumPy's types would round a long integer in a column with gaps.
        return read(dtype_backend="numpy_nullable").loc[rows, names]

    frame = read()
    return Source(frame, name_column=_ROW_NAMES if _ROW_NAMES in frame else None, reread=reread)


def _check_size(path: Path) -> None:
    table = dataset.dataset(path, format="parquet")
    limits.check_shape(table.count_rows(), len(table.schema))
    groups = (group for part in table.get_fragments() for group in part.row_groups)
    limits.check_limit(sum(group.total_byte_size for group in groups), limits.MAX_BYTES, "bytes")

    # Parquet stores a repeated text once, so the sizes above do not tell what it expands to.
    if texts := [field.name for field in table.schema if field.type in _TEXT_TYPES]:
        encoded = dataset.dataset(path, format=dataset.ParquetFileFormat(dictionary_columns=texts))
        length = 0
        for batch in encoded.to_batches(columns=texts, use_threads=False):
            for column in batch.columns:
                lengths = compute.binary_length(column.dictionary).take(column.indices)
                length += compute.sum(lengths, min_count=0).as_py()
            limits.check_limit(length, limits.MAX_BYTES, "bytes of text")
