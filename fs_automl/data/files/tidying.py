"""Cells as people and spreadsheets write them, into columns of numbers, dates and text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from fs_automl.data.cells import LOCAL_DATE, NO_NUMBER, NO_TEXT, parse, starts_with_words
from fs_automl.data.files.names import UNNAMED

MISSING = [*NO_TEXT, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_MAY_BE_A_VALUE = re.compile(rf"(?![^\W\d]).*\d|\W*(inf|nan|true|false)|{LOCAL_DATE.pattern}", re.I | re.S)
"""The start of a number, a boolean or a date. After a first letter, as in "A1", digits are harmless."""
_THOUSANDS = {".": r"[,'\s]", ",": r"[.'\s]"}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that some number proves, if only one does. "1,234" proves nothing."""
    cells = set(cells)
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
    untidy = [name for name, column in texts.items() if not holds_only_words(column)]
    n_rows = len(frame)
    frame = without_padding(with_columns(frame, {name: _stripped(texts[name]) for name in untidy}))
    if len(frame) < n_rows:
        frame = with_integers(frame)

    typed = {}
    stray_texts = []
    for name in frame.columns.intersection(untidy):
        typed[name], unread = _typed(frame[name], decimal)
        if 0 < unread.sum() <= max(1, typed[name].count() / 10):
            stray_texts.append(unread)
        refuse_summary(typed[name], frame)
    frame = with_columns(frame, typed)

    n_numeric = len(stray_texts) + sum(dtype.kind in "iuf" for dtype in frame.dtypes)
    if len(stray_texts) > 1 and (is_text := np.sum(stray_texts, axis=0) > max(1, n_numeric / 2)).any():
        raise ValueError(
            f"the row {_quoted(frame.iloc[is_text.argmax()])} has text where the others have numbers. If it "
            "holds units or a second header, remove it. If features are in rows, give transpose."
        )
    return frame


def without_padding(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the empty rows, and the empty columns that have no name."""
    present = ~frame.isna().to_numpy()
    padding = frame.columns.str.startswith(UNNAMED) & ~present.any(axis=0)
    return frame.loc[present.any(axis=1), ~padding]


def with_integers(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn the columns of whole floats into integers."""
    floats = frame.select_dtypes(float)
    return with_columns(frame, floats.loc[:, _are_whole(floats.to_numpy())].astype(np.int64))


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


def with_columns(frame: pd.DataFrame, columns: dict[str, pd.Series] | pd.DataFrame) -> pd.DataFrame:
    """Replace columns in one step: one by one takes quadratic time on a wide table."""
    if not list(columns):
        return frame
    return pd.concat([frame.drop(columns=list(columns)), pd.DataFrame(columns)], axis=1)[frame.columns]


def _stripped(column: pd.Series) -> pd.Series:
    distinct = (cell for cell in column.unique() if isinstance(cell, str))
    if changed := {cell: neat for cell in distinct if (neat := normalize("NFC", cell.strip())) != cell}:
        column = column.map(lambda cell: changed.get(cell, cell))
    return column.mask(column.isin(MISSING))


def _typed(column: pd.Series, decimal: str | None) -> tuple[pd.Series, np.ndarray]:
    """The column in its best type, and the cells that kept it from being numbers."""
    column = column.infer_objects()
    if column.dtype.kind != "O" or pd.api.types.infer_dtype(column) == "boolean" or starts_with_words(column):
        return column, np.zeros(len(column), bool)
    values, unread = parse(column if decimal is None else _with_decimal_points(column, decimal), "number")
    if unread.any() or np.isnan(values).all():
        return _dates(column), unread
    return pd.Series(values, column.index, np.int64 if _are_whole(values) else float), unread


def _are_whole(values: np.ndarray) -> np.ndarray:
    return ((np.abs(values) < 2**53) & (values == np.round(values))).all(axis=0)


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


def refuse_summary(column: pd.Series, frame: pd.DataFrame) -> None:
    """Refuse a last row that calls itself a total in its first cell, if no other row says the same."""
    if len(column) > 1 and _SUMMARY.fullmatch(str(last := column.iloc[-1])) and (column == last).sum() == 1:
        row = frame.iloc[-1]
        if row.first_valid_index() == column.name:
            raise ValueError(f"the last row, {_quoted(row)}, sums up the others. Remove it.")


def _quoted(row: pd.Series) -> str:
    return repr(", ".join(map(str, row.dropna().iloc[:6]))[:80])
