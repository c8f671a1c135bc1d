"""Transient search optimisation."""

from dataclasses import dataclass
from math import cos, exp, pi, sin

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.compiling import compiled


def transient_move(
    run: Run, positions: Floats, moving: NDArray[np.bool_], tso_k: int, *, shared_draw: bool
) -> None:
    """In place, these agents decay toward the best position or oscillate around it, as a coin falls."""
    draws = run.rng.random((len(positions), 3))
    if shared_draw:
        draws[:, :2] = draws[0, :2]
    _transient(positions, moving, run.best, 2.0 - 2 * run.progress, int(tso_k), draws)


@compiled
def _transient(
    positions: Floats, moving: NDArray[np.bool_], best: Floats, z: float, k: int, draws: Floats
) -> None:
    for agent in range(len(positions)):
        if moving[agent]:
            theta = 2 * z * draws[agent, 0] - z
            c = k * z * draws[agent, 1] + 1
            decays = draws[agent, 2] < 0.5
            damping = exp(-theta)
            oscillation = cos(2 * pi * theta) + sin(2 * pi * theta)
            for j in range(len(best)):
                gap = positions[agent, j] - c * best[j]
                positions[agent, j] = best[j] + damping * (gap if decays else oscillation * abs(gap))


@dataclass(frozen=True, kw_only=True)
class TransientSearch(Algorithm):
    """Agents settle on the best position as a switched circuit settles on its steady state."""

    source = "Qais, Hasanien and Alghuwainem (2020)"

    tso_k: int = parameter(1, Range(0, 5))

    def search(self, run: Run) -> Search:
        positions = run.uniform(run.population)
        everyone = np.ones(run.population, bool)
        yield positions
        for _ in run.iterations():
            transient_move(run, positions, everyone, self.tso_k, shared_draw=False)
            yield positions
