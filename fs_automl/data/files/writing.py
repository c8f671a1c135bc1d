"""A table into a file, with every value intact and no text that a spreadsheet would run."""

import datetime
import math
import re
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from pandas.api.types import infer_dtype

from fs_automl.data.files.limits import check_shape
from fs_automl.data.files.source import Source
from fs_automl.data.files.text import uncompressed
from fs_automl.data.files.tidying import MISSING, with_columns
from fs_automl.data.spreadsheets import as_cell

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767
_CODE = r"[-+]?0\d+|\+\d{5,}|\d+E\d+"
"""Text that only looks like a number: 007, a telephone number with its plus sign, or a well such as 1E5."""


def check_destination(path: Path, inputs: list[str]) -> None:
    """Find out before the search that its result could not be written, or would replace an input."""
    if _format(path) not in (*_SEPARATORS, ".parquet", ".xlsx"):
        raise ValueError(f"Cannot write {path}: end its name in .csv, .tsv, .csv.gz, .parquet or .xlsx.")
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"Cannot write {path}: it must be a file in a folder that exists.")
    origins = [Path(name).expanduser() for name in inputs]
    if path.exists() and any(origin.exists() and path.samefile(origin) for origin in origins):
        raise ValueError(f"Cannot write {path}: it is the input, and its other columns would be lost.")
    TemporaryDirectory(dir=path.parent).cleanup()


def write_columns(source: Source, names: Collection[str], path: Path) -> list[str]:
    """Write some columns of a table and of its sample sheet, with their cells as they were read.

    Returns notes for the user.
    """
    parts = []
    remaining = set(names)
    for table in filter(None, (source, source.sample_sheet)):
        if own := [name for name in table.frame.columns.tolist() if name in remaining]:
            parts.append(_cells_to_write(table, own, _format(path)).reset_index(drop=True))
            remaining.difference_update(own)
    # Between commas, a number with a decimal comma would be read back as text.
    semicolons = source.typed_by is None and source.decimal == "," and _format(path) == ".csv"
    return write_table(pd.concat(parts, axis=1), path, ";" if semicolons else None)


def write_table(frame: pd.DataFrame, path: Path, separator: str | None = None) -> list[str]:
    """Write in the format that the suffix names, whole or not at all. Returns notes for the user."""
    notes = []
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        if _format(path) == ".parquet":
            mixed = [name for name in frame if infer_dtype(frame[name]) in ("mixed", "mixed-integer")]
            frame.astype(dict.fromkeys(mixed, "string")).to_parquet(draft, index=False)
        elif _format(path) == ".xlsx":
            _write_workbook(frame, draft)
        else:
            notes = _write_delimited(frame, draft, separator or _SEPARATORS[_format(path)])
        draft.replace(path)
    return notes


def _format(path: Path) -> str:
    inner = uncompressed(path).suffix.lower()
    return inner if inner in _SEPARATORS else path.suffix.lower()


def _cells_to_write(table: Source, names: list[str], suffix: str) -> pd.DataFrame:
    """The file's own cells, or their values where the destination has types and nothing is lost."""
    try:
        check_shape(len(table.frame), len(names))
    except ValueError as error:
        raise ValueError(f"Cannot write the selected columns with their zeros: {error}") from None
    cells = table.cells(names)
    if table.typed_by == "column":
        return with_columns(cells, {name: _dense(cells[name]) for name in names if _is_sparse(cells[name])})
    if suffix in _SEPARATORS or (suffix == ".xlsx" and table.typed_by == "cell"):
        dates = [name for name in names if infer_dtype(cells[name]) == "datetime"]
        return with_columns(cells, cells[dates].infer_objects())
    return pd.DataFrame({name: _typed(table, table.frame[name], cells[name]) for name in names})


def _is_sparse(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.SparseDtype)


def _dense(column: pd.Series) -> pd.Series:
    return column.sparse.to_dense().convert_dtypes()


def _typed(table: Source, values: pd.Series, cells: pd.Series) -> pd.Series:
    """A column's values, unless they would lose something that its cells have."""
    texts = pd.Series([cell.strip() for cell in cells.unique() if isinstance(cell, str)], dtype="str")
    if values.dtype.kind == "O" or (table.typed_by == "cell" and not texts.isin(MISSING).all()):
        return cells
    if texts.str.fullmatch(_CODE).any() or any(map(_loses_digits, texts[texts.str.len() > 15])):
        return cells
    # A gap makes floats of integers.
    return (
        values
        if texts.str.contains(r"\d[.,eE]").any() or values.dtype.kind != "f"
        else values.convert_dtypes()
    )


def _loses_digits(text: str) -> bool:
    """Whether a number has more digits than a float, or an integer more than a spreadsheet, keeps."""
    if not re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d{1,3})?", text):
        return False
    exact = Decimal(text.replace(",", "."))
    n_digits = len(exact.as_tuple().digits)
    rounded = Decimal(f"{float(exact):.{n_digits - 1}e}")
    return text.lstrip("+-").isdecimal() or exact not in (rounded, Decimal(repr(float(exact))))


def _write_delimited(frame: pd.DataFrame, path: Path, separator: str) -> list[str]:
    names = [as_cell(name) for name in frame]
    changed = sum(name != written for name, written in zip(frame, names, strict=True))
    safe = {}
    for name in (name for name, dtype in frame.dtypes.items() if dtype.kind in "OU"):
        cells = frame[name].tolist()
        written = [as_cell(cell) for cell in cells]
        changed += sum(isinstance(a, str) and a != b for a, b in zip(cells, written, strict=True))
        safe[name] = pd.Series(written, frame.index, object)
    with_columns(frame, safe).to_csv(path, sep=separator, header=names, index=False, lineterminator="\r\n")
    note = f"{changed} cell(s) that a spreadsheet would run now start with an apostrophe; .xlsx needs none."
    return [note] if changed else []


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) >= _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS:
        raise ValueError(f"A sheet cannot hold {frame.shape[0]:,} x {frame.shape[1]:,} cells: use .parquet.")
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]
    for text in (cell for row in rows for cell in row if isinstance(cell, str)):
        if len(text) > _EXCEL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(f"A sheet cannot hold the text {text[:50]!r}: use .parquet or .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([_cell(sheet, value) for value in row])
    book.save(path)


def _cell(sheet: Any, value: Any) -> Any:
    """Types are set by hand, since openpyxl takes "=..." for a formula and rounds floats to 16 digits."""
    if isinstance(value, datetime.date):
        if getattr(value, "tzinfo", None) is None and value.year >= 1900:
            return value
    elif value is None or (isinstance(value, int) and abs(value) < 10**15):
        return value
    cell = WriteOnlyCell(sheet, str(value))
    cell.data_type = "n" if isinstance(value, float) and math.isfinite(value) else "s"
    return cell
