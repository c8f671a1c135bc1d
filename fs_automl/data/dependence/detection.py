"""Decide from the data how rows must be split, where the user has not said."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.data.dependence.clusters import joined
from fs_automl.data.dependence.copies import are_copies, equal_rows
from fs_automl.data.dependence.drift import drifting_clock
from fs_automl.data.dependence.evidence import Array, Rows, spread
from fs_automl.data.dependence.subjects import subjects_in_columns, subjects_in_rows
from fs_automl.data.identifiers import identifiers
from fs_automl.data.table import Table, read_table

MIN_ROWS = 30
"""Fewer rows show too little to go by."""
_MOST_COLUMNS = 200
_MOST_CELLS = 10_000_000
_MOST_CLUES = 20
_OVERRULE = "To overrule that, give groups or order_by, or cv=5 for plain shuffled folds."


@dataclass(frozen=True, eq=False)
class Dependence:
    """What was found.

    Attributes
    ----------
    groups : ndarray of int or None
        Rows with the same number must stay on one side of a split.
    times : ndarray or None
        A test row must be later than the training rows.
    identifier : str or None
        The column that only tells the subjects apart, which is of no use for new ones.
    notes : tuple of str
        The findings in sentences.
    """

    groups: Array | None = None
    times: Array | None = None
    identifier: str | None = None
    notes: tuple[str, ...] = ()


def find_dependence(table: Table, y: Array, X: Any = None, unused: Table | None = None) -> Dependence:
    """Look for copies of rows, repeated subjects and drift in time.

    Parameters
    ----------
    table : Table
        The features.
    y : ndarray of shape (n_rows,)
        Class codes as integers, or real numbers as floats.
    X : DataFrame, default=None
        The same rows as the user gave them. Its index, and a column that no model may use, can still show
        the subjects or the time.
    unused : Table, default=None
        Such columns of X as have been read already.

    Returns
    -------
    Dependence
        It is the same on every call, whatever the seed of the job.
    """
    if len(table) < MIN_ROWS:
        return Dependence()
    shown = table.select(_some_columns(table))
    clues = [shown] if unused is None else [shown, unused.select(_some_columns(unused))]
    clues += _further_clues(X, {*table.names, *(() if unused is None else unused.names)})
    serials = identifiers(shown, pd.factorize(y)[0])
    if serials and len(serials) < shown.shape[1]:
        table, shown = (part.select([name not in serials for name in part.names]) for part in (table, shown))
    rows = Rows(shown.values, shown.names, np.array(shown.kinds) == "text", y)
    equal = equal_rows(table.cells)
    notes = []

    groups = None
    if are_copies(equal, rows):
        groups = equal
        notes.append(f"{len(rows) - equal.max() - 1:,} rows are copies of others, so no split parts them.")
    subjects = subjects_in_columns(clues, rows) or subjects_in_rows(rows, equal)
    if subjects and groups is not None and not subjects.is_named and subjects.groups.max() >= groups.max():
        subjects = None  # Copies share every value, which makes any column look like a subject's.
    if subjects:
        both = subjects.groups if groups is None else joined(groups, subjects.groups)
        groups = both if np.bincount(both).max() < len(rows) / 2 else subjects.groups
        notes.append(
            f"The rows form {subjects.groups.max() + 1:,} groups by {subjects.source}, and a group's rows "
            "give each other's labels away. So no split parts a group, and scores are for new groups."
        )
    if clock := drifting_clock(clues, rows, groups):
        notes.append(
            f"The label drifts with {clock.source}, so every split tests on later rows than it trains on."
        )
    return Dependence(
        groups,
        clock.times if clock else None,
        subjects.column if subjects and (subjects.is_named or not subjects.is_number) else None,
        (*notes[:-1], f"{notes[-1]} {_OVERRULE}") if notes else (),
    )


def _some_columns(table: Table) -> Array:
    """Of a large table: its text and dates, its first and last columns, and a sample of the rest.

    Of a sparse one, the sample is its fullest columns.
    """
    n_rows, width = table.shape
    most = int(np.clip(_MOST_CELLS // n_rows, 20, _MOST_COLUMNS))
    special = np.flatnonzero(np.array(table.kinds) != "number")[:most]
    ends = np.arange(-3, 3) % width
    if table.is_sparse:
        rest = np.argsort(-(table.cells != 0).sum(axis=0), kind="stable")[:most]
    else:
        rest = spread(width, most)
    return np.unique(np.concatenate([special, ends, rest]))


def _further_clues(X: Any, present: set[str]) -> list[Table]:
    """The frame's index and the columns that are not `present`, each as a table if it can be read."""
    if not isinstance(X, pd.DataFrame):
        return []
    absent = [index for index, label in enumerate(X.columns) if str(label) not in present]
    columns = [(str(X.columns[index]), X.iloc[:, index]) for index in absent[:_MOST_CLUES]]
    if not isinstance(X.index, pd.RangeIndex):
        for level, name in enumerate(X.index.names):
            columns.append(
                ("the frame's index" if name is None else str(name), X.index.get_level_values(level))
            )
    clues = []
    for name, column in columns:
        with suppress(TypeError, ValueError):
            clues.append(read_table(pd.DataFrame({name: column.array}), [name]))
    return clues
