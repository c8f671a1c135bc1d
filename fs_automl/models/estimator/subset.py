"""Where the columns that a setting refers to have gone, once only some of them are left."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np


class SettingError(ValueError):
    """A setting cannot follow its columns. The message goes on from the setting's name."""


@dataclass(frozen=True)
class Subset:
    """The inputs of one part of an estimator: those that its settings were written for, and those it gets."""

    before: Sequence[str] | None
    """The names of the former, in order. None after a step that moves or mixes columns."""
    after: Sequence[str | None]
    """The name of the column in each input now, or None for an input that our encoding added."""
    labels: Mapping[str, Hashable]
    """What each column that is left is called now. A matrix has no labels."""
    known: frozenset[str]
    """The names of all the user's columns."""
    kept: frozenset[str] = field(default_factory=frozenset)
    """The names of the columns that are in every subset."""
    one_hot: frozenset[str] | None = None
    """The text columns, if the inputs are our encoding of the table."""

    @cached_property
    def positions(self) -> dict[str | None, int]:
        return {name: position for position, name in enumerate(self.after)}

    def moved(self) -> Self:
        """For the steps after one that moves or mixes the columns."""
        return replace(self, before=None)

    def within(self, names: Sequence[str] | None) -> Self:
        """For a transformer that is given these columns alone."""
        if names is None:
            return self.moved()
        return replace(self, before=names, after=[name for name in names if name in self.positions])

    def ordered_names(self) -> Sequence[str]:
        if self.before is None:
            raise SettingError(
                "goes by position, after a step whose output changes with the selected columns. "
                "Refer to the columns by their names in X, or take that step before the selection"
            )
        return self.before

    def name_of(self, reference: Any) -> str:
        """The column that a name or a position refers to."""
        if isinstance(reference, str):
            if reference not in self.known:
                raise SettingError(f"names {reference!r}, which is not a column of X")
            return reference
        names = self.ordered_names()
        if not -len(names) <= reference < len(names):
            raise SettingError(f"has the position {reference}, but there are {len(names)} columns")
        return names[reference]

    def references(self, columns: Any) -> list[Any]:
        """One column, a slice, a boolean mask or a list, as a list of names or positions."""
        if isinstance(columns, slice):
            names = list(self.ordered_names())
            if isinstance(columns.start, str) or isinstance(columns.stop, str):
                start = columns.start and names.index(self.name_of(columns.start))
                stop = columns.stop and names.index(self.name_of(columns.stop)) + 1
                columns = slice(start, stop, columns.step)
            return list(range(len(names))[columns])
        listed: list[Any] = [columns] if np.isscalar(columns) else list(columns)
        if listed and all(isinstance(item, bool | np.bool_) for item in listed):
            self.check_length(listed)
            return np.flatnonzero(listed).tolist()
        return listed

    def check_length(self, values: Sequence[Any]) -> None:
        if len(values) != len(self.ordered_names()):
            raise SettingError(f"has {len(values)} values, but there are {len(self.ordered_names())} columns")

    def followed(self, references: Sequence[Any]) -> list[Any]:
        """The references to the columns that are left. A name stays a name if the columns still have them."""
        if self.one_hot is not None:
            raise SettingError("refers to columns that the preparation replaces")
        followed: list[Any] = []
        for reference in references:
            name = self.name_of(reference)
            if name in self.positions:
                is_named = isinstance(reference, str) and isinstance(self.labels.get(name), str)
                followed.append(self.labels[name] if is_named else self.positions[name])
        return followed
