"""Columns that tell rows apart, and say nothing about new ones."""

import re

import numpy as np

from fs_automl.data.table import Table

MIN_ROWS = 20
"""With fewer rows, measurements fall into these patterns by chance."""
UNREPEATED_TEXT = "text that differs in most rows, like an identifier"
_SCREENED_ROWS = 200
_THINGS = "account|case|client|customer|invoice|order|participant|patient|record|row|sample|serial|subject"
_IDENTIFIER_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|index|unnamed 0|({_THINGS}) ?(code)? ?(id|no|nr|num|number)?"
)


def identifiers(table: Table, labels: np.ndarray) -> dict[str, str]:
    """Column names, each with the kind of identifier that it is. `labels` are integers from 0."""
    if len(table) < MIN_ROWS:
        return {}
    # Wide tables are screened on a sample, so that few columns need a look of their own.
    sample = table.take(np.unique(np.linspace(0, len(table) - 1, _SCREENED_ROWS).astype(int))).values
    found = {
        int(index): _identifier(table, int(index), labels)
        for index in np.flatnonzero(_may_identify(table, sample))
    }
    return {table.names[index]: reason for index, reason in found.items() if reason}


def _may_identify(table: Table, sample: np.ndarray) -> np.ndarray:
    kinds = np.array(table.kinds)
    whole = ~(sample != np.floor(sample)).any(axis=0, where=~np.isnan(sample)) & (kinds == "number")
    whole[whole] = (np.diff(np.sort(sample[:, whole], axis=0), axis=0) > 0).sum(axis=0) >= 9
    distinct = np.zeros_like(whole)
    distinct[whole] = (np.diff(np.sort(sample[:, whole], axis=0), axis=0) == 0).mean(axis=0) < 0.2
    for index in np.flatnonzero(whole & ~distinct):
        distinct[index] = named_as_identifier(table.names[index])
    return distinct | (kinds == "text")


def _identifier(table: Table, index: int, labels: np.ndarray) -> str | None:
    name = table.names[index]
    values = table.select([index]).values[:, 0]
    present = ~np.isnan(values)
    values = values[present]
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) < 10 or (distinct % 1).any():
        return None
    share = len(distinct) / len(values)
    text = table.kinds[index] == "text"
    if not text and _is_serial(values, distinct):
        return "a row number"
    named = named_as_identifier(name)
    if text and share > 0.5 and len(distinct) >= MIN_ROWS:
        return "an identifier" if named else UNREPEATED_TEXT
    if index == 0 and name in ("x0", "0") and share > 0.8 and _looks_issued(values, distinct[counts > 1]):
        return "an identifier"
    if named or (text and share >= 0.1 and len(distinct) >= MIN_ROWS):
        fixes_the_label = len(np.unique(codes * (labels.max() + 1) + labels[present])) == len(distinct)
        if fixes_the_label or (named and share >= 0.1):
            return "an identifier" if share > 0.8 else "an identifier with repeats"
    return None


def words_of(name: str) -> str:
    """A column's name as lower-case words with single spaces, however it joins them."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().lower()


def named_as_identifier(name: str) -> bool:
    """Whether a column's name is like `id`, `customerID` or `sample number`."""
    return bool(_IDENTIFIER_NAME.fullmatch(words_of(name)))


def _is_serial(values: np.ndarray, distinct: np.ndarray) -> bool:
    """Counted off, in any order and maybe with gaps: too closely packed to have so few repeats by chance."""
    neighbours = np.count_nonzero(np.diff(distinct) == 1)
    repeats = len(values) - len(distinct)
    if not repeats and neighbours == len(values) - 1:
        return len(values) >= MIN_ROWS
    # Among measurements, a value meets an equal one about half as often as it meets the next integer.
    return bool(neighbours >= 30 + 20 * repeats)


def _looks_issued(values: np.ndarray, repeated: np.ndarray) -> bool:
    """Long numbers that mostly ascend, as numbers or as text, or that repeat without being round."""
    if np.median(values) < 100_000 or values.min() < 0:
        return False
    ascents = max((column[1:] >= column[:-1]).mean() for column in (values, values.astype(str)))
    by_chance = len(values) ** 2 / max(np.ptp(np.percentile(values, [25, 75])), 1)
    return bool(ascents > 0.8 or np.count_nonzero(repeated % 5) > 5 + 2 * by_chance)
