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
        self._objective = objective
        self._workers = workers
        self._slice = workers

    def __call__(self, rows: NDArray[Any], deadline: float = inf) -> Floats:
        """The value of each row or, if `time.monotonic()` passes the deadline, of the first few."""
        values = []
        done = 0
        now = time.monotonic()
        while True:
            part = rows[done : done + self._slice]
            started = now
            values.append(self._objective(part))
            done = done + len(part)
            now = time.monotonic()
            self._adapt(len(part), now - started)
            if done == len(rows) or now >= deadline:
                return values[0] if len(values) == 1 else np.concatenate(values)

    def _adapt(self, count: int, seconds: float) -> None:
        if count == self._slice or seconds > SLICE_SECONDS:
            affordable = count * min(_MOST_GROWTH, SLICE_SECONDS / (seconds or 1e-9))
            self._slice = max(1, int(affordable / self._workers)) * self._workers
