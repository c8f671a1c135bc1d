"""A table with everything that is known about its rows."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fs_automl.data.cells import read_column
from fs_automl.data.columns import Columns
from fs_automl.data.containers import as_container, column_of, part_of
from fs_automl.data.dependence.detection import Dependence, find_dependence
from fs_automl.data.dependence.interpolation import interpolated_rows
from fs_automl.data.labels import as_column
from fs_automl.data.outliers import steering_target
from fs_automl.data.splits import Indices, Splitter
from fs_automl.data.table import Table, as_table
from fs_automl.data.target import Target

FEW_ROWS = 5
_MADE_UP = (
    "Left out {:,} rows that lie on a line between two others of their class, as SMOTE makes them: they give "
    "their parents away in any split. To overrule that, give cv=5."
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Built once from what the user gave. Every fold, sample and subset of columns is a view of it."""

    table: Table
    target: Target
    splitter: Splitter
    user_rows: Indices
    """The position of each row in the user's X."""
    user_columns: list[Hashable]
    """The labels of all columns of the user's X, with those that were left out."""
    notes: tuple[str, ...] = ()
    """Sentences on what was decided for the user."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason for each column of the user's X that takes no part, by its name."""
    likely_leaks: dict[str, str] = field(default_factory=dict)
    """For each column that nearly copies the label, a phrase that follows its name and says how."""
    subject_column: str | None = None
    """The column that was found to tell only which subject a row is of."""
    split_notes: tuple[str, ...] = ()
    """Those of the `notes` that are about dependent rows."""
    known_rows: Indices | None = None
    """The rows that an encoder may learn from. None is all."""
    fit_params: dict[str, Any] = field(default_factory=dict)
    """What the user's estimator is to be fitted with, for all rows and columns of the user's X."""
    n_user_rows: int | None = None
    """The number of rows of the user's X, if there are `fit_params`."""
    _whole: "Dataset | None" = field(default=None, repr=False)
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        *,
        regression: bool | None = None,
        cv: Any = None,
        order_by: Any = None,
        pos_label: Any = None,
        user_X: Any = None,
        unused: Table | None = None,
    ) -> Self:
        """With no `cv`, `groups` or `order_by`, the rows are split as their dependence calls for.

        `order_by` has a time for each row, or is the name of a column. Where X has only some of the user's
        columns, `user_X` has all, and `unused` those of the rest that have been read.
        """
        if y is None:
            raise ValueError("Selecting features requires y to be passed, but the target y is None.")
        table = as_table(X)
        if len(table) < 2:
            raise ValueError(f"X has {len(table)} sample: too few rows to score anything on.")
        target = Target.of(y, len(table), regression, sample_weight, pos_label)
        if target.classes is not None and len(target.classes) < 2:
            raise ValueError("y has only one class, so there is nothing to predict.")
        user_X = table.X if user_X is None else user_X
        rows = np.arange(len(table))
        notes = []
        if cv is None and groups is None and order_by is None:
            if target.classes is not None and (made_up := interpolated_rows(table, target.y)).any():
                notes.append(_MADE_UP.format(np.count_nonzero(made_up)))
                rows = rows[~made_up]
                table = table.take(rows)
                target = target.take(rows).about(pos_label)
                user_X = part_of(user_X, rows, None)
                unused = None if unused is None else unused.take(rows)
            found = find_dependence(table, target.y, user_X, unused)
        else:
            found = Dependence(groups, None if order_by is None else _times(order_by, table))
        splitter = Splitter.of(cv, target.y, found.groups, found.times, (user_X, target.labels))
        split_notes = (*notes, *found.notes, *_notes_on_groups(splitter))
        all_notes = (*split_notes, *_notes_on_classes(target), *_notes_on_outliers(target))
        return cls(
            table,
            target,
            splitter,
            rows,
            table.labels,
            all_notes,
            subject_column=found.identifier,
            split_notes=split_notes,
        )

    def __len__(self) -> int:
        return len(self.table)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memory": {}}

    @property
    def n_columns(self) -> int:
        return self.table.shape[1]

    @property
    def y(self) -> np.ndarray:
        return self.target.y

    @property
    def classes(self) -> np.ndarray | None:
        return self.target.classes

    @property
    def weights(self) -> np.ndarray | None:
        return self.target.weights

    @property
    def groups(self) -> np.ndarray | None:
        return self.splitter.groups

    @property
    def whole(self) -> "Dataset":
        """The dataset that this is a view of. What must be the same in every fold is decided on it."""
        return self if self._whole is None else self._whole

    def with_fit_params(self, params: Any, X: Any) -> Self:
        """With parameters for the estimator's `fit`. X is the user's table."""
        if not isinstance(params, Mapping | None):
            raise ValueError(
                "fit_params must map the names of the estimator's fit parameters to their values."
            )
        if not params:
            return self
        return replace(self, fit_params=dict(params), n_user_rows=as_container(X)[0].shape[0])

    def take(self, rows: Indices) -> Self:
        """Some of the rows, in ascending order."""
        return replace(
            self,
            table=self.table.take(rows),
            target=self.target.take(rows),
            splitter=self.splitter.take(rows),
            user_rows=self.user_rows[rows],
            _whole=self.whole,
            known_rows=None,
        )

    def select(self, columns: np.ndarray) -> Self:
        """The columns of a mask."""
        return self if columns.all() else replace(self, table=self.table.select(columns), _whole=self.whole)

    def for_search(self) -> Self:
        """With an outlying target clipped, so that a few rows cannot decide which columns are found."""

        def clipped() -> Self | None:
            y = self.y if self.classes is not None else steering_target(self.y)
            return None if y is self.y else replace(self, target=replace(self.target, y=y))

        return self.remember("for search", clipped) or self

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Compute once for all the searches of these rows and columns."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]


def _times(order_by: Any, table: Table) -> np.ndarray:
    columns = Columns(table.labels)
    if columns.is_one(order_by):
        (position,) = columns.positions("order_by", order_by)
        order_by = column_of(table.select([position]).X, 0).rename(table.names[position])
    column = as_column(order_by, "order_by")
    if len(column) != len(table):
        raise ValueError(f"X has {len(table)} rows, but order_by has {len(column)}.")
    times, kind, _ = read_column(column)
    if kind == "text" or np.isnan(times).any():
        place = "" if column.name is None else f" of {column.name!r}"
        raise ValueError(f"order_by needs a number or a date such as 2024-01-31 in every row{place}.")
    return times


def _notes_on_groups(splitter: Splitter) -> tuple[str, ...]:
    if splitter.groups is None or splitter.groups.max() + 1 < len(splitter.groups):
        return ()
    return ("groups has another value in every row, so it groups nothing. Is it the right column?",)


def _notes_on_outliers(target: Target) -> tuple[str, ...]:
    if target.classes is not None or (clipped := steering_target(target.y)) is target.y:
        return ()
    excess = np.abs(target.y - clipped)
    count = np.count_nonzero(excess)
    farthest = pd.unique(target.y[np.argsort(-excess, kind="stable")[:count]])[:3]
    return (
        f"The target has {count:,} outlier(s), such as {', '.join(f'{value:g}' for value in farthest)}. "
        "They are clipped while columns are chosen, and count in full in a score on unseen rows.",
    )


def _notes_on_classes(target: Target) -> tuple[str, ...]:
    if target.classes is None:
        return ()
    if not (rare := [str(label) for label in target.classes[np.bincount(target.y) < FEW_ROWS]]):
        return ()
    return (
        f"Classes with fewer than {FEW_ROWS} rows ({', '.join(rare[:10])}) are missing from some folds and "
        "will seldom be predicted, so they barely affect the selection.",
    )
