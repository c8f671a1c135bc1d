"""Checks of users' parameters, with messages that name the parameter."""

import secrets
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


def seed_of(random_state: Any) -> int:
    """A seed from an integer, a NumPy generator, or None for a fresh one. Global state is left alone."""
    if hasattr(random_state, "bytes"):
        return int.from_bytes(random_state.bytes(4)) // 2
    check_integer("random_state", random_state, 0, 2**32 - 1, optional=True)
    return secrets.randbits(31) if random_state is None else int(random_state)
