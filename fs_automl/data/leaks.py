"""Columns that score well without being any use on new rows: identifiers, and copies of the label."""

import re

import numpy as np
import pandas as pd

from fs_automl.data.cells import parse
from fs_automl.data.table import Table

MIN_ROWS = 20
"""With fewer rows, measurements fall into these patterns by chance."""
UNREPEATED_TEXT = "text that differs in most rows, like an identifier"
_SCREENED_ROWS = 200
_THINGS = "account|case|client|customer|invoice|order|participant|patient|record|row|sample|serial|subject"
_IDENTIFIER_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|index|unnamed 0|({_THINGS}) ?(code)? ?(id|no|nr|num|number)?"
)


def leaks(table: Table, y: pd.Series) -> dict[str, str]:
    """Column names, each with the reason to leave it out."""
    if len(table) < MIN_ROWS:
        return {}
    labels = _label_ranks(y)
    rows = np.unique(np.linspace(0, len(table) - 1, _SCREENED_ROWS).astype(int))
    sample = table.values[rows]
    reasons = {}
    # Wide tables are screened on a sample, so that few columns need a look of their own.
    for index in np.flatnonzero(_may_identify(table, sample)):
        if reason := _identifier(table, int(index), labels):
            reasons[table.names[index]] = reason
    for index in np.flatnonzero(_may_copy(sample, labels[rows], _is_continuous(labels))):
        if _copies(table.values[:, index], labels):
            reasons[table.names[index]] = "a copy of the label"
    return reasons


def _label_ranks(y: pd.Series) -> np.ndarray:
    values = parse(y, "number")[0]
    return pd.factorize(y.astype(str) if np.isnan(values).any() else values, sort=True)[0]


def _is_continuous(labels: np.ndarray) -> bool:
    return labels.max() >= len(labels) / 2


def _may_copy(sample: np.ndarray, labels: np.ndarray, continuous: bool) -> np.ndarray:
    order = np.argsort(labels)
    steps = np.diff(sample[order], axis=0)
    varies_within_a_label = (abs(steps[np.diff(labels[order]) == 0]) > 0).any(axis=0)
    return ~varies_within_a_label & ~(continuous & (steps > 0).any(axis=0) & (steps < 0).any(axis=0))


def _copies(values: np.ndarray, labels: np.ndarray) -> bool:
    """One value for each label and one label for each value, where a gap may be a value or just a gap."""
    present = ~np.isnan(values)
    codes = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
    if present.mean() > 0.5 and not present.all() and _one_to_one(codes[present], labels[present]):
        return True
    return _one_to_one(codes, labels)


def _one_to_one(codes: np.ndarray, labels: np.ndarray) -> bool:
    pairs = np.unique(labels * (codes.max() + 1) + codes)
    if not 1 < len(pairs) == len(np.unique(codes)) == len(np.unique(labels)):
        return False
    # Any two columns without repeats pair off, so there a copy must also follow the label's order.
    steps = np.diff(pairs % (codes.max() + 1))
    return len(pairs) <= len(labels) / 2 or bool((steps > 0).all() or (steps < 0).all())


def _may_identify(table: Table, sample: np.ndarray) -> np.ndarray:
    kinds = np.array(table.kinds)
    whole = ~(sample != np.floor(sample)).any(axis=0, where=~np.isnan(sample)) & (kinds == "number")
    whole[whole] = (np.diff(np.sort(sample[:, whole], axis=0), axis=0) > 0).sum(axis=0) >= 9
    distinct = np.zeros_like(whole)
    distinct[whole] = (np.diff(np.sort(sample[:, whole], axis=0), axis=0) == 0).mean(axis=0) < 0.2
    for index in np.flatnonzero(whole & ~distinct):
        distinct[index] = _named_as_identifier(table.names[index])
    return distinct | (kinds == "text")


def _identifier(table: Table, index: int, labels: np.ndarray) -> str | None:
    name = table.names[index]
    present = ~np.isnan(table.values[:, index])
    values = table.values[present, index]
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) < 10 or (distinct % 1).any():
        return None
    share = len(distinct) / len(values)
    text = table.kinds[index] == "text"
    if not text and _is_serial(values, distinct):
        return "a row number"
    named = _named_as_identifier(name)
    if text and share > 0.5 and len(distinct) >= MIN_ROWS:
        return "an identifier" if named else UNREPEATED_TEXT
    if index == 0 and name in ("x0", "0") and share > 0.8 and _looks_issued(values, distinct[counts > 1]):
        return "an identifier"
    if named or (text and share >= 0.1 and len(distinct) >= MIN_ROWS):
        fixes_the_label = len(np.unique(codes * (labels.max() + 1) + labels[present])) == len(distinct)
        if fixes_the_label or (named and share >= 0.1):
            return "an identifier" if share > 0.8 else "an identifier with repeats: consider it for groups"
    return None


def _named_as_identifier(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name)
    return bool(_IDENTIFIER_NAME.fullmatch(words.strip().lower()))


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
