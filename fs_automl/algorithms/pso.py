"""Particle swarm optimisation."""

from dataclasses import dataclass

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.operators import keep_better


def attraction(run: Run, swarm: Floats, own_best: Floats, best: Floats, c1: float, c2: float) -> Floats:
    """The pull on each particle from its own best position and from the swarm's."""
    first, second = run.rng.random((2, *swarm.shape))
    return c1 * first * (own_best - swarm) + c2 * second * (best - swarm)


def start_velocity(run: Run) -> Floats:
    return run.uniform(run.population) - (run.low + run.high) / 2


def limited(run: Run, velocity: Floats) -> Floats:
    limit = (run.high - run.low) / 2
    return velocity.clip(-limit, limit)


@dataclass(frozen=True, kw_only=True)
class ParticleSwarm(Algorithm):
    """Particles coast, pulled toward their own best position and the swarm's."""

    source = "Too's Wrapper-Feature-Selection-Toolbox"

    w: float = parameter(0.9, Range(0.3, 1))
    c1: float = parameter(2.0, Range(0.5, 3))
    c2: float = parameter(2.0, Range(0.5, 3))

    def search(self, run: Run) -> Search:
        swarm = run.uniform(run.population)
        velocity = start_velocity(run)
        own_fitness = yield swarm
        own_best = swarm.copy()
        for _ in run.iterations():
            pull = attraction(run, swarm, own_best, run.best, self.c1, self.c2)
            velocity = limited(run, self.w * velocity + pull)
            swarm += velocity
            keep_better(own_best, own_fitness, swarm, (yield swarm))
