"""Cells as people and spreadsheets write them, into columns of numbers, dates and text."""

import re
from functools import lru_cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from fs_automl.data.cells import LOCAL_DATE, NO_NUMBER, NO_TEXT, parse, starts_with_words
from fs_automl.data.files.layout import Rows

MISSING = [*NO_TEXT, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_MAY_BE_A_VALUE = re.compile(rf"(?![^\W\d]).*\d|\W*(inf|nan|true|false)|{LOCAL_DATE.pattern}", re.I | re.S)
"""The start of a number, a boolean or a date. After a first letter, as in "A1", digits are harmless."""
_THOUSANDS = {".": r"[,'\s]", ",": r"[.'\s]"}


def decimal_mark(rows: Rows) -> str | None:
    """The mark that some number proves, if only one does. "1,234" proves nothing."""
    cells = {cell for row in rows for cell in row[:200]}
    proven = []
    for mark in ".,":
        number = re.compile(rf"[-+]?(\d*|\d{{1,3}}({_THOUSANDS[mark]}\d{{3}})+)[{mark}]\d+([eE][-+]?\d+)?")
        either = re.compile(rf"[-+]?[1-9]\d?\d?[{mark}]\d{{3}}")
        if any(number.fullmatch(cell) and not either.fullmatch(cell) for cell in cells):
            proven.append(mark)
    return proven[0] if len(proven) == 1 else None


def tidy(frame: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """Drop empty rows and nameless empty columns, type the rest, and refuse rows that are not data."""
    texts = {name: frame[name] for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    loose = [name for name, column in texts.items() if not holds_only_words(column)]
    frame = with_columns(frame, {name: _stripped(texts[name]) for name in loose})
    present = ~frame.isna().to_numpy()
    padding = frame.columns.str.startswith("Unnamed: ") & ~present.any(axis=0)
    frame = frame.loc[present.any(axis=1), ~padding]
    typed = {}
    strays = []
    if len(frame) < len(present):  # the empty rows made floats of integers
        typed = {name: _narrowed(column) for name, column in frame.select_dtypes(float).items()}
    for name in frame.columns.intersection(loose):
        typed[name], unread = _typed(frame[name], decimal)
        if 0 < unread.sum() <= max(1, typed[name].count() / 10):
            strays.append(unread)
        _refuse_summary(typed[name], frame)
    frame = with_columns(frame, typed)
    n_numeric = len(strays) + sum(dtype.kind in "iuf" for dtype in frame.dtypes)
    if len(strays) > 1 and (odd := np.sum(strays, axis=0) > max(1, n_numeric / 2)).any():
        raise ValueError(
            f"the row {_quoted(frame.iloc[odd.argmax()])} has text where the others have numbers. "
            "If it holds units or a second header, remove it."
        )
    return frame


def holds_only_words(column: pd.Series) -> bool:
    """A quick proof that a column is tidy text, which matters when there are thousands."""
    if not isinstance(column.dtype, pd.StringDtype):
        return False
    cells = {cell for cell in column.array.unique().tolist() if isinstance(cell, str)}
    return len(cells) > 1 and all(map(_is_word, cells))


@lru_cache(1024)
def _is_word(cell: str) -> bool:
    special = cell.lower() in NO_NUMBER or _SUMMARY.fullmatch(cell) or _MAY_BE_A_VALUE.match(cell)
    return not special and cell == normalize("NFC", cell.strip())


def with_columns(frame: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    """Replace columns in one step: one by one takes quadratic time on a wide table."""
    if not columns:
        return frame
    return pd.concat([frame.drop(columns=list(columns)), pd.DataFrame(columns)], axis=1)[frame.columns]


def _stripped(column: pd.Series) -> pd.Series:
    distinct = (cell for cell in column.unique() if isinstance(cell, str))
    if loose := {cell: neat for cell in distinct if (neat := normalize("NFC", cell.strip())) != cell}:
        column = column.map(lambda cell: loose.get(cell, cell))
    return column.mask(column.isin(MISSING))


def _typed(column: pd.Series, decimal: str | None) -> tuple[pd.Series, np.ndarray]:
    """The column in its best type, and the cells that kept it from being numbers."""
    column = column.infer_objects()
    if column.dtype.kind != "O" or pd.api.types.infer_dtype(column) == "boolean" or starts_with_words(column):
        return column, np.zeros(len(column), bool)
    values, unread = parse(column if decimal is None else _with_decimal_points(column, decimal), "number")
    if unread.any() or np.isnan(values).all():
        return _dates(column), unread
    return _narrowed(pd.Series(values, column.index)), unread


def _narrowed(numbers: pd.Series) -> pd.Series:
    whole = (numbers.abs() < 2**53).all() and not (numbers % 1).any()
    return numbers.astype(np.int64) if whole else numbers


def _with_decimal_points(column: pd.Series, decimal: str) -> pd.Series:
    number = re.compile(
        rf"[-+]?(\d*|[1-9]\d?\d?({_THOUSANDS[decimal]}\d{{3}})+)([{decimal}]\d+)?([eE][-+]?\d+)?"
    )
    plain = {
        cell: re.sub(_THOUSANDS[decimal], "", cell).replace(decimal, ".")
        for cell in column.dropna().unique()
        if isinstance(cell, str) and number.fullmatch(cell)
    }
    return column.map(lambda cell: plain.get(cell, cell)) if plain else column


def _dates(column: pd.Series) -> pd.Series:
    """Read 31/01/2024 and 01/31/2024 where only one order fits. Otherwise the column stays text."""
    cells = column.dropna()
    if cells.empty or not all(isinstance(cell, str) and LOCAL_DATE.fullmatch(cell) for cell in cells):
        return column
    texts = column.str.replace(r"^(\w+)\W+(\w+)\W+", r"\1/\2/", regex=True)
    orders = ("%d/%m", "%m/%d", "%d/%b", "%b/%d", "%d/%B", "%B/%d")
    fitting = [
        dates
        for order in orders
        for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
        if (dates := pd.to_datetime(texts, format=f"{order}/%Y{time}", errors="coerce")).count() == len(cells)
    ]
    return fitting[0] if fitting and all(fitting[0].equals(other) for other in fitting) else column


def _refuse_summary(column: pd.Series, frame: pd.DataFrame) -> None:
    """A last row is a total if it says so in its first cell, and no other row says the same."""
    if len(column) > 1 and _SUMMARY.fullmatch(str(last := column.iloc[-1])) and (column == last).sum() == 1:
        row = frame.iloc[-1]
        if row.first_valid_index() == column.name:
            raise ValueError(f"the last row, {_quoted(row)}, sums up the others. Remove it.")


def _quoted(row: pd.Series) -> str:
    return repr(", ".join(map(str, row.dropna().iloc[:6]))[:80])
