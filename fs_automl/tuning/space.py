"""The parameters that a study tunes, and where it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from numbers import Integral, Real
from typing import Any

from optuna import Trial
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from fs_automl.ranges import Range, Ranges
from fs_automl.tuning.identity import describe

Params = dict[str, Any]


@dataclass(frozen=True)
class Space:
    ranges: Ranges
    starts: list[Params]
    """The first trials, led by the defaults. Their values may lie outside the ranges."""
    owners: Mapping[str, str] = field(default_factory=dict)
    """Parameters that exist only while the parameter "algo" has the given value."""

    @cached_property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: _distribution(values) for name, values in self.ranges.items()}

    def suggest(self, trial: Trial, only: Params | None = None) -> None:
        for name, kind in self.distributions.items():
            if self.owners.get(name) not in (None, trial.params.get("algo")):
                continue
            if only is not None and name not in only:
                continue
            if isinstance(kind, IntDistribution):
                trial.suggest_int(name, kind.low, kind.high, step=kind.step, log=kind.log)
            elif isinstance(kind, FloatDistribution):
                trial.suggest_float(name, kind.low, kind.high, log=kind.log)
            elif isinstance(kind, CategoricalDistribution):
                trial.suggest_categorical(name, kind.choices)

    def to_optuna(self, params: Params) -> Params:
        """Optuna holds only values within their ranges, and knows a choice by its description."""
        return {name: describe(value) for name, value in params.items() if _holds(self.ranges[name], value)}

    def from_optuna(self, params: Params) -> Params:
        return {
            name: next(choice for choice in values if describe(choice) == params[name])
            if isinstance(values, list)
            else params[name]
            for name, values in self.ranges.items()
            if name in params
        }


def read_range(name: str, given: Any, usual: Any = None, default: Any = None) -> Range | list[Any]:
    """A `Range`, choices, a value, an Optuna distribution, or (low, high) of the usual range's kind."""
    if isinstance(given, CategoricalDistribution):
        given = list(given.choices)
    elif isinstance(given, IntDistribution):
        given = Range(given.low, given.high, given.log, given.step)
    elif isinstance(given, FloatDistribution) and given.step is None:
        given = Range(given.low, given.high, given.log)
    elif isinstance(given, (tuple, BaseDistribution)) or hasattr(given, "rvs"):
        if not isinstance(given, tuple) or len(given) != 2 or not all(map(_is_number, given)):
            raise ValueError(
                f"space[{name!r}] is {given!r}: give (low, high), a Range, or a list of choices."
            )
        real = isinstance(default, float) or (isinstance(usual, Range) and not _is_whole(usual))
        log = isinstance(usual, Range) and usual.log and given[0] > 0
        given = Range(float(given[0]), float(given[1]), log) if real else Range(given[0], given[1], log)
    if isinstance(given, Range):
        if not (isfinite(given.high - given.low) and given.low <= given.high) or (
            given.log and given.low <= 0
        ):
            raise ValueError(f"space[{name!r}] needs finite ends with low <= high, above 0 on a log scale.")
        return given
    choices = list(given) if isinstance(given, (list, range)) or getattr(given, "ndim", None) else [given]
    if not choices:
        raise ValueError(f"space[{name!r}] has no choices.")
    return [choice.item() if hasattr(choice, "item") else choice for choice in choices]


def nearest(values: Range | list[Any], default: Any) -> Any:
    """The default, unless the user's range rules it out."""
    if _holds(values, default):
        return default
    if isinstance(values, list):
        return values[0]
    return (values.high if default > values.high else values.low) if _is_number(default) else default


def _holds(values: Range | list[Any], value: Any) -> bool:
    if isinstance(values, list):
        return describe(value) in map(describe, values)
    within = _is_number(value) and values.low <= value <= values.high
    return within and not (_is_whole(values) and (value - values.low) % values.step)


def _distribution(values: Range | list[Any]) -> BaseDistribution:
    if isinstance(values, list):
        return CategoricalDistribution(list(dict.fromkeys(map(describe, values))))
    if _is_whole(values):
        return IntDistribution(int(values.low), int(values.high), values.log, values.step)
    return FloatDistribution(float(values.low), float(values.high), values.log)


def _is_whole(values: Range) -> bool:
    return isinstance(values.low, Integral) and isinstance(values.high, Integral)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
