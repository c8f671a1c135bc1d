"""Monarch butterfly optimisation."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter
from fs_automl.algorithms.operators import donor_coordinates, levy, survivors

RATIO = 5 / 12
"""The better land's share of the butterflies, and the chance of inheriting from the better side."""


@dataclass(frozen=True, kw_only=True)
class MonarchButterfly(Algorithm):
    """Children take each coordinate from one of two lands or from the best, with a fading flight."""

    source = "Too's Wrapper-Feature-Selection-Toolbox"

    period: float = parameter(1.2, Range(0.5, 2))
    adjusting_rate: float = parameter(RATIO, Range(0.1, 0.9), valid=(0, 1))
    max_step: float = parameter(1.0, Range(0.1, 1000, log=True))

    def search(self, run: Run) -> Search:
        rng = run.rng
        swarm = run.uniform(run.population)
        fitness = yield swarm
        for iteration in run.iterations():
            first, second = np.split(swarm[fitness.argsort(kind="stable")], [ceil(5 * run.population / 12)])
            migrants = np.where(
                self.period * rng.random(first.shape) <= RATIO,
                donor_coordinates(first, len(first), rng),
                donor_coordinates(second, len(first), rng),
            )
            flight = self.max_step * (levy(rng, second.shape) - 0.5) / iteration**2
            flies = rng.random(second.shape) > self.adjusting_rate
            wanderers = donor_coordinates(second, len(second), rng) + flies * flight
            children = np.vstack([migrants, np.where(rng.random(second.shape) <= RATIO, run.best, wanderers)])
            swarm, fitness = survivors(swarm, fitness, children, (yield children))
