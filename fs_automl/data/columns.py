"""Columns as users' options refer to them: by label, by name or by position."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np

_MOST_LISTED = 12


class Columns:
    """Finds a table's columns.

    A label means that label, and so does its text. Another integer is a position, unless the table has
    integer labels that could be mistaken for positions.

    Parameters
    ----------
    labels : sequence
        The labels of the table's columns, in order.
    """

    def __init__(self, labels: Sequence[Any]) -> None:
        self._names = [str(label) for label in labels]
        self._position: dict[Hashable, int] = {name: index for index, name in enumerate(self._names)}
        self._position.update((label, index) for index, label in enumerate(labels))
        self._takes_positions = not any(_is_integer(label) and 0 <= label < len(labels) for label in labels)

    def is_one(self, given: Any) -> bool:
        """Whether `given` refers to a single column. A tuple may be a label, or a list of them."""
        if isinstance(given, tuple):
            return all(isinstance(part, Hashable) for part in given) and given in self._position
        is_collection = isinstance(given, Iterable) or (hasattr(given, "__array__") and np.ndim(given) > 0)
        return isinstance(given, (str, bytes)) or not (given is None or is_collection)

    def positions(self, option: str, columns: Any) -> list[int]:
        """The positions of one column, of several, or of a boolean mask. Errors name the `option`."""
        if columns is None:
            return []
        columns = [columns] if self.is_one(columns) else list(columns)
        if len(columns) == len(self._names) and all(isinstance(c, (bool, np.bool_)) for c in columns):
            return np.flatnonzero(columns).tolist()
        return [self._find(option, column) for column in columns]

    def groups(self, groups: Any) -> list[list[int]]:
        """The positions in each of some lists of columns, which may be the values of a mapping."""
        groups = [] if groups is None else list(groups.values() if isinstance(groups, Mapping) else groups)
        if any(map(self.is_one, groups)):
            raise ValueError("feature_groups must be lists of columns, such as [['a', 'b'], ['c', 'd']].")
        return [self.positions("feature_groups", group) for group in groups]

    def costs(self, costs: Any) -> np.ndarray | None:
        """Each column's cost, from a list of them or a mapping in which an absent column costs 1."""
        if costs is None:
            return None
        if hasattr(costs, "items"):
            values = np.ones(len(self._names))
            for column, cost in costs.items():
                values[self._find("costs", column)] = cost
        else:
            values = np.asarray(costs, float)
        if values.shape != (len(self._names),):
            raise ValueError(f"costs has {values.size} values, but there are {len(self._names)} columns.")
        if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
            raise ValueError("costs must be finite, not negative, and not all zero.")
        return values

    def _find(self, option: str, column: Any) -> int:
        if isinstance(column, Hashable) and column in self._position:
            return self._position[column]
        if _is_integer(column) and self._takes_positions:
            if 0 <= column < len(self._names):
                return int(column)
            raise ValueError(f"{option} has position {column}, but there are {len(self._names)} columns.")
        if _is_integer(column):
            hint = " The table has integer labels, so an integer is a label and not a position."
        elif close := get_close_matches(str(column), self._names, 1):
            hint = f" Did you mean {close[0]!r}?"
        else:
            hint = f" The columns are {self._names}." if len(self._names) <= _MOST_LISTED else ""
        raise ValueError(f"{option} names {column!r}, which is not a column.{hint}")


def _is_integer(value: Any) -> Any:
    return isinstance(value, Integral) and not isinstance(value, bool)
