"""Where the table is in a sheet of cells that a person wrote: below which titles, under which names."""

import re
from collections import Counter
from dataclasses import dataclass, field

from fs_automl.data.cells import NO_NUMBER
from fs_automl.data.files.names import distinct, numbered, repeated

Rows = list[list[str]]

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,\s]*(e[-+]?\d+)?|[-+]?inf|true|false|\d{4}[-/]\d\d[-/]\d\d.*", re.I)
_JUDGED_COLUMNS = 100


@dataclass(frozen=True)
class Layout:
    """The first row of data, the columns' names, and what had to be assumed to find them."""

    start: int
    names: list[str]
    notes: list[str]
    repeated_names: list[str] = field(default_factory=list)
    has_row_names: bool = False
    """The header has no cell for the first column, which is how R saves the names of the rows."""


def usual_width(rows: Rows) -> tuple[int, int]:
    """The most common number of cells, and how many rows have it."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths.items(), key=lambda item: item[::-1])


def find_layout(rows: Rows, header: bool | None) -> Layout:
    """Find the table in its first rows, whose cells are stripped. With `header` None, look for a header."""
    if not any(map(any, rows)):
        raise ValueError("it is empty.")
    width = usual_width(rows)[0]
    filled = [sum(map(bool, row)) for row in rows]
    first = next(index for index, count in enumerate(filled) if count)
    fullest = max(count for row, count in zip(rows, filled, strict=True) if len(row) == width)
    top = next(i for i, row in enumerate(rows) if len(row) >= width - 1 and filled[i] > fullest / 2)
    below = [row for row in rows[top + 1 :] if len(row) == width and any(row)]
    if header is None:
        header = len(rows[top]) < width or _is_header(rows[top], below)
    if not header:
        # With no header to end the titles, a row with many gaps is data if it has a number.
        with_numbers = (
            i for i in range(top) if len(rows[i]) == width and any(map(_NUMBER.fullmatch, rows[i]))
        )
        top = next(with_numbers, top)
    notes = [f"The table starts on row {top + 1}, and what is above it was skipped."] if top > first else []
    if header:
        return _header_layout(rows[top], below, width, top + 1, notes)
    # A separator may end every row.
    used = width if any(row[-1] for row in rows[top:] if row) else width - 1
    note = f"There is no header, so the columns are named x0 to x{used - 1}."
    return Layout(top, distinct(numbered(used) + [""] * (width - used)), [*notes, note])


def _is_header(top: list[str], below: Rows) -> bool:
    """Names are words above numbers, or at least differ from the values beneath them."""
    numbering = [cell for cell in top if cell][:-1]
    if len(numbering) > 2 and numbering == [str(index) for index in range(len(numbering))]:
        return True  # This is how pandas names the columns of an array.
    words_above_numbers = 0
    numbers_recur = []
    texts_recur = []
    for index in {*range(len(top))[:_JUDGED_COLUMNS], *range(len(top))[-_JUDGED_COLUMNS:]}:
        cells = [row[index] for row in below if index < len(row) and row[index].lower() not in NO_NUMBER]
        if not cells or top[index].lower() in NO_NUMBER:
            continue
        if sum(map(bool, map(_NUMBER.fullmatch, cells))) < 0.8 * len(cells):
            if top[index] in cells or len(set(cells)) <= len(cells) / 4:
                texts_recur.append(top[index] in cells)
        elif _NUMBER.fullmatch(top[index]):
            numbers_recur.append(top[index] in cells)
        else:
            words_above_numbers += 1
    if words_above_numbers:
        recur = numbers_recur + texts_recur
        return words_above_numbers >= len(numbers_recur) or sum(recur) <= len(recur) / 2
    return not any(texts_recur) if texts_recur else not numbers_recur


def _header_layout(top: list[str], below: Rows, width: int, start: int, notes: list[str]) -> Layout:
    has_row_names = False
    if len(top) < width and not any(row[-1] for row in below):
        top = [*top, ""]  # A separator ends each row, but not the header.
    elif len(top) < width:
        top = ["", *top]
        has_row_names = True
    if len(top) < width or any(top[width:]):
        raise ValueError(f"the header has {len(top)} names, but the rows have {width} cells.")
    return Layout(start, distinct(top[:width]), notes, repeated(top), has_row_names)
