"""Excel and OpenDocument workbooks."""

import datetime
import re
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import pandas as pd
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineWorkbook, SheetTypeEnum

from fs_automl.checks import check_choice
from fs_automl.data.files import limits
from fs_automl.data.files.dialect import Dialect
from fs_automl.data.files.layout import find_layout
from fs_automl.data.files.source import Source
from fs_automl.data.files.tidying import decimal_mark

_JUDGED_ROWS = 500
_JUDGED_TEXTS = 100_000
_CELL_REFERENCE = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_REMEDY = "Clear any cell far from the table, or save the sheet as CSV."


def read_workbook(path: Path, dialect: Dialect) -> Source:
    """Read a sheet's cells, each with its own type. `tidy` does the rest."""
    _check_size(path)
    with CalamineWorkbook.from_path(path) as book:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        check_choice("sheet", dialect.sheet, (None, *names))
        wanted = [dialect.sheet] if dialect.sheet else names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        last_row, last_column = sheet.end or (0, 0)
        limits.check_limit((last_row + 1) * (last_column + 1), limits.MAX_SHEET_CELLS, "cells", _REMEDY)
        rows = [[_value(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]

    layout = find_layout([[str(cell).strip() for cell in row] for row in rows[:_JUDGED_ROWS]], dialect.header)
    rows = [row for row in rows[layout.start :] if row.count("") < len(row)]
    cells = pd.DataFrame(rows, columns=layout.names, dtype=object)
    cells = cells.mask(cells == "")
    # A cell that is a number has no spelling, so only text can prove the decimal mark.
    texts = [cell.strip() for row in rows for cell in row if isinstance(cell, str) and cell[-1:].isdigit()]
    notes = [f"Of {len(names)} sheets, the largest was read: {sheet.name!r}."] if len(wanted) > 1 else []
    return Source(
        cells.infer_objects(),
        notes=notes + layout.notes,
        repeated_names=layout.repeated_names,
        typed_by="cell",
        decimal=dialect.decimal or decimal_mark(texts[:_JUDGED_TEXTS]),
        reread=lambda index, columns: cells.loc[index, columns],
    )


def _value(cell: Any) -> Any:
    """A workbook has no integers, and calamine gives a date for a time at midnight."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return datetime.datetime.combine(cell, datetime.time()) if type(cell) is datetime.date else cell


def _check_size(path: Path) -> None:
    """calamine allocates the rectangle around a sheet's cells, and ends the process if it cannot."""
    if not is_zipfile(path):
        return  # An .xls sheet has at most 65,536 x 256 cells.
    with ZipFile(path) as archive:
        parts = archive.infolist()
        limits.check_limit(sum(part.file_size for part in parts), limits.MAX_WORKBOOK_BYTES, "bytes", _REMEDY)
        for part in parts:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                with archive.open(part) as file:
                    _check_extent(file)


def _check_extent(file: IO[bytes]) -> None:
    height = 0
    width = 0
    overlap = b""
    while block := file.read(2**20):
        if references := _CELL_REFERENCE.findall(overlap + block):
            letters, numbers = map(set, zip(*references, strict=True))
            height = max(height, *map(int, numbers))
            width = max(width, *(column_index_from_string(column.decode()) for column in letters))
            what = f"cells up to row {height:,} and column {width:,}"
            limits.check_limit(height * width, limits.MAX_SHEET_CELLS, what, _REMEDY)
        overlap = block[-200:]
