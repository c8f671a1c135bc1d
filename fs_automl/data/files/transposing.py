"""Tables with features in rows and samples in columns, as expression matrices come."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from fs_automl.data.cells import NO_NUMBER
from fs_automl.data.files.limits import check_shape
from fs_automl.data.files.names import UNNAMED, distinct, listed, numbered, repeated
from fs_automl.data.files.source import Source
from fs_automl.data.files.tidying import refuse_summary, tidy, with_columns, with_integers, without_padding

_ANNOTATION = re.compile(
    r"chr|chrom(osome)?|start|end|strand|length|width|position|description|symbol"
    r"|(gene|probe|entrez|ensembl|transcript)[ _.]?(gene[ _.]?)?(id|name|symbol|length|(bio)?type)",
    re.I,
)
_DATE_FOR_A_GENE = re.compile(r"\d\d?-(Mar|Sep|Oct|Dec|Feb|Nov|Apr)|\d{4}-\d\d-\d\d 00:00:00")
_JUDGED_ROWS = 200


def transposed(table: Source, sample_names: Collection[str] = ()) -> Source:
    """Turn a table so that its samples are rows, and type each feature.

    The first column names the features. Columns that describe them, such as a gene's symbol or length, are
    left out, unless they are among the `sample_names`.
    """
    if table.label or any(isinstance(dtype, pd.SparseDtype) for dtype in table.frame.dtypes):
        raise ValueError("its format says which side the samples are on, so it cannot be transposed.")
    if table.repeated_names:
        raise ValueError(f"each of these sample names is on several columns: {listed(table.repeated_names)}.")
    frame = without_padding(table.frame)
    check_shape(*frame.shape[::-1])
    name_column, annotations = _describing_columns(frame, sample_names)
    samples = frame.columns.difference([name_column, *annotations], sort=False)
    notes = list(table.notes)
    if annotations:
        notes.append(f"Left out the column(s) that describe the features: {listed(annotations)}.")

    written = numbered(len(frame))
    if name_column is not None:
        refuse_summary(frame[name_column], frame)
        written = table.texts([name_column], frame.index)[name_column]
    if 0 < len(dates := list(filter(_DATE_FOR_A_GENE.fullmatch, written))) < len(written) / 2:
        notes.append(f"A spreadsheet seems to have turned these names into dates: {listed(dates)}.")
    *names, sample_column = distinct([*written, "sample"])
    turned = tidy(_turned(frame[samples], names, table.decimal), table.decimal)
    if any(name.startswith(UNNAMED) and dtype.kind == "O" for name, dtype in turned.dtypes.items()):
        raise ValueError("a row with no name holds text. If it has units or a second header, remove it.")
    turned = pd.concat([pd.DataFrame({sample_column: samples[turned.index]}, turned.index), turned], axis=1)
    row_of = pd.Series(frame.index, names)

    def reread(index: pd.Index, wanted: list[str]) -> pd.DataFrame:
        features = [name for name in wanted if name != sample_column]
        cells = table.cells(samples[index].tolist(), pd.Index(row_of[features])).to_numpy(object)
        columns = [turned.loc[index, [sample_column]], pd.DataFrame(cells.T, index, features, object)]
        return pd.concat(columns, axis=1)[wanted]

    return Source(
        turned,
        notes=notes,
        name_column=sample_column,
        repeated_names=repeated(written),
        typed_by=table.typed_by and "cell",
        decimal=table.decimal,
        reread=reread,
    )


def _describing_columns(frame: pd.DataFrame, sample_names: Collection[str]) -> tuple[str | None, list[str]]:
    """The column that names the features, if there is one, and the others that hold no sample."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind in "OM"]
    words = {name for name in texts if _holds_words(frame[name])}
    if len(words) > max(3, frame.shape[1] / 2):
        words = set()  # The measurements are words themselves, as genotypes are.
    first, *others = frame.columns
    annotations = [
        name for name in others if name not in sample_names and (name in words or _ANNOTATION.fullmatch(name))
    ]
    column = frame[first]
    if column.dtype.kind == "i" and annotations[:1] == others[:1] and (column.diff()[1:] == 1).all():
        return (annotations[0], [first, *annotations[1:]]) if annotations else (first, [])
    holds_a_sample = first in sample_names or (column.dtype.kind == "f" and (column.dropna() % 1).any())
    if not holds_a_sample:
        return first, annotations
    name_column = next((name for name in annotations if name in words), None)
    return name_column, [name for name in annotations if name != name_column]


def _holds_words(column: pd.Series) -> bool:
    cells = [text for cell in column.dropna()[:_JUDGED_ROWS] if (text := str(cell).lower()) not in NO_NUMBER]
    return sum(re.search(r"[^\W\de]", cell) is not None for cell in cells) > len(cells) / 2


def _turned(frame: pd.DataFrame, names: list[str], decimal: str | None) -> pd.DataFrame:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        return with_integers(pd.DataFrame(frame.to_numpy().T, columns=names))
    # One row of text, such as the labels, makes text of every column. Most rows are still plain numbers,
    # and converting those here is far faster than typing them one by one.
    numbers = np.zeros(frame.shape)
    texts = {}
    for position, row in enumerate(frame.to_numpy(object, na_value=np.nan)):
        try:
            numbers[position] = [_with_point(cell) for cell in row] if decimal == "," else row
        except (ValueError, TypeError):
            texts[names[position]] = pd.Series(row)
    return with_columns(with_integers(pd.DataFrame(numbers.T, columns=names)), texts)


def _with_point(cell: object) -> object:
    """Swap the marks, so that 1,5 is a plain number and 1.500 is not."""
    return cell.translate(str.maketrans(",.", ".,")) if isinstance(cell, str) else cell
