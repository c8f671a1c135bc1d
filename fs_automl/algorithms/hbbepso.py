"""HBBEPSO: binary bats that explore, and an enhanced particle swarm that converges. An approximation."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.abba import AdaptiveBinaryBat
from fs_automl.algorithms.bpso import BinaryParticleSwarm
from fs_automl.algorithms.contract import Range, Run, Search, parameter
from fs_automl.algorithms.operators import keep_better
from fs_automl.algorithms.pso import attraction


@dataclass(frozen=True, kw_only=True)
class BatParticleSwarm(BinaryParticleSwarm):
    """Each agent takes a binary bat's step, and then a binary particle's with a third pull.

    Parameters
    ----------
    c3 : float, default=0.5
        The pull toward the best agent after the bats' step. The source's value was not available.
    f_max, r0 : float, default=2 and 0.1
        The bats' highest frequency and their final pulse rate.
    """

    source = "Presumably Tawhid and Dsouza (2018), approximated from its abstract"
    reconstructed = True

    c3: float = parameter(0.5, Range(0, 2))
    f_max: float = parameter(2.0, Range(1, 3))
    r0: float = parameter(0.1, Range(0.02, 0.9, log=True), valid=(0, 1))

    def search(self, run: Run) -> Search:
        bat = AdaptiveBinaryBat(eta=0.0, reference="best", f_max=self.f_max, r0=self.r0)
        colony = yield from bat.start(run)
        own_best = colony.bats.copy()
        own_fitness = colony.fitness.copy()
        velocity = np.zeros_like(own_best)
        for iteration in run.iterations():
            yield from bat.fly(run, colony, iteration)
            swarm = colony.bats
            keep_better(own_best, own_fitness, swarm, colony.fitness)
            pull = attraction(run, swarm, own_best, run.best, self.c1, self.c2)
            pull += self.c3 * run.rng.random(swarm.shape) * (swarm[colony.fitness.argmin()] - swarm)
            self.move(run, swarm, velocity, pull)
            colony.fitness = yield swarm
            keep_better(own_best, own_fitness, swarm, colony.fitness)
