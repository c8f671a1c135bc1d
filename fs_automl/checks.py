"""Checks of users' parameters, with messages that name the parameter."""

from math import inf
from numbers import Integral, Real
from typing import Any


def check_integer(name: str, value: Any, low: float, high: float = inf, *, optional: bool = False) -> None:
    _check(name, value, Integral, "an integer", low, high, optional)


def check_number(name: str, value: Any, low: float, high: float = inf, *, optional: bool = False) -> None:
    _check(name, value, Real, "a number", low, high, optional)


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def _check(name: str, value: Any, kind: Any, noun: str, low: float, high: float, optional: bool) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not (isinstance(value, kind) and low <= value <= high):
        span = f"of at least {low:g}" if high == inf else f"from {low:g} to {high:,.10g}"
        raise ValueError(f"{name} must be {noun} {span}, not {value!r}.")
