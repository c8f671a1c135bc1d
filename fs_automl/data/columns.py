"""Constraints as users write them, by column name or position."""

from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np


class Columns:
    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._position = {name: index for index, name in enumerate(names)}

    def positions(self, option: str, columns: Any) -> list[int]:
        """From one column, several, or a boolean mask."""
        if columns is None:
            return []
        columns = [columns] if isinstance(columns, (str, Integral)) else list(columns)
        if len(columns) == len(self._names) and all(isinstance(c, (bool, np.bool_)) for c in columns):
            return np.flatnonzero(columns).tolist()
        return [self._find(option, column) for column in columns]

    def groups(self, groups: Any) -> list[list[int]]:
        """From lists of columns, or a mapping of group names to them."""
        groups = [] if groups is None else list(groups.values() if isinstance(groups, Mapping) else groups)
        if any(isinstance(group, (str, Integral)) for group in groups):
            raise ValueError("feature_groups must be lists of columns, such as [['a', 'b'], ['c', 'd']].")
        return [self.positions("feature_groups", group) for group in groups]

    def costs(self, costs: Any) -> np.ndarray | None:
        """From one number for each column, or a mapping in which a column that is left out costs 1."""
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
        if isinstance(column, Integral) and not isinstance(column, bool):
            if 0 <= int(column) < len(self._names):
                return int(column)
            raise ValueError(f"{option} has position {column}, but there are {len(self._names)} columns.")
        if column not in self._position:
            hints = [f" Did you mean {name!r}?" for name in get_close_matches(str(column), self._names, 1)]
            raise ValueError(f"{option} names {column!r}, which is not a column.{''.join(hints)}")
        return self._position[column]
