"""Salp swarm algorithm."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Run, Search
from fs_automl.algorithms.operators import into_box


def leader_move(run: Run) -> Floats:
    reach = 2 * np.exp(-((4 * run.progress) ** 2))
    side, distance = run.rng.random((2, run.dimensions))
    return run.best + np.where(side < 0.5, reach, -reach) * into_box(run, distance)


def follow(chain: Floats, followers: Iterable[int]) -> None:
    """Move each follower halfway to its predecessor, which has already moved."""
    for index in followers:
        salp = chain[index]
        salp += chain[index - 1]
        salp *= 0.5


@dataclass(frozen=True, kw_only=True)
class SalpSwarm(Algorithm):
    """A leader circles the best position, and a chain of followers trails it."""

    source = "Yu and Dong (2024), as the base of HS-SSA"

    def search(self, run: Run) -> Search:
        chain = run.uniform(run.population)
        yield chain
        for _ in run.iterations():
            chain[0] = leader_move(run)
            follow(chain, range(1, run.population))
            yield chain
