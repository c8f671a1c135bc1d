"""HS-SSA: the salp swarm with a hybrid strategy."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fs_automl.algorithms.contract import (
    EncodingName,
    Floats,
    Range,
    Run,
    Search,
    SigmoidAlgorithm,
    parameter,
)
from fs_automl.algorithms.operators import flip, flip_at_random
from fs_automl.algorithms.ssa import advance
from fs_automl.algorithms.tso import transient_move

QUARTER_PROBABILITIES = np.array([0.8, 0.6, 0.4, 0.2])
"""How likely a ranked start is to select a feature from each quarter of the ranking."""
MOST_FLIPS = 5


@dataclass(frozen=True, kw_only=True)
class HybridSalpSwarm(SigmoidAlgorithm):
    """Salps with a start ranked by mutual information, transient moves, and local search on a stall."""

    source = "Yu and Dong (2024), doi:10.11992/tis.202209040"
    encoding: ClassVar[EncodingName] = "unit-sigmoid"
    continuous = False

    dsa_rounds: int = parameter(5, Range(1, 15))
    tso_k: int = parameter(3, Range(0, 5))
    ranked_share: float = parameter(0.6, Range(0.2, 1), valid=(0, 1))
    stall_limit: int = parameter(3, Range(2, 10), valid=(1, np.inf))

    def search(self, run: Run) -> Search:
        chain = self.ranked_start(run, run.population)
        yield chain
        stall = 0
        for _ in run.iterations():
            record = run.best_fitness
            self._move(run, chain)
            fitness = yield chain
            stall = 0 if run.best_fitness < record else stall + 1
            if stall == self.stall_limit:
                stall = 0
                local_search = self._early_search if run.progress < 0.5 else self._late_search
                yield from local_search(run, chain, fitness)

    def ranked_start(self, run: Run, count: int) -> Floats:
        positions = run.uniform(count)
        ranked = round(self.ranked_share * count)
        probability = np.empty(run.dimensions)
        probability[run.ranking] = QUARTER_PROBABILITIES[4 * np.arange(run.dimensions) // run.dimensions]
        selected = run.rng.random((ranked, run.dimensions)) < probability
        positions[:ranked] = (selected + 1 - positions[:ranked]) / 2
        return positions

    def _move(self, run: Run, chain: Floats) -> None:
        follows = run.rng.random(run.population) > 0.5
        follows[0] = True
        transient_move(run, chain, ~follows, self.tso_k, shared_draw=True)
        advance(run, chain, follows)

    def _early_search(self, run: Run, chain: Floats, fitness: Floats) -> Search:
        """Replace the worse half with fresh agents and neighbours of the best."""
        half = run.population // 2
        fresh = self.ranked_start(run, half // 2)
        counts = run.rng.integers(1, MOST_FLIPS + 1, half - len(fresh))
        newcomers = np.array(
            [*fresh, *(flip_at_random(run.best.copy(), n, run.rng) for n in counts.tolist())]
        )
        yield newcomers
        chain[fitness.argsort(kind="stable")[-half:]] = newcomers

    def _late_search(self, run: Run, chain: Floats, fitness: Floats) -> Search:
        """Try swapping the best's weakest features for the strongest it lacks, and try random flips."""
        centre = None
        for drop, add, count in run.rng.integers(1, MOST_FLIPS + 1, (self.dsa_rounds, 3)).tolist():
            if centre is not run.best:
                centre = run.best
                selected = run.best[run.ranking] > 0.5
                weakest = run.ranking[selected][::-1][:MOST_FLIPS].tolist()
                strongest = run.ranking[~selected][:MOST_FLIPS].tolist()
            pair = np.array([centre, centre])
            for feature in weakest[:drop] + strongest[:add]:
                flip(pair[0], feature)
            flip_at_random(pair[1], count, run.rng)
            pair_fitness = yield pair
            if centre is run.best:
                better = pair_fitness.argmin()
                worst = fitness.argmax()
                chain[worst] = pair[better]
                fitness[worst] = pair_fitness[better]
