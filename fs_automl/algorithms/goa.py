"""Grasshopper optimisation algorithm."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.checks import check_integer

C_MIN = 1e-5
C_MAX = 1.0
STEP_GAIN = 30.0  # As published, the step is too short to switch a feature.
MOST_GRASSHOPPERS = 5_000  # Memory grows with the number of pairs.


def falling_coefficient(progress: float) -> float:
    return C_MAX - progress * (C_MAX - C_MIN)


def swarm_move(run: Run, swarm: Floats, c1: float, c2: float, step_gain: float) -> Floats:
    """The best position, plus the sum of the social forces on each grasshopper."""
    check_integer("A grasshopper population", len(swarm), 2, MOST_GRASSHOPPERS)
    distance = pdist(swarm)
    folded = 2 + distance % 2
    force = 0.5 * np.exp(-folded / 1.5) - np.exp(-folded)
    pull = squareform(np.divide(force, distance, out=np.zeros_like(force), where=distance > 1e-12))
    np.fill_diagonal(pull, -pull.sum(axis=1))
    pull *= c1 * c2 * (step_gain if run.binary else 1) / 2
    # Unlike BLAS, einsum rounds alike on any number of threads. Centring keeps close agents from cancelling.
    return run.best + (run.high - run.low) * np.einsum("il,ld->id", pull, swarm - run.best)


@dataclass(frozen=True, kw_only=True)
class Grasshopper(Algorithm):
    """Agents attract and repel each other around the best position, ever more weakly."""

    source = "Saremi, Mirjalili and Lewis (2017)"

    step_gain: float = parameter(STEP_GAIN, Range(1, 300, log=True), masks_only=True)

    def search(self, run: Run) -> Search:
        swarm = run.uniform(run.population)
        yield swarm
        for _ in run.iterations():
            c = falling_coefficient(run.progress)
            swarm = swarm_move(run, swarm, c, c, self.step_gain)
            yield swarm
