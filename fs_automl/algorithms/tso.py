"""Transient search optimisation."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter


def transient_move(run: Run, positions: Floats, tso_k: int, *, shared_draw: bool) -> Floats:
    """Each agent decays toward the best position or oscillates around it, with equal probability."""
    z = 2 - 2 * run.progress
    first, second = run.rng.random(2) if shared_draw else run.rng.random((2, len(positions), 1))
    theta = 2 * z * first - z
    gap = positions - (tso_k * z * second + 1) * run.best
    oscillation = np.cos(2 * np.pi * theta) + np.sin(2 * np.pi * theta)
    decays = run.rng.random((len(positions), 1)) < 0.5
    return run.best + np.exp(-theta) * np.where(decays, gap, oscillation * np.abs(gap))


@dataclass(frozen=True, kw_only=True)
class TransientSearch(Algorithm):
    """Agents settle on the best position as a switched circuit settles on its steady state."""

    source = "Qais, Hasanien and Alghuwainem (2020)"

    tso_k: int = parameter(1, Range(0, 5))

    def search(self, run: Run) -> Search:
        positions = run.uniform(run.population)
        yield positions
        for _ in run.iterations():
            positions = transient_move(run, positions, self.tso_k, shared_draw=False)
            yield positions
