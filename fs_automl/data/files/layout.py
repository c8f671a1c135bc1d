"""Where the table is in a sheet of cells that a person wrote: below which titles, under which names."""

import re
from collections import Counter
from dataclasses import dataclass

from fs_automl.data.cells import NO_NUMBER

Rows = list[list[str]]

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,\s]*(e[-+]?\d+)?|[-+]?inf|true|false|\d{4}[-/]\d\d[-/]\d\d.*", re.I)
_JUDGED_COLUMNS = 100


@dataclass(frozen=True)
class Layout:
    start: int
    """The first row of data."""
    names: list[str]
    notes: list[str]


def usual_width(rows: Rows) -> tuple[int, int]:
    """The most common number of cells, and how many rows have it."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths.items(), key=lambda item: item[::-1])


def find_layout(rows: Rows, header: bool | None) -> Layout:
    """Judge by the first rows, whose cells are stripped. `header` None decides by what they hold."""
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
        numbered = (i for i in range(top) if len(rows[i]) == width and any(map(_NUMBER.fullmatch, rows[i])))
        top = next(numbered, top)
    notes = [f"The table starts on row {top + 1}, and what is above it was skipped."] if top > first else []
    if header:
        return Layout(top + 1, _names(rows[top], below, width), notes)
    used = width - (not any(row[-1] for row in rows[top:] if row))  # a separator may end every row
    note = f"There is no header, so the columns are named x0 to x{used - 1}."
    names = [f"x{index}" if index < used else f"Unnamed: {index}" for index in range(width)]
    return Layout(top, names, [*notes, note])


def _is_header(top: list[str], below: Rows) -> bool:
    """Names are words above numbers, or at least differ from the values beneath them."""
    numbering = [cell for cell in top if cell][:-1]
    if len(numbering) > 2 and numbering == [str(index) for index in range(len(numbering))]:
        return True  # as pandas names the columns of an array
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


def _names(top: list[str], below: Rows, width: int) -> list[str]:
    """Blank and repeated names are made distinct as pandas does it, so that a model reads its frames too."""
    if len(top) < width and not any(row[-1] for row in below):
        top = [*top, ""]
    elif len(top) < width and len({row[0] for row in below}) == len(below):
        top = ["", *top]  # R writes no name above its row names
    if len(top) < width or any(top[width:]):
        raise ValueError(f"the header has {len(top)} names, but the rows have {width} cells.")
    names = []
    seen = Counter[str]()
    for index, name in enumerate(top[:width]):
        names.append(f"{name}.{seen[name]}" if name and seen[name] else name or f"Unnamed: {index}")
        seen[name] += 1
    return names
