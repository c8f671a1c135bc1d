"""What `tune` was given, as far as a run may keep it, so that its table can be read again in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fs_automl.options import Role, options_with
from fs_automl.tuning.identity import describe

_DESCRIBED = ("estimator", "scoring")


@dataclass(frozen=True)
class Arguments:
    """The arguments that decide how a table is read, and how a model is fitted to it.

    Attributes
    ----------
    target : str or None
        The name of what was predicted, if it had one.
    values : dict
        The arguments that are names, numbers, or collections of those.
    others : dict
        The rest, which are objects or hold rows, and have to be given again. The estimator and the score are
        described, so that other ones can be refused.
    """

    target: str | None
    values: dict[str, Any]
    others: dict[str, str | None]

    @classmethod
    def of(cls, y: Any, given: Mapping[str, Any]) -> Self:
        """Sort the arguments of a call to `tune` into those that can be kept and the others."""
        values = {}
        others = {}
        for name, value in given.items():
            if name in (*options_with(Role.EXECUTION), "callbacks"):
                continue
            if name in (*options_with(Role.PER_ROW), "fit_params"):
                is_kept = isinstance(value, str | int)
            else:
                value = _as_builtin(value)
                is_kept = _is_plain(value)
            if is_kept:
                values[name] = value
            else:
                others[name] = describe(value) if name in _DESCRIBED else None
        target = y if isinstance(y, str) else getattr(y, "name", None)
        return cls(target if isinstance(target, str) else None, values, others)

    def with_others(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """All the arguments, with the user's in place of those that were not kept."""
        if missing := [name for name in self.others if name not in given]:
            raise ValueError(
                f"A run keeps no objects or rows, so give {', '.join(missing)} as `tune` got it."
            )
        for name in _DESCRIBED:
            expected = self.others.get(name, describe(self.values.get(name)))
            if name in given and describe(given[name]) != expected:
                raise ValueError(f"The run's scores are for {name}={expected}, and not for {given[name]!r}.")
        kept = [
            name for name in given if name not in (*self.others, *_DESCRIBED, *options_with(Role.PER_ROW))
        ]
        if changed := [name for name in kept if given[name] != self.values.get(name)]:
            raise ValueError(f"The run was made with another {changed[0]}, which cannot be changed now.")
        return self.values | dict(given)


def _as_builtin(value: Any) -> Any:
    if isinstance(value, pd.Series):
        return value.to_dict()
    return value.tolist() if isinstance(value, np.ndarray | np.generic | pd.Index) else value


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_plain(list(value.items()))
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float | np.number)
