"""SBOA: the butterfly optimisation algorithm with an S-shaped transfer function."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Range, Run, Search, SigmoidAlgorithm, parameter
from fs_automl.algorithms.operators import greedy


@dataclass(frozen=True, kw_only=True)
class SigmoidButterfly(SigmoidAlgorithm):
    """Butterflies drift toward the best or at random, as far as their scent allows, and keep what gains."""

    source = "Arora and Anand (2019), approximated from Arora and Singh's continuous version"
    reconstructed = True
    continuous = False

    modality: float = parameter(0.01, Range(0.005, 1, log=True), valid=(1e-6, 100))
    exponent: float = parameter(0.1, Range(0.05, 0.5), valid=(0, 1))
    toward_best: float = parameter(0.8, Range(0.2, 1), valid=(0, 1))

    def search(self, run: Run) -> Search:
        rng = run.rng
        swarm = run.uniform(run.population)
        fitness = yield swarm
        modality = self.modality
        spent = 0.0
        for _ in run.iterations():
            coin, first, second = rng.random((3, run.population, 1))
            a = rng.integers(run.population, size=run.population)
            b = (a + rng.integers(1, run.population, run.population)) % run.population
            drift = np.where(
                coin < self.toward_best, first * second * run.best - swarm, first**2 * swarm[a] - swarm[b]
            )
            scent = modality * np.abs(fitness[:, None]) ** self.exponent
            yield from greedy(swarm, fitness, swarm + scent * drift)
            modality = modality + 0.025 * (run.progress - spent) / modality
            spent = run.progress
