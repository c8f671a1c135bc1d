"""What one column holds (numbers, dates or text), and its cells as float64."""

import datetime
import re
import unicodedata
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

Kind = Literal["number", "date", "text"]

NO_TEXT = ("", "?")
"""Missing in any column. "NA" and "None" may be real levels: Namibia, no garage."""
NO_NUMBER = (
    *(*NO_TEXT, "na", "n/a", "nan", "<na>", "nat", "null", "none", "-", "."),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
LOCAL_DATE = re.compile(rf"(\d\d?[-/. ](\d\d?|{_MONTH})|{_MONTH} \d\d?,?)[-/. ](\d\d){{1,2}}( .*)?", re.I)
_DRESSED_NUMBER = r"[-+\u2212(<>~$€£¥\s]*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?([%$€£¥)]|\s\D{1,5})?"
_BOOLEANS = {"true": "1", "false": "0"}
_FULL_WIDTH = str.maketrans({chr(ord(sign) + 0xFEE0): sign for sign in "0123456789+-."})
"""NFKC would do too, but it also makes 102 of 10²."""
_ISO_DATE = r"\d{4}[-/]\d\d[-/]\d\d"
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC").as_unit("s")
_SECOND = np.timedelta64(1, "s")
_GLANCE = 100


def read_column(column: pd.Series) -> tuple[np.ndarray, Kind, list[str] | None]:
    """The values, the kind and, for text, the sorted levels that the values count in."""
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {column.name!r} holds complex numbers.")
    if not _is_categorical(column) and not starts_with_words(column):
        # A glance at the first cells rules out other text without parsing all of it.
        glance = column.dropna().iloc[:_GLANCE]
        kinds: list[Kind] = ["date"] if _holds_dates(column) else ["number", "date"]
        for kind in kinds:
            if not parse(glance, kind)[1].any():
                values, unread = parse(column, kind)
                if not unread.any():
                    return values, kind, None
    values, levels = level_codes(column)
    return values, "text", levels


def starts_with_words(column: pd.Series) -> bool:
    """A quick proof that a column is text, which matters when there are thousands."""
    cells = {cell.strip().lower() for cell in column.array[:_GLANCE].tolist() if isinstance(cell, str)}
    words = cells.difference(NO_NUMBER, _BOOLEANS)
    return len(words) > 1 and not any(re.search(r"\d|inf", word) for word in words)


def read_as(column: pd.Series, kind: Kind) -> np.ndarray:
    """A column that must hold numbers or dates, in whatever form they arrive."""
    values, unread = parse(column, kind)
    if unread.any():
        cell = str(column[unread].iloc[0])
        raise ValueError(f"Column {column.name!r} should hold {kind}s, but it has {cell[:50]!r}.")
    return values


def parse(column: pd.Series, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
    """The cells as numbers, or as seconds since 1970, and a mask of those that are not of that kind."""
    if kind == "date" and _holds_dates(column):
        values = _seconds(column.dt.to_timestamp() if column.dtype.kind == "O" else column)
    elif kind == "number" and column.dtype.kind in "biuf":
        values = column.to_numpy(float, na_value=np.nan)
    elif kind == "number" and column.dtype.kind == "m":
        values = (column / _SECOND).to_numpy(float, na_value=np.nan)
    else:
        codes, cells = _distinct(column)
        texts = pd.Series([_text(cell) for cell in cells], dtype=object)
        missing = texts.str.lower().isin(NO_NUMBER).to_numpy()
        read = _numbers(texts) if kind == "number" else _seconds(texts.where(texts.str.match(_ISO_DATE)))
        return np.append(read, np.nan)[codes], np.append(np.isnan(read) & ~missing, False)[codes]
    return values, np.zeros(len(values), bool)


def level_codes(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the sorted levels, and those levels."""
    codes, cells = _distinct(column)
    texts = [_text(cell) for cell in cells]
    levels = sorted(set(texts).difference(NO_TEXT))
    position = {level: index for index, level in enumerate(levels)}
    return np.array([*(position.get(text, np.nan) for text in texts), np.nan])[codes], levels


def misreading(column: pd.Series, levels: list[str]) -> str | None:
    """Say so if numbers or dates would be read as text, which makes unrelated levels of them."""
    if _is_categorical(column) or len(levels) <= 10:
        return None
    sample = levels[:: len(levels) // 1000 + 1]
    forms: list[tuple[Kind, str, str]] = [
        ("date", f"{LOCAL_DATE.pattern}|{_ISO_DATE}.*", "2024-01-31"),
        ("number", _DRESSED_NUMBER, "1234.5"),
    ]
    for kind, pattern, form in forms:
        if sum(not re.fullmatch(pattern, level, re.I) for level in sample) <= min(3, len(sample) // 8):
            cell = str(column[parse(column, kind)[1]].iloc[0])
            return (
                f"Column {column.name!r} looks like {kind}s, but holds {cell[:50]!r}. "
                f"Write its cells in the form {form} or leave them empty, or drop the column."
            )
    return None


def respelling(name: str, levels: list[str]) -> str | None:
    """Say so if two levels differ only in case, in width or by a full stop. They may still be distinct."""
    first: dict[str, str] = {}
    for level in levels:
        key = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
        if first.setdefault(key, level) != level:
            return f"Column {name!r} holds both {first[key]!r} and {level!r}, which count as different."
    return None


def _is_categorical(column: pd.Series) -> bool:
    """Arrow's dictionaries have the same scalar type as pandas' categories."""
    return column.dtype.type is pd.CategoricalDtype.type


def _holds_dates(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Codes (-1 where missing) and the distinct cells, so that each is parsed once."""
    try:
        codes, cells = pd.factorize(column)
    except (TypeError, NotImplementedError):  # Lists and dicts cannot be hashed.
        codes, cells = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    return codes, cells.tolist()


def _text(cell: Any) -> str:
    """One spelling for each value, since a gap in a column or a trip through JSON turns 3 into 3.0."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace").strip()
    if isinstance(cell, datetime.timedelta):
        return str(cell.total_seconds())
    if isinstance(cell, Real) and not isinstance(cell, (bool, int)) and float(cell).is_integer():
        return str(int(float(cell)))
    return str(cell)


def _numbers(texts: pd.Series) -> np.ndarray:
    texts = texts.map(lambda text: _BOOLEANS.get(text.lower(), text.translate(_FULL_WIDTH)))
    # to_numeric finds the numbers, but may round them differently from Python and JSON.
    return texts.where(pd.to_numeric(texts, errors="coerce").notna()).to_numpy(float)


def _seconds(column: pd.Series) -> np.ndarray:
    dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    return ((dates - _EPOCH) / _SECOND).to_numpy(float, na_value=np.nan)
