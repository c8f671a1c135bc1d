"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from fs_automl.data.files.dialect import Dialect
from fs_automl.data.files.layout import Layout, Rows, find_layout, usual_width
from fs_automl.data.files.limits import check_shape
from fs_automl.data.files.source import Source
from fs_automl.data.files.text import check_text, first_lines, open_text
from fs_automl.data.files.tidying import MISSING, decimal_mark

_SEPARATORS = ("\t", ";", "|", ",")
"""The comma is last, because it also parts the numbers of a file with decimal commas evenly."""
_QUOTED_THEN_SPACE = re.compile(r'"[^"]*" +[^\s,;|]')
_ESCAPED_QUOTE = re.compile(r'\\"[^"\t\n]')
_COLUMNS_FOR_DECIMAL_MARK = 200


def read_delimited(path: Path, dialect: Dialect) -> Source:
    """Read the cells as pandas types them. `tidy` does the rest."""
    lines = first_lines(path, dialect.encoding)
    syntax = _Syntax.of(lines, dialect.separator)
    rows = _sample_rows(lines, syntax)
    layout = find_layout(rows, dialect.header)
    check_shape(0, len(layout.names))
    marks = " \t" if syntax.separator == " " else syntax.separator
    check_text(path, dialect.encoding, marks, len(layout.names))

    cells = (cell for row in rows[layout.start :] for cell in row[:_COLUMNS_FOR_DECIMAL_MARK])
    decimal = dialect.decimal or decimal_mark(cells)
    if syntax.separator == "," == decimal and not dialect.decimal:
        decimal = None  # Between commas, "1,2" is as likely a list.

    def read(wanted: Collection[int] | None = None, **options: Any) -> pd.DataFrame:
        with open_text(path, dialect.encoding, newline="") as file:
            checked = _checked_rows(file, syntax, layout)
            if wanted is not None:
                checked = (row for position, row in enumerate(checked) if position in wanted)
            return pd.read_csv(
                _Stream(checked),
                sep=syntax.separator,
                names=layout.names,
                header=None,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                low_memory=False,
                **options,
            )

    def reread(index: pd.Index, names: list[str]) -> pd.DataFrame:
        wanted = index.unique().sort_values()
        texts = read(set(wanted.tolist()), usecols=names, dtype=object, na_values=[""])
        return texts.set_axis(wanted).loc[index, names]

    # The copy joins the columns, which pandas reads as a block each.
    frame = read(na_values=MISSING, decimal=decimal or ".").copy()
    return Source(
        frame,
        notes=layout.notes,
        name_column=layout.names[0] if layout.has_row_names else None,
        repeated_names=layout.repeated_names,
        typed_by=None,
        decimal=decimal,
        reread=reread,
    )


@dataclass(frozen=True)
class _Syntax:
    """How lines part into cells. A space as the separator stands for any run of blanks."""

    separator: str
    escapes_quotes: bool = False

    @classmethod
    def of(cls, lines: list[str], separator: str | None) -> "_Syntax":
        # Parsing a line of millions of cells would take many times its size in memory.
        for mark in separator or _SEPARATORS:
            check_shape(0, 0 if mark == " " else max((line.count(mark) for line in lines), default=0))
        separator = separator or _likely_separator(lines)
        # R's write.table quotes its header, and puts a backslash before a quote within a cell.
        like_r = separator in " \t" and "".join(lines[:1]).startswith('"')
        return cls(separator, like_r and any(map(_ESCAPED_QUOTE.search, lines)))

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.separator == " ":
            lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
        if self.escapes_quotes:
            lines = (line.replace('\\"', '""') for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)


def _likely_separator(lines: list[str]) -> str:
    """The one that parts the most rows into the same number of cells."""
    if lines and all(_QUOTED_THEN_SPACE.match(line) for line in lines[:3] if line.strip()):
        return " "
    counts = {}
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        try:
            rows = list(_Syntax(separator).rows(lines))
        except csv.Error:
            continue  # With the wrong separator, a wide row is one cell that passes the limit on size.
        if any(map(any, rows)):
            width, count = usual_width(rows)
            counts[separator] = count if width > 1 else 0
    return max(counts, key=counts.__getitem__) if any(counts.values()) else " "


def _sample_rows(lines: list[str], syntax: _Syntax) -> Rows:
    """The first rows with their cells stripped, and without empty cells if those only align the columns."""
    rows = []
    for row in syntax.rows(lines):
        check_shape(0, len(row))
        rows.append([cell.strip() for cell in row])
    if syntax.separator != "\t" or not any(map(any, rows)):
        return rows
    filled = [[cell for cell in row if cell] for row in rows]
    return filled if usual_width(filled)[1] > usual_width(rows)[1] else rows


def _checked_rows(lines: Iterator[str], syntax: _Syntax, layout: Layout) -> Iterator[str]:
    """The rows of data as plain delimited text.

    pandas would pad a short row, so that a lost cell shifted the others unnoticed.
    """
    # Skipping by the reader that counted the rows leaves no room for disagreement.
    for _ in islice(syntax.rows(lines), layout.start):
        pass
    separator = syntax.separator
    width = len(layout.names)
    for number, line in enumerate(lines, layout.start + 1):
        # Counting is several times as fast as parsing.
        if separator != " " and line.count(separator) == width - 1 and _has_plain_quotes(line, separator):
            yield line if line.endswith("\n") else line.rstrip("\r") + "\n"
            continue
        if '"' not in line and separator == " " and len(row := line.split()) == width:
            yield " ".join(row) + "\n"
            continue
        row = next(syntax.rows(chain([line], lines)))  # A quoted cell may span lines.
        if not any(map(str.strip, row)):
            continue
        if len(row) != width:
            row = _fitted(row, width, number, separator)
        text = separator.join(row)
        if '"' in text or "\n" in text or "\r" in text or text.count(separator) >= width or not all(row):
            text = '"' + f'"{separator}"'.join(cell.replace('"', '""') for cell in row) + '"'
        yield text + "\n"


def _has_plain_quotes(line: str, separator: str) -> bool:
    """Whether the line's quotes, if any, hide no separator, line end or escape."""
    if '"' not in line:
        return True
    parts = line.split('"')
    return len(parts) % 2 == 1 and "\\" not in line and separator not in "".join(parts[1::2])


def _fitted(row: list[str], width: int, number: int, separator: str) -> list[str]:
    """A row of another width, if it only has spare separators at its end or runs of tabs that align it."""
    if len(row) > width and not any(map(str.strip, row[width:])):
        return row[:width]
    if separator == "\t" and len(filled := [cell for cell in row if cell.strip()]) == width:
        return filled
    shown = ", ".join(row[:6])[:80]
    hint = " If blanks align the columns, give a space as the separator." if separator == "\t" else ""
    raise ValueError(f"row {number} has {len(row)} cell(s), and the others {width}: {shown!r}.{hint}")


class _Stream(io.TextIOBase):
    """Rows as a file that pandas can read. Its parser takes a piece of any length."""

    def __init__(self, rows: Iterator[str]) -> None:
        self._rows = rows

    def read(self, size: int | None = -1) -> str:
        return "".join(islice(self._rows, 256))
