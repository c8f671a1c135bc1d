"""Dung beetle optimiser."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.operators import keep_better

ROLE_CUTS = 0.2, 0.4, 0.63
"""Where the rollers, the breeders and the foragers end. The rest are thieves."""


@dataclass(frozen=True, kw_only=True)
class DungBeetle(Algorithm):
    """Beetles roll, breed, forage or steal, each from its own best position."""

    source = "Xue and Shen (2022)"

    light: float = parameter(0.3, Range(0.05, 1))
    deflection: float = parameter(0.1, Range(0.01, 0.2))
    theft: float = parameter(0.5, Range(0.1, 1))

    def search(self, run: Run) -> Search:
        beetles = run.uniform(run.population)
        fitness = yield beetles
        own_best = beetles.copy()
        earlier_best = beetles.copy()
        own_fitness = fitness.copy()
        cuts = [round(cut * run.population) for cut in ROLE_CUTS]
        rollers = slice(cuts[0])
        others = slice(cuts[0], None)
        for _ in run.iterations():
            best = run.best
            worst = beetles[fitness.argmax()]
            beetles[rollers] = self._roll(run, own_best[rollers], earlier_best[rollers], worst)
            fitness[rollers] = yield beetles[rollers]

            leader = beetles[fitness.argmin()]
            _, breeders, foragers, thieves = np.split(own_best, cuts)
            distance = np.abs(thieves - leader) + np.abs(thieves - best)
            thefts = best + self.theft * run.rng.standard_normal(thieves.shape) * distance
            beetles[others] = np.vstack([_breed(run, breeders, leader), _forage(run, foragers, best), thefts])
            fitness[others] = yield beetles[others]

            earlier_best = own_best.copy()
            keep_better(own_best, own_fitness, beetles, fitness)

    def _roll(self, run: Run, own_best: Floats, earlier_best: Floats, worst: Floats) -> Floats:
        rng = run.rng
        each = (len(own_best), 1)
        if rng.random() < 0.9:
            side = np.where(rng.random(each) < 0.1, -1, 1)
            return own_best + self.light * np.abs(own_best - worst) + side * self.deflection * earlier_best
        degrees = rng.integers(1, 181, each)
        slope = np.where(degrees % 90 == 0, 0, np.tan(np.radians(degrees)))
        return own_best + slope * np.abs(own_best - earlier_best)


def _breed(run: Run, own_best: Floats, leader: Floats) -> Floats:
    low, high = _territory(run, leader)
    first, second = run.rng.random((2, *own_best.shape))
    return (leader + first * (own_best - low) + second * (own_best - high)).clip(low, high)


def _forage(run: Run, own_best: Floats, best: Floats) -> Floats:
    low, high = _territory(run, best)
    normal = run.rng.standard_normal((len(own_best), 1))
    uniform = run.rng.random(own_best.shape)
    return own_best + normal * (own_best - low) + uniform * (own_best - high)


def _territory(run: Run, centre: Floats) -> tuple[Floats, Floats]:
    reach = np.abs(centre) * (1 - run.progress)
    return np.maximum(centre - reach, run.low), np.minimum(centre + reach, run.high)
