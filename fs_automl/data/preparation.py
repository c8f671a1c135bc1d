"""What is done to a user's table once, before any split: which rows and columns take part."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from fs_automl.data.cells import level_codes, misreading, read_as, respelling
from fs_automl.data.columns import Columns
from fs_automl.data.labels import as_column, is_missing
from fs_automl.data.leaks import UNREPEATED_TEXT, leaks
from fs_automl.data.table import Table, as_frame, as_table

_MOST_NAMES = 10


@dataclass(frozen=True)
class Prepared:
    """`keep`, `feature_groups` and `costs` go by name, since leaving columns out shifts their positions."""

    X: pd.DataFrame
    y: pd.Series
    groups: np.ndarray | None
    sample_weight: np.ndarray | None
    left_out: dict[str, str]
    labelled: np.ndarray
    """Which of the user's rows these are."""
    keep: list[str] | None = None
    feature_groups: list[list[str]] | None = None
    costs: dict[str, float] | None = None

    @property
    def n_unlabelled(self) -> int:
        return int((~self.labelled).sum())

    def renumbered(self, cv: Any) -> Any:
        """A `cv` that lists rows of the user's table, in terms of the rows that are left."""
        if not self.n_unlabelled:
            return cv
        if isinstance(cv, PredefinedSplit):
            cv = cv.split()
        if hasattr(cv, "split") or not isinstance(cv, Iterable):
            return cv
        place = np.where(self.labelled, self.labelled.cumsum() - 1, -1)
        try:
            pairs = [(place[np.asarray(train)], place[np.asarray(test)]) for train, test in cv]
        except (IndexError, TypeError) as error:
            raise ValueError(
                f"cv must give (train, test) pairs of row numbers below {len(place)}."
            ) from error
        return [(train[train >= 0], test[test >= 0]) for train, test in pairs]

    @property
    def notes(self) -> list[str]:
        """What was left out, in sentences."""
        notes = [f"Left out {self.n_unlabelled:,} row(s) with no label."] if self.n_unlabelled else []
        for reason in dict.fromkeys(self.left_out.values()):
            names = [repr(name) for name, why in self.left_out.items() if why == reason]
            more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
            notes.append(f"Left out {', '.join(names[:_MOST_NAMES])}{more}: {reason}.")
        return notes


def prepare(
    X: Any,
    y: Any,
    keep: Any = None,
    drop: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    feature_groups: Any = None,
    costs: Any = None,
) -> Prepared:
    """Leave out the rows with no label, and the columns that give the answer away or never vary.

    `keep` and `drop` overrule that. `y`, `groups` and `sample_weight` may each name a column of X.
    """
    frame = as_frame(X)
    names = frame.columns.tolist()
    columns = Columns(names)
    kept = [names[index] for index in columns.positions("keep", keep)]
    left_out = {names[index]: "dropped on request" for index in columns.positions("drop", drop)}
    if y is None:
        raise ValueError("y is None: give the labels, or the name of their column.")
    per_row = {}
    for option, given in {"y": y, "groups": groups, "sample_weight": sample_weight}.items():
        if isinstance(given, (str, int)):
            given = frame.iloc[:, columns.positions(option, given)[0]]
            left_out[given.name] = "the label" if option == "y" else f"used as {option}"
        if given is not None:
            per_row[option] = as_column(given, option)
            if len(per_row[option]) != len(frame):
                raise ValueError(f"X has {len(frame)} rows, but {option} has {len(per_row[option])}.")
    if clashes := [name for name in kept if name in left_out]:
        raise ValueError(f"keep names {clashes[0]!r}, which is {left_out[clashes[0]]}.")

    labelled = ~is_missing(per_row["y"])
    if not labelled.any():
        raise ValueError("No row has a label." if len(frame) else "The table has no rows.")
    if not labelled.all():
        frame = frame[labelled]
        per_row = {option: column[labelled] for option, column in per_row.items()}
    frame = frame.drop(columns=list(left_out))
    if frame.shape[1]:
        left_out |= _unusable(frame, per_row["y"], set(kept))
        frame = frame.drop(columns=list(left_out), errors="ignore")
    if not frame.shape[1]:
        reasons = "; ".join(f"{name!r} is {reason}" for name, reason in list(left_out.items())[:5])
        raise ValueError(f"No column is left to select from. {reasons}.")

    together = [
        [names[i] for i in group if names[i] not in left_out] for group in columns.groups(feature_groups)
    ]
    prices = columns.costs(costs)
    return Prepared(
        frame,
        per_row["y"].set_axis(frame.index),
        per_row["groups"].to_numpy() if "groups" in per_row else None,
        _weights(per_row["sample_weight"]) if "sample_weight" in per_row else None,
        {name: reason for name, reason in left_out.items() if reason != "the label"},
        labelled,
        kept or None,
        [group for group in together if group] or None,
        None
        if prices is None
        else {n: float(c) for n, c in zip(names, prices, strict=True) if n not in left_out},
    )


def _unusable(frame: pd.DataFrame, y: pd.Series, kept: set[str]) -> dict[str, str]:
    """The columns to leave out, with the reasons. Text that stays is checked for slips of typing."""
    table = as_table(frame)
    found = leaks(table, y) | _constants(table)
    found = {name: found[name] for name in table.names if name in found and name not in kept}
    slips = [respelling(str(y.name or "y"), level_codes(y)[1])] if y.dtype.kind == "O" else []
    for name, levels in zip(table.names, table.levels, strict=True):
        if not levels:
            continue
        undecided = name not in kept and found.get(name, UNREPEATED_TEXT) == UNREPEATED_TEXT
        if undecided and (fault := misreading(frame[name], levels)):
            raise ValueError(fault)
        if name not in found:
            slips.append(respelling(name, levels))
    for slip in filter(None, slips):
        warnings.warn(slip, stacklevel=3)
    return found


def _weights(column: pd.Series) -> np.ndarray:
    return read_as(column.rename("sample_weight"), "number")


def _constants(table: Table) -> dict[str, str]:
    """A gap in text counts as a value. One among numbers does not, since it is imputed."""
    low = np.fmin.reduce(table.values)
    high = np.fmax.reduce(table.values)
    return {
        table.names[index]: "empty" if np.isnan(low[index]) else "constant"
        for index in np.flatnonzero(~(low < high))
        if not table.levels[index] or not np.isnan(table.values[:, index]).any()
    }
