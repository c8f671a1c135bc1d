"""A table into a file, with every value intact and no text that a spreadsheet would run."""

import datetime
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from fs_automl.data.files.sheets import OPENERS
from fs_automl.tracking.exports import as_cell

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767


def check_destination(path: Path, source: str) -> None:
    """Find out before the search that its result could not be written, or would replace its input."""
    if _format(path) not in (*_SEPARATORS, ".parquet", ".xlsx"):
        raise ValueError(f"Cannot write {path}: end its name in .csv, .tsv, .csv.gz, .parquet or .xlsx.")
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"Cannot write {path}: it must be a file in a folder that exists.")
    origin = Path(source).expanduser()
    if path.exists() and origin.exists() and path.samefile(origin):
        raise ValueError(f"Cannot write {path}: it is the input, and its other columns would be lost.")
    TemporaryDirectory(dir=path.parent).cleanup()


def write_table(frame: pd.DataFrame, path: Path) -> list[str]:
    """Write in the format that the suffix names, whole or not at all. Returns notes for the user."""
    notes = []
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        if _format(path) == ".parquet":
            mixed = [name for name in frame if pd.api.types.infer_dtype(frame[name]).startswith("mixed")]
            frame.astype(dict.fromkeys(mixed, "string")).to_parquet(draft, index=False)
        elif _format(path) == ".xlsx":
            _write_workbook(frame, draft)
        else:
            notes = _write_delimited(frame, draft)
        draft.replace(path)
    return notes


def _format(path: Path) -> str:
    inner = path.with_suffix("").suffix.lower()
    return inner if path.suffix.lower() in OPENERS and inner in _SEPARATORS else path.suffix.lower()


def _write_delimited(frame: pd.DataFrame, path: Path) -> list[str]:
    safe = frame.copy()
    names = [as_cell(name) for name in frame]
    changed = sum(name != written for name, written in zip(frame, names, strict=True))
    for name in (name for name, dtype in frame.dtypes.items() if dtype.kind in "OU"):
        cells = frame[name].astype(object)
        safe[name] = pd.Series([as_cell(cell) for cell in cells], cells.index, object)
        changed += sum(isinstance(a, str) and a != b for a, b in zip(cells, safe[name], strict=True))
    safe.to_csv(path, sep=_SEPARATORS[_format(path)], header=names, index=False, lineterminator="\r\n")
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
