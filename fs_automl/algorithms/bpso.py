"""Binary particle swarm optimisation, with any of the eight transfer functions."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.operators import falling_weight, keep_better, random_bits
from fs_automl.algorithms.pso import attraction
from fs_automl.algorithms.transfer import MAX_VELOCITY, S_SHAPED, V_SHAPED


@dataclass(frozen=True, kw_only=True)
class BinaryParticleSwarm(Algorithm):
    """A particle's velocity gives the chance that each bit is on, or that it is inverted."""

    source = "The standard binary form of PSO"
    encoding = "bits"
    continuous = False

    w_max: float = parameter(0.9, Range(0.7, 1))
    w_min: float = parameter(0.4, Range(0.2, 1))
    c1: float = parameter(2.0, Range(0.5, 3))
    c2: float = parameter(2.0, Range(0.5, 3))
    transfer: str = parameter("s2", [*S_SHAPED, *V_SHAPED], valid=(*S_SHAPED, *V_SHAPED))

    def search(self, run: Run) -> Search:
        swarm = random_bits(run, run.population)
        own_fitness = yield swarm
        own_best = swarm.copy()
        velocity = np.zeros_like(swarm)
        for _ in run.iterations():
            self.move(run, swarm, velocity, attraction(run, swarm, own_best, run.best, self.c1, self.c2))
            keep_better(own_best, own_fitness, swarm, (yield swarm))

    def move(self, run: Run, swarm: Floats, velocity: Floats, pull: Floats) -> None:
        """Update the velocities, and draw the bits from them. Both arrays change in place."""
        velocity *= falling_weight(self.w_max, self.w_min, run.progress)
        velocity += pull
        velocity.clip(-MAX_VELOCITY, MAX_VELOCITY, out=velocity)
        draws = run.rng.random(swarm.shape)
        if self.transfer in S_SHAPED:
            swarm[:] = draws < S_SHAPED[self.transfer](velocity)
        else:
            swarm[:] = swarm != (draws < V_SHAPED[self.transfer](velocity))
