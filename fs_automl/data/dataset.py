"""A table with everything that is known about its rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fs_automl.data.splits import Indices, Splitter
from fs_automl.data.table import Table, as_table
from fs_automl.data.target import Target

FEW_ROWS = 5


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
    ) -> Self:
        if y is None:
            raise ValueError("Selecting features requires y to be passed, but the target y is None.")
        table = as_table(X)
        if len(table) < 2:
            raise ValueError(f"X has {len(table)} sample: too few rows to score anything on.")
        target = Target.of(y, len(table), regression, sample_weight)
        if target.classes is not None and len(target.classes) < 2:
            raise ValueError("y has only one class, so there is nothing to predict.")
        splitter = Splitter.of(cv, target.y, groups)
        return cls(table, target, splitter, np.arange(len(table)), table.labels, _notes_on_classes(target))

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

    def take(self, rows: Indices) -> Self:
        """Some of the rows, in ascending order."""
        return replace(
            self,
            table=self.table.take(rows),
            target=self.target.take(rows),
            splitter=self.splitter.take(rows),
            user_rows=self.user_rows[rows],
        )

    def select(self, columns: np.ndarray) -> Self:
        """The columns of a mask."""
        return self if columns.all() else replace(self, table=self.table.select(columns))

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Compute once for all the searches of these rows and columns."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]


def _notes_on_classes(target: Target) -> tuple[str, ...]:
    if target.classes is None:
        return ()
    if not (rare := [str(label) for label in target.classes[np.bincount(target.y) < FEW_ROWS]]):
        return ()
    return (
        f"Classes with fewer than {FEW_ROWS} rows ({', '.join(rare[:10])}) are missing from some folds and "
        "will seldom be predicted, so they barely affect the selection.",
    )
