"""What a comparison needs of a problem, be it a table or a function."""

import time
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats
from fs_automl.comparison.competitors import Competitor
from fs_automl.search.driver import best_after
from fs_automl.tuning.space import Ranges

JSONDict = dict[str, Any]
"""Plain values, as they are stored."""
CURVE_POINTS = 60
TUNING_SPLITS = 3

# The purposes of seeds.
RUN = 0
TUNING = 1
SPLIT = 2

WARM_UP: dict[str, Any] = {"population": 4, "iterations": 2, "max_evaluations": None}
"""The budget of a search that compiles, or loads what is compiled, off the clock."""


class Case(Protocol):
    """One problem of a comparison."""

    def facts(self) -> JSONDict:
        """Its row in the table of problems."""

    def identity(self) -> JSONDict:
        """What must be the same for stored runs to count."""

    def method(self, competitor: Competitor) -> int:
        """The version of the competitor's method, which rises whenever the same settings give other runs."""

    def study_of(self, run: int) -> int:
        """Which tuning a run takes its parameters from."""

    def space(self, algorithm: Algorithm) -> Ranges:
        """The algorithm's parameters that are worth tuning here."""

    def tuning_loss(self, competitor: Competitor, study: int) -> Callable[[Algorithm, int], float]:
        """The loss of the competitor's algorithm with other parameters, on the tuner's n-th split."""

    def run(self, competitor: Competitor, run: int) -> JSONDict:
        """One search: its measures, and its `curve`."""


def seed_for(seed: int, purpose: int, *numbers: int) -> int:
    """Independent of the algorithm and the problem, so that adding one changes no other's result."""
    return int(np.random.SeedSequence((seed, purpose, *numbers)).generate_state(1)[0] // 2)


def timed(search: Callable[[], Any]) -> tuple[Any, JSONDict]:
    """What a call returns, and its seconds by the clock and of CPU time."""
    started = time.perf_counter()
    used = time.process_time()
    result = search()
    return result, {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - used}


def curve_of(history: Floats, population: int) -> list[list[float]]:
    """From the first population's best to the end, in equally many points for every run."""
    steps = np.linspace(
        np.clip(population, history[0, 0], history[-1, 0]), history[-1, 0], CURVE_POINTS
    ).round()
    return np.column_stack([steps, best_after(history, steps)]).tolist()
