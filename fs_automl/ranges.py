"""The ranges within which parameters are tuned."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Range:
    """An interval to tune within.

    Parameters
    ----------
    low, high : float
        The ends, both included. Integer ends give integer values.
    log : bool, default=False
        Whether values are drawn on a log scale.
    step : int, default=1
        The distance between integer values.
    """

    low: float
    high: float
    log: bool = False
    step: int = 1


Ranges = dict[str, Range | list[Any]]
"""For each parameter, an interval or a list of choices."""
