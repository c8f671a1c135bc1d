"""BGWOPSO: binary grey wolves with a particle's velocity."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter
from fs_automl.algorithms.gwo import Leaders
from fs_automl.algorithms.operators import random_bits
from fs_automl.algorithms.transfer import steep_sigmoid


@dataclass(frozen=True, kw_only=True)
class BinaryWolfSwarm(Algorithm):
    """Three leaders vote on each bit, and a velocity remembers their earlier votes."""

    source = "Al-Tashi et al. (2019)"
    encoding = "bits"
    continuous = False

    a: float = parameter(2.0, Range(0.5, 4))
    pull: float = parameter(0.5, Range(0.1, 1))

    def search(self, run: Run) -> Search:
        rng = run.rng
        pack = random_bits(run, run.population)
        leaders = Leaders(pack, (yield pack))
        velocity = 0.3 * rng.standard_normal(pack.shape)
        inertia = rng.uniform(0.5, 1)
        for _ in run.iterations():
            swing, draws, reach = rng.random((3, 3, *pack.shape))
            leading = leaders.positions[:, None]
            step = self.a * (1 - run.progress) * (2 * swing - 1) * np.abs(0.5 * leading - inertia * pack)
            votes = np.maximum(leading, draws <= steep_sigmoid(-step))
            velocity = inertia * (velocity + self.pull * (reach * (votes - pack)).sum(axis=0))
            pack[:] = rng.random(pack.shape) <= steep_sigmoid(votes.mean(axis=0)) + velocity
            leaders.challenge(pack, (yield pack))
