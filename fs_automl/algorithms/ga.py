"""Genetic algorithm."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter
from fs_automl.algorithms.operators import random_bits, survivors


@dataclass(frozen=True, kw_only=True)
class Genetic(Algorithm):
    """Roulette selection, one-point crossover and mutation; the best of parents and children survive."""

    source = "Too's Wrapper-Feature-Selection-Toolbox"
    encoding = "bits"

    crossover_rate: float = parameter(0.8, Range(0.3, 1), valid=(0.01, 1))
    mutation_rate: float = parameter(0.01, Range(0.001, 0.2, log=True), valid=(0, 1))

    def search(self, run: Run) -> Search:
        rng = run.rng
        parents = random_bits(run, run.population) if run.binary else run.uniform(run.population)
        fitness = yield parents
        for _ in run.iterations():
            floor = min(0.0, fitness.min()) if run.binary else fitness.min()
            weights = 1 / (1 + (fitness - floor))
            matings = rng.binomial(run.population, self.crossover_rate)
            couples = parents[rng.choice(run.population, (2, matings), p=weights / weights.sum())]
            before_cut = np.arange(run.dimensions) < rng.integers(1, max(2, run.dimensions), (matings, 1))
            children = np.where(before_cut, couples, couples[::-1]).reshape(-1, run.dimensions)
            mutates = rng.random(children.shape) < self.mutation_rate
            np.copyto(children, 1 - children if run.binary else run.uniform(len(children)), where=mutates)
            parents, fitness = survivors(parents, fitness, children, (yield children))
