"""Ways to watch an algorithm: through the real driver, or step by step with chosen draws and fitness."""

from itertools import count

import numpy as np

from fs_automl.algorithms import get_algorithm
from fs_automl.search.constraints import Constraints
from fs_automl.search.driver import Budget, minimise
from fs_automl.search.subsets import SubsetProblem

FIVE = "hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"


class HiddenMask(SubsetProblem):
    """The loss is the share of bits that differ from a random mask. The ranking tells nothing about it."""

    def __init__(self, algorithm, width, ones, seed, alpha=0.99, loss=None, **constraints):
        rng = np.random.default_rng([seed, 1])
        self.hidden = rng.permutation(width) < ones
        merit = rng.random(width)
        self.batches = []
        self.fitness = []
        constraints = Constraints(width, **constraints)
        super().__init__(algorithm, loss or self.distance, constraints, lambda: merit, alpha)

    def distance(self, masks):
        return (masks != self.hidden).mean(axis=1)

    def evaluate(self, positions, *arguments):
        assert ((self.low <= positions) & (positions <= self.high)).all()
        masks, fitness = super().evaluate(positions, *arguments)
        self.batches.append(masks.copy())
        self.fitness.append(fitness.copy())
        return masks, fitness


def search(algo, params=None, *, width=20, ones=7, seed=0, budget=None, callbacks=(), **options):
    algorithm = get_algorithm(algo, params)
    problem = HiddenMask(algorithm, width, ones, seed, **options)
    budget = budget or Budget(population=10, iterations=12)
    return minimise(algorithm, problem, budget, np.random.default_rng(seed), callbacks), problem


class FixedDraws:
    """A generator whose every uniform draw is one number, so that a rule can be worked out by hand."""

    def __init__(self, draw):
        self._draw = draw
        self._real = np.random.default_rng(0)

    def random(self, size=None):
        return self._draw if size is None else np.full(size, self._draw)

    def uniform(self, low, high, size=None):
        return low + (high - low) * self.random(size)

    def integers(self, low, high=None, size=None):
        low, high = (0, low) if high is None else (low, high)
        return np.floor(self.uniform(low, high, size)).astype(int)

    def standard_normal(self, size):
        return np.ones(size)

    def __getattr__(self, name):
        return getattr(self._real, name)


class Stage:
    """Plays the driver, without clipping or decoding. `best` and `progress` stay as the test sets them."""

    def __init__(
        self, algo=None, params=None, *, draw=None, population=6, dimensions=5, box=(0.0, 1.0), progress=0.2
    ):
        self.rng = np.random.default_rng(0) if draw is None else FixedDraws(draw)
        self.population = population
        self.dimensions = dimensions
        self.progress = progress
        (self.low, self.high) = box
        self.binary = box == (0, 1)
        source = np.random.default_rng(1)
        self.start = source.uniform(*box, (population, dimensions))
        self.best = source.uniform(*box, dimensions)
        self.best_fitness = -1.0
        self.ranking = np.arange(dimensions)
        self.search = algo and get_algorithm(algo, params).search(self)

    def iterations(self):
        return count(1)

    def uniform(self, count):
        return self.rng.uniform(self.low, self.high, (count, self.dimensions))

    def first_move(self):
        """Put the agents at `start` with fitness 0, 1, 2 and so on, and return their next candidates."""
        next(self.search)[:] = self.start
        return self.answer(np.arange(self.population))

    def answer(self, fitness):
        self.losses = np.array(fitness, float)
        return self.search.send(self.losses.copy())
