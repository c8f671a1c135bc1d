"""Salp swarm algorithm."""

from dataclasses import dataclass
from math import exp

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.operators import into_box
from fs_automl.compiling import compiled

DECAY = 4.0


def leader_move(run: Run, decay: float = DECAY) -> Floats:
    side, distance = run.rng.random((2, run.dimensions))
    return run.best + np.copysign(2 * exp(-((decay * run.progress) ** 2)), side - 0.5) * into_box(
        run, distance
    )


def advance(run: Run, chain: Floats, moving: NDArray[np.bool_], decay: float = DECAY) -> None:
    """Move these salps in place: the first as the leader, and the others as followers."""
    if moving[0]:
        chain[0] = leader_move(run, decay)
    _follow(chain, moving)


@compiled
def _follow(chain: Floats, moving: NDArray[np.bool_]) -> None:
    """Each follower goes halfway to its predecessor, which has already moved."""
    for salp in range(1, len(chain)):
        if moving[salp]:
            for j in range(chain.shape[1]):
                chain[salp, j] = (chain[salp, j] + chain[salp - 1, j]) / 2


@dataclass(frozen=True, kw_only=True)
class SalpSwarm(Algorithm):
    """A leader circles the best position, and a chain of followers trails it."""

    source = "Yu and Dong (2024), as the base of HS-SSA"

    decay: float = parameter(DECAY, Range(0.5, 8, log=True))
    """How fast the leader's reach shrinks."""

    def search(self, run: Run) -> Search:
        chain = run.uniform(run.population)
        everyone = np.ones(run.population, bool)
        yield chain
        for _ in run.iterations():
            advance(run, chain, everyone, self.decay)
            yield chain
