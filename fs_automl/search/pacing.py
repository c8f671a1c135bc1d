"""Slow objectives are called a slice at a time, so that a time limit or Ctrl-C need not wait for a batch."""

import time
from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Floats

SLICE_SECONDS = 0.25
_MOST_GROWTH = 8  # one quick row says little about the others


class Paced:
    """Calls an objective on slices of rows, each a multiple of the `workers` that it keeps busy."""

    def __init__(self, objective: Callable[[NDArray[Any]], Floats], workers: int = 1) -> None:
        self._objective, self._workers, self._slice = objective, workers, workers

    def __call__(self, rows: NDArray[Any], deadline: float = inf) -> Floats:
        """The value of each row or, if `time.monotonic()` passes the deadline, of the first few."""
        values, done, now = [], 0, time.monotonic()
        while True:
            part, started = rows[done : done + self._slice], now
            values.append(self._objective(part))
            done, now = done + len(part), time.monotonic()
            self._adapt(len(part), now - started)
            if done == len(rows) or now >= deadline:
                return values[0] if len(values) == 1 else np.concatenate(values)

    def _adapt(self, count: int, seconds: float) -> None:
        if count == self._slice or seconds > SLICE_SECONDS:
            affordable = count * min(_MOST_GROWTH, SLICE_SECONDS / (seconds or 1e-9))
            self._slice = max(1, int(affordable / self._workers)) * self._workers
