"""From a user's table to the `Dataset` of a job: which rows and columns take part."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from fs_automl.data.cells import level_codes, misreading, read_as, respelling
from fs_automl.data.columns import Columns
from fs_automl.data.containers import as_container, column_of, part_of
from fs_automl.data.dataset import Dataset
from fs_automl.data.identifiers import UNREPEATED_TEXT
from fs_automl.data.labels import as_column, is_missing
from fs_automl.data.leaks import leaks, likely_leaks
from fs_automl.data.table import Table, extremes, names_of, read_table

_MOST_NAMES = 10
_LABEL = "the label"


def prepare(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    drop: Any = None,
    keep: Any = None,
    cv: Any = None,
    order_by: Any = None,
    pos_label: Any = None,
    regression: bool | None = None,
) -> Dataset:
    """Leave out the rows with no label, and the columns that give the answer away or never vary.

    `keep` and `drop` overrule that. `y`, `groups`, `sample_weight` and `order_by` may each name a column
    of X.
    """
    container, labels = as_container(X)
    names = names_of(labels)
    columns = Columns(labels)
    kept = {names[index] for index in columns.positions("keep", keep)}
    left_out = {names[index]: "dropped on request" for index in columns.positions("drop", drop)}
    if y is None:
        raise ValueError("y is None: give the labels, or the name of their column.")
    per_row = {}
    options = {"y": y, "groups": groups, "sample_weight": sample_weight, "order_by": order_by}
    for option, given in options.items():
        if columns.is_one(given):
            (position,) = columns.positions(option, given)
            given = column_of(container, position).rename(names[position])
            if option != "order_by":  # A time may well be a feature too.
                left_out[names[position]] = _LABEL if option == "y" else f"used as {option}"
        if given is not None:
            per_row[option] = as_column(given, option)
            if len(per_row[option]) != container.shape[0]:
                raise ValueError(f"X has {container.shape[0]} rows, but {option} has {len(per_row[option])}.")
    if clashes := [name for name in left_out if name in kept]:
        raise ValueError(f"keep names {clashes[0]!r}, which is {left_out[clashes[0]]}.")

    labelled = ~is_missing(per_row["y"])
    if not labelled.any():
        raise ValueError("No row has a label." if len(labelled) else "The table has no rows.")
    rows = np.flatnonzero(labelled)
    per_row = {option: column.iloc[rows] for option, column in per_row.items()}
    wanted = _remaining(names, left_out)
    container = part_of(container, None if labelled.all() else rows, None)
    table = read_table(
        part_of(container, None, wanted if left_out else None), [labels[index] for index in wanted]
    )
    if _LABEL in left_out.values():
        container = part_of(container, None, np.flatnonzero([left_out.get(name) != _LABEL for name in names]))
    unusable = _unusable(table, per_row["y"], kept)
    unused = table.select([name in unusable for name in table.names]) if unusable else None
    if unusable:
        left_out |= unusable
        table = table.select(_remaining(table.names, left_out))

    data = Dataset.of(
        table,
        per_row["y"],
        per_row["groups"].to_numpy() if "groups" in per_row else None,
        _weights(per_row["sample_weight"]) if "sample_weight" in per_row else None,
        regression=regression,
        cv=_renumbered(cv, labelled),
        order_by=per_row.get("order_by"),
        pos_label=pos_label,
        user_X=container,
        unused=unused,
    )
    _check_classes(data)
    if data.subject_column in set(names) - kept:
        left_out[str(data.subject_column)] = "an identifier, used as groups"
        data = replace(data, table=data.table.select(_remaining(table.names, left_out)))
    suspects = likely_leaks(data.table, data.target)
    left_out = {name: reason for name, reason in left_out.items() if reason != _LABEL}
    notes = (*_notes(left_out, len(labelled) - len(rows)), *data.notes, *_notes_on_leaks(suspects))
    return replace(
        data,
        user_rows=rows[data.user_rows],
        user_columns=labels,
        notes=notes,
        left_out=left_out,
        likely_leaks=suspects,
    )


def by_name(data: Dataset, keep: Any, feature_groups: Any, costs: Any) -> dict[str, Any]:
    """These options by the names of the dataset's columns, since leaving columns out shifts positions."""
    names = names_of(data.user_columns)
    columns = Columns(data.user_columns)
    present = set(data.table.names)
    together = [[names[i] for i in group if names[i] in present] for group in columns.groups(feature_groups)]
    if (prices := columns.costs(costs)) is not None:
        costs = {name: float(price) for name, price in zip(names, prices, strict=True) if name in present}
    return {
        "keep": [names[index] for index in columns.positions("keep", keep)] or None,
        "feature_groups": [group for group in together if group] or None,
        "costs": costs,
    }


def _remaining(names: list[str], left_out: dict[str, str]) -> np.ndarray:
    remaining = np.flatnonzero([name not in left_out for name in names])
    if not len(remaining):
        reasons = "; ".join(f"{name!r} is {reason}" for name, reason in list(left_out.items())[:5])
        raise ValueError(f"No column is left to select from. {reasons}.")
    return remaining


def _renumbered(cv: Any, labelled: np.ndarray) -> Any:
    """A `cv` that lists rows of the user's table, in terms of the rows that are left."""
    if labelled.all():
        return cv
    if isinstance(cv, PredefinedSplit):
        cv = cv.split()
    if hasattr(cv, "split") or not isinstance(cv, Iterable):
        return cv
    place = np.where(labelled, labelled.cumsum() - 1, -1)
    try:
        pairs = [(place[np.asarray(train)], place[np.asarray(test)]) for train, test in cv]
    except (IndexError, TypeError) as error:
        raise ValueError(f"cv must give (train, test) pairs of row numbers below {len(place)}.") from error
    return [(train[train >= 0], test[test >= 0]) for train, test in pairs]


def _notes(left_out: dict[str, str], n_unlabelled: int) -> list[str]:
    """What was left out, in sentences."""
    notes = [f"Left out {n_unlabelled:,} row(s) with no label."] if n_unlabelled else []
    for reason in dict.fromkeys(left_out.values()):
        names = [repr(name) for name, why in left_out.items() if why == reason]
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        notes.append(f"Left out {', '.join(names[:_MOST_NAMES])}{more}: {reason}.")
    return notes


def _notes_on_leaks(suspects: dict[str, str]) -> list[str]:
    return [
        f"{name!r} {how}, so it is a likely leak. If it is only known after the outcome, drop it."
        for name, how in list(suspects.items())[:_MOST_NAMES]
    ]


def _check_classes(data: Dataset) -> None:
    if data.classes is not None and len(data.classes) == 2 and (counts := np.bincount(data.y)).min() < 2:
        label = data.classes[counts.argmin()].item()
        raise ValueError(f"Class {label!r} has one row, which cannot be both learnt from and tested on.")


def _unusable(table: Table, y: pd.Series, kept: set[str]) -> dict[str, str]:
    """The columns to leave out, with the reasons. Text that stays is checked for slips of typing."""
    found = leaks(table, y) | _constants(table)
    found = {name: found[name] for name in table.names if name in found and name not in kept}
    slips = [respelling(str(y.name or "y"), level_codes(y)[1])] if y.dtype.kind == "O" else []
    for index, (name, levels) in enumerate(zip(table.names, table.levels, strict=True)):
        if not levels:
            continue
        undecided = name not in kept and found.get(name, UNREPEATED_TEXT) == UNREPEATED_TEXT
        if undecided and (fault := misreading(column_of(table.container, index).rename(name), levels)):
            raise ValueError(fault)
        if name not in found:
            slips.append(respelling(name, levels))
    for slip in filter(None, slips):
        warnings.warn(slip, stacklevel=3)
    return found


def _weights(column: pd.Series) -> np.ndarray:
    return read_as(column.rename("sample_weight"), "number")


def _constants(table: Table) -> dict[str, str]:
    """A gap counts as a value, so a box that is ticked or empty is no constant."""
    low, high = extremes(table)
    reasons = {int(index): "empty" for index in np.flatnonzero(np.isnan(low))}
    single = np.flatnonzero(low == high)
    is_full = ~np.isnan(table.select(single).cells.sum(axis=0))
    return {
        table.names[index]: reason
        for index, reason in (reasons | dict.fromkeys(single[is_full].tolist(), "constant")).items()
    }
