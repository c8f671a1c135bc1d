"""Competitive swarm optimiser."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter


@dataclass(frozen=True, kw_only=True)
class CompetitiveSwarm(Algorithm):
    """Agents meet in random pairs, and only the loser moves: toward the winner and the swarm's mean."""

    source = "Gu, Cheng and Jin (2018)"

    phi: float = parameter(0.1, Range(0.0, 0.3))

    def search(self, run: Run) -> Search:
        swarm = run.uniform(run.population)
        half = run.population // 2
        fitness = yield swarm
        velocity = np.zeros_like(swarm)
        for _ in run.iterations():
            for _ in range(2):
                lower, higher = np.sort(
                    run.rng.permutation(run.population)[: 2 * half].reshape(2, -1), axis=0
                )
                winners, losers = np.where(
                    fitness[lower] <= fitness[higher], (lower, higher), (higher, lower)
                )
                coast, to_winner, to_mean = run.rng.random((3, half, run.dimensions))
                moved = swarm[losers]
                velocity[losers] = (
                    coast * velocity[losers]
                    + to_winner * (swarm[winners] - moved)
                    + self.phi * to_mean * (swarm.mean(axis=0) - moved)
                )
                moved += velocity[losers]
                fitness[losers] = yield moved
                swarm[losers] = moved
