"""SCADE: the sine cosine algorithm with differential evolution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Range, Run, Search, parameter
from fs_automl.algorithms.iwccsca import SineCosineFamily, sine_cosine_step
from fs_automl.algorithms.operators import greedy


@dataclass(frozen=True, kw_only=True)
class SineCosineEvolution(SineCosineFamily):
    """After each sine cosine swing, every agent tries a blend of three others."""

    source = "Nenavath and Jatoth (2018), from a third party's version"

    crossover_rate: float = parameter(0.8, Range(0.1, 1), valid=(0, 1))

    def search(self, run: Run) -> Search:
        rng = run.rng
        positions = run.uniform(run.population)
        yield positions
        agents = np.arange(run.population)
        for _ in run.iterations():
            positions += sine_cosine_step(run, positions, self.a * (1 - run.progress))
            fitness = yield positions
            base, plus, minus = positions[three_others(run.population, rng)]
            mutants = base + rng.uniform(0.2, 0.8, positions.shape) * (plus - minus)
            crosses = rng.random(positions.shape) < self.crossover_rate
            crosses[agents, rng.integers(run.dimensions, size=run.population)] = True
            yield from greedy(positions, fitness, np.where(crosses, mutants, positions))


def three_others(count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Column i holds three distinct agents other than i."""
    taken = [np.arange(count)]
    for _ in range(3):
        pick = rng.integers(count - len(taken), size=count)
        for skipped in np.sort(taken, axis=0):
            pick += pick >= skipped
        taken.append(pick)
    return np.array(taken[1:])
