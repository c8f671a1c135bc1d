"""Whale optimisation algorithm."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter
from fs_automl.algorithms.operators import donor_coordinates


@dataclass(frozen=True, kw_only=True)
class Whale(Algorithm):
    """Each whale spirals around the best position, or encircles it or another whale."""

    source = "Too's Wrapper-Feature-Selection-Toolbox"

    a: float = parameter(2.0, Range(0.5, 4))
    spiral_share: float = parameter(0.5, Range(0.1, 0.9), valid=(0, 1))

    def search(self, run: Run) -> Search:
        pod = run.uniform(run.population)
        yield pod
        for _ in run.iterations():
            swing, reach, turn, coin = run.rng.random((4, run.population, 1))
            swing = self.a * (1 - run.progress) * (2 * swing - 1)
            turn = 2 * turn - 1
            spiral = run.best + np.abs(run.best - pod) * (np.exp(turn) * np.cos(2 * np.pi * turn))
            prey = np.where(np.abs(swing) < 1, run.best, donor_coordinates(pod, run.population, run.rng))
            pod = np.where(coin < self.spiral_share, spiral, prey - swing * np.abs(2 * reach * prey - pod))
            yield pod
