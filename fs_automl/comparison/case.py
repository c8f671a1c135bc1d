"""What a comparison needs of a problem, be it a table or a function."""

import time
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats
from fs_automl.comparison.entrants import Entrant
from fs_automl.search.driver import best_after
from fs_automl.tuning.space import Ranges

Record = dict[str, Any]
"""Plain values, as they are stored."""
CURVE_POINTS = 60
TUNING_SPLITS = 3
RUN, TUNING, SPLIT = range(3)
WARM_UP: dict[str, Any] = {"population": 4, "iterations": 2, "max_evaluations": None}
"""The budget of a search that compiles, or loads what is compiled, off the clock."""


class Case(Protocol):
    def facts(self) -> Record:
        """Its row in the table of problems."""

    def identity(self) -> Record:
        """What must be the same for stored runs to count."""

    def study_of(self, run: int) -> int:
        """Which tuning a run takes its parameters from."""

    def space(self, algorithm: Algorithm) -> Ranges: ...

    def tuning_loss(self, entrant: Entrant, study: int) -> Callable[[Algorithm, int], float]:
        """The loss of the entrant's algorithm with other parameters, on the tuner's n-th split and seed."""

    def run(self, entrant: Entrant, run: int) -> Record:
        """One search: its measures, and its `curve`."""


def seed_for(seed: int, purpose: int, *numbers: int) -> int:
    """Independent of the algorithm and the problem, so that adding one changes no other's result."""
    return int(np.random.SeedSequence((seed, purpose, *numbers)).generate_state(1)[0] // 2)


def timed(search: Callable[[], Any]) -> tuple[Any, Record]:
    started = time.perf_counter()
    used = time.process_time()
    result = search()
    return result, {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - used}


def curve_of(history: Floats, population: int) -> list[list[float]]:
    """From the first population's best to the end, in equally many points for every run."""
    steps = np.linspace(min(population, history[-1, 0]), history[-1, 0], CURVE_POINTS).round()
    return np.column_stack([steps, best_after(history, steps)]).tolist()
