"""Delimited text and spreadsheets."""

import bz2
import csv
import gzip
import lzma
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd

from fs_automl.checks import check_choice
from fs_automl.data.files.layout import Rows, find_layout, usual_width
from fs_automl.data.files.source import Source
from fs_automl.data.files.tidying import MISSING, decimal_mark, tidy, with_columns

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SEPARATORS = ("\t", ";", "|", ",")
"""The comma is last, because it also parts the numbers of a file with decimal commas evenly."""
_JUDGED_ROWS = 500
_JUDGED_CHARACTERS = 2**20
_CODE = r"[-+]?(0\d+|\d{16,})"
"""Digits that a number would not keep: leading zeros, or more than a spreadsheet holds."""


@dataclass(frozen=True)
class Dialect:
    """How a file is written. What is None is told from the file."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None

    def __post_init__(self) -> None:
        check_choice("header", self.header, (None, True, False))
        check_choice("decimal", self.decimal, (None, ".", ","))
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(f"separator must be one character, not {self.separator!r}.")

    def open(self, path: Path) -> IO[str]:
        return OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=self.encoding, newline="")


def read_delimited(path: Path, dialect: Dialect) -> Source:
    with dialect.open(path) as file:
        lines = file.readlines(_JUDGED_CHARACTERS)[:_JUDGED_ROWS]
        lines += [file.readline() for _ in range(20 - len(lines))]
    separator = dialect.separator or _separator(lines)
    rows = list(_rows(lines, separator))
    layout = find_layout(rows, dialect.header)
    decimal = dialect.decimal or decimal_mark(rows[layout.start :])
    if separator == "," == decimal and not dialect.decimal:
        decimal = None  # "1,2" between commas is as likely a list

    position = {name: index for index, name in enumerate(layout.names)}

    @contextmanager
    def below_header() -> Iterator[IO[str]]:
        with dialect.open(path) as file:
            # Skipping by the reader that counted the rows leaves no room for disagreement.
            for _ in zip(range(layout.start), _rows(file, separator), strict=False):
                pass
            yield file

    def read(names: list[str], **options: Any) -> pd.DataFrame:
        with below_header() as file:
            return pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                names=names,
                header=None,
                usecols=[position[name] for name in names],
                skipinitialspace=True,
                keep_default_na=False,
                low_memory=False,
                **options,
            )

    with below_header() as file:
        _check_widths(file, separator, layout.start, len(layout.names))
    frame = read(layout.names, na_values=MISSING, decimal=decimal or ".")
    frame = tidy(frame.copy(), decimal)  # the copy joins the columns, which pandas reads as a block each
    return Source(
        frame,
        notes=layout.notes,
        reread=lambda names: _restored(
            frame[names], read(sorted(names, key=position.__getitem__), dtype=object)
        ),
    )


def read_workbook(path: Path, dialect: Dialect) -> Source:
    with pd.ExcelFile(path, engine="calamine") as book:
        names = book.sheet_names
        check_choice("sheet", dialect.sheet, (None, *names))
        wanted = [dialect.sheet] if dialect.sheet else names
        sheets = pd.read_excel(book, wanted, header=None, dtype=object, keep_default_na=False)
    sheet, cells = max(sheets.items(), key=lambda item: item[1].size)
    rows = [[str(cell).strip() for cell in row] for row in cells.iloc[:_JUDGED_ROWS].fillna("").to_numpy()]
    layout = find_layout(rows, dialect.header)
    cells = cells.iloc[layout.start :].set_axis(layout.names, axis=1)
    frame = tidy(cells, dialect.decimal)
    notes = layout.notes
    if len(sheets) > 1:
        notes = [f"Of {len(names)} sheets, the largest was read: {sheet!r}.", *notes]
    return Source(frame, notes=notes, reread=lambda names: _restored(frame[names], cells))


def _rows(lines: Iterable[str], separator: str, *, strip: bool = True) -> Iterator[list[str]]:
    lines = map(str.strip, lines) if separator == " " else lines
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ([cell.strip() for cell in row] for row in rows) if strip else rows


def _separator(lines: list[str]) -> str:
    """The one that parts the most rows into the same number of cells."""
    counts = {}
    for separator in _SEPARATORS:
        if any(separator in line for line in lines) and any(map(any, rows := _sample(lines, separator))):
            width, count = usual_width(rows)
            counts[separator] = count * (width > 1)
    return max(counts, key=counts.__getitem__) if any(counts.values()) else " "


def _sample(lines: list[str], separator: str) -> Rows:
    try:
        return list(_rows(lines, separator, strip=False))
    except csv.Error:  # with the wrong separator, a wide row is one cell that passes the limit on size
        return []


def _check_widths(lines: Iterator[str], separator: str, start: int, width: int) -> None:
    """pandas would pad a short row, so that a lost cell shifts the others unnoticed."""
    for number, line in enumerate(lines, start + 1):
        if separator != " " and '"' not in line and line.count(separator) == width - 1:
            continue  # counting is several times as fast as parsing
        row = next(_rows(chain([line], lines), separator, strip=False))  # a quoted cell may span lines
        if len(row) != width and "".join(row[width:] or row).strip():
            shown = ", ".join(row[:6])[:80]
            raise ValueError(f"row {number} has {len(row)} cell(s), and the others {width}: {shown!r}.")


def _restored(frame: pd.DataFrame, written: pd.DataFrame) -> pd.DataFrame:
    restored = {}
    for name in frame:
        cells = written.loc[frame.index, name]
        if frame[name].dtype.kind == "O" or cells.astype(str).str.strip().str.fullmatch(_CODE).any():
            restored[name] = cells.mask(cells == "")
        elif frame[name].dtype.kind == "f" and not cells.astype(str).str.contains(r"\d[.,eE]").any():
            restored[name] = frame[name].convert_dtypes()  # a gap made floats of its integers
    return with_columns(frame, restored)
