"""From what a reader returns to a table with a typed row for each sample."""

from dataclasses import replace

import pandas as pd

from fs_automl.data.files.limits import check_shape
from fs_automl.data.files.matrices import matrix_frame
from fs_automl.data.files.matrix_market import NamedMatrix
from fs_automl.data.files.names import distinct, listed, numbered, repeated
from fs_automl.data.files.sample_sheet import SampleSheet
from fs_automl.data.files.source import Source
from fs_automl.data.files.tidying import tidy, with_columns, without_padding
from fs_automl.data.files.transposing import transposed


def samples_in_rows(
    table: Source | NamedMatrix, sheet: SampleSheet | None = None, transpose: bool | None = None
) -> Source:
    """Turn the table if `transpose` says so or, with None, if the sheet's samples name its columns."""
    if isinstance(table, NamedMatrix):
        return _from_matrix(table, sheet, transpose)
    if not any(table.frame.iloc[:, position].notna().any() for position in range(table.frame.shape[1])):
        raise ValueError("it has no rows of data.")
    if sheet is None or not sheet.has_names:
        return transposed(table) if transpose else _with_distinct_row_names(_typed(table))

    header = table.frame.columns.tolist()
    if transpose:
        return transposed(table, sheet.samples_among(header))
    first = header[:1] if table.typed_by == "column" else without_padding(table.frame).columns[:1]
    texts = table.texts(
        list(dict.fromkeys([*first, *(name for name in sheet.columns if name in table.frame)]))
    )
    name_column = max(texts, key=lambda column: sheet.agreement(texts[column]))
    if transpose is None and _columns_are_samples(texts[name_column], header, sheet):
        return transposed(table, sheet.samples_among(header))
    names = pd.Series(texts[name_column], table.frame.index)
    table = _typed(table)
    frame = with_columns(table.frame, {name_column: names[table.frame.index]})
    return replace(table, frame=frame, name_column=name_column)


def _typed(table: Source) -> Source:
    return table if table.typed_by == "column" else replace(table, frame=tidy(table.frame, table.decimal))


def _with_distinct_row_names(table: Source) -> Source:
    """A first column without a header names the rows, unless it repeats: then it is data, often the class."""
    if table.typed_by == "column":
        return table
    if table.name_column not in table.frame:
        return replace(table, name_column=None)
    note = "The header has one name fewer than the rows have cells, so the first column "
    if table.frame[table.name_column].is_unique:
        return replace(table, notes=[*table.notes, f"{note}names the rows."])
    return replace(table, name_column=None, notes=[*table.notes, f"{note}is called {table.name_column!r}."])


def _columns_are_samples(row_names: list[str], column_names: list[str], sheet: SampleSheet) -> bool:
    in_rows = sheet.agreement(row_names)
    in_columns = sheet.agreement(column_names)
    if not (in_rows or in_columns):
        raise ValueError(
            f"no name in the sample sheet is among its rows ({listed(row_names[:5])}, ...) or its columns "
            f"({listed(column_names[:5])}, ...). {sheet.first_row()}"
        )
    if in_rows == in_columns:
        raise ValueError("both its rows and its columns could be the sheet's samples. Give transpose.")
    return in_columns > in_rows


def _from_matrix(matrix: NamedMatrix, sheet: SampleSheet | None, transpose: bool | None) -> Source:
    if transpose is None:
        transpose = matrix.samples_in_columns
    if transpose is None and sheet and sheet.has_names and (matrix.row_names or matrix.column_names):
        transpose = _columns_are_samples(matrix.row_names or [], matrix.column_names or [], sheet)
    if transpose is None and sheet:
        transpose = matrix.values.shape[0] != len(sheet) == matrix.values.shape[1]
    values = matrix.values.T if transpose else matrix.values
    check_shape(values.shape[0], values.shape[1], values.size)
    samples = matrix.column_names if transpose else matrix.row_names
    features = (matrix.row_names if transpose else matrix.column_names) or numbered(values.shape[1])

    *names, name_column = distinct([*features, "sample"])
    frame = matrix_frame(values, names)
    if samples is None:
        return Source(frame, repeated_names=repeated(features))
    frame = pd.concat([pd.DataFrame({name_column: samples}), frame], axis=1)
    return Source(frame, name_column=name_column, repeated_names=repeated(features))
