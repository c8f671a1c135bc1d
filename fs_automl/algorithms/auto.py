"""Our own search: estimate each feature's chance of belonging, instead of chasing the one best mask."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from fs_automl.algorithms.contract import WORST, Algorithm, Floats, Range, Run, Search, parameter

_WEIGHED = 200  # features whose effect is measured; the rest stay as the ranking has them
_EXPLORATION = 0.04  # a settled feature still flips this often, or its effect could not be measured
_HEADROOM = 1.5  # a search can use more features than the best prefix of the ranking holds
_DISCOUNT = 0.8  # on a measured effect, since the rows that show it also vote for each other
_LEAST_LOSS = 0.1  # below it, a few rows would count as overwhelming evidence


@dataclass(frozen=True, kw_only=True)
class Auto(Algorithm):
    """Mean-field inference over masks: a ranking is the prior, and the loss is the likelihood.

    Masks are drawn from each feature's chance. A ridge regression of their fitness on their bits gives each
    feature's mean effect, and its log odds move toward `prior - trust * rows * effect / loss`. At a trust
    of 1/2, the second term is the log-likelihood ratio of Gaussian errors.
    """

    source = "This project"
    encoding = "unit"
    continuous = False
    ranker = "trees"
    protected = True
    follows_path = True

    trust: float = parameter(0.5, Range(0.1, 3, log=True))
    steepness: float = parameter(2.0, Range(0.5, 4, log=True))
    """How fast the prior's log odds fall with the log of a feature's rank."""
    thrift: float = parameter(0.04, Range(0, 0.15))
    """The loss that all the features together must save. Without it, chance gains keep useless ones in."""
    step: float = parameter(0.25, valid=(0.001, 1))

    def space(self, dimensions: int | None = None) -> dict[str, Range | list[Any]]:
        return super().space()  # without `start_share`, since the ranking gives the start

    def search(self, run: Run) -> Search:
        place = np.argsort(run.ranking) + 0.5
        sizes = np.geomspace(1, run.dimensions, run.population).round()
        prefixes = sizes[:, None] / (sizes[:, None] + place)
        fitness = yield prefixes
        size = _HEADROOM * self._likely_size(run, (prefixes > 0.5).sum(axis=1).clip(1), fitness)

        weighed = run.ranking[:_WEIGHED]
        prior = (self.steepness * np.log(size / place[weighed])).clip(-12, 2)
        odds = prior.copy()
        rarest = np.minimum(_EXPLORATION, expit(prior))
        gram = np.zeros((len(weighed), len(weighed)))
        moment = np.zeros(len(weighed))
        ridge = (1 + len(weighed) / 20) * np.eye(len(weighed))
        memory = 1 - self.step * 2 / 3
        for _ in run.iterations():
            chances = expit(odds).clip(rarest, 1 - _EXPLORATION)
            # Graded positions tell the driver what to drop first where the size is limited.
            positions = np.tile(0.51 * (place < size), (run.population, 1))
            positions[:, weighed] = 0.5 + (chances - run.rng.random((run.population, len(weighed)))) / 2
            fitness = _finite((yield positions))
            bits = (positions[:, weighed] > 0.5).astype(float)
            bits -= bits.mean(axis=0)
            gram = memory * gram + bits.T @ bits
            moment = memory * moment + fitness @ bits
            effects = _DISCOUNT * np.linalg.solve(gram + ridge, moment) + self.thrift / run.dimensions
            evidence = self.trust * run.rows * effects / max(fitness.mean(), _LEAST_LOSS)
            odds += self.step * ((prior - evidence).clip(-12, 8) - odds)

    def _likely_size(self, run: Run, sizes: Floats, fitness: Floats) -> float:
        """The geometric mean of the ranking's prefixes, weighted by their likelihood."""
        sizes, first = np.unique(sizes, return_index=True)
        fitness = _finite(fitness)[first] + self.thrift / _DISCOUNT * sizes / run.dimensions
        weights = np.exp(
            0.6 * self.trust * run.rows * (fitness.min() - fitness) / max(fitness.min(), _LEAST_LOSS)
        )
        return float(np.exp(np.average(np.log(sizes), weights=weights)))


def _finite(fitness: Floats) -> Floats:
    """Let a failed mask count as the worst of the others."""
    finite = fitness < WORST
    return np.where(finite, fitness, fitness[finite].max() if finite.any() else 1.0)
