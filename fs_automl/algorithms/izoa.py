"""IZOA: zebra optimisation with a Hénon start, a falling weight and golden sine defence. ZOA is a variant."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fs_automl.algorithms.chaos import henon_sequences
from fs_automl.algorithms.contract import (
    EncodingName,
    Floats,
    Range,
    Run,
    Search,
    SigmoidAlgorithm,
    parameter,
)
from fs_automl.algorithms.operators import greedy, into_box

_TAU = (np.sqrt(5) - 1) / 2
GOLDEN_CUTS = np.pi * (1 - 2 * _TAU), np.pi * (2 * _TAU - 1)
"""The two golden sections of [-pi, pi]."""


@dataclass(frozen=True, kw_only=True)
class ImprovedZebra(SigmoidAlgorithm):
    """Zebras forage toward a pioneer and then defend themselves, keeping only the moves that gain."""

    source = "Wang, Wang, Yang, Fei and Zheng (2024), Modern Electronics Technique no. 18"
    # The moves shrink positions toward 0, so only their proportions carry meaning.
    encoding: ClassVar[EncodingName] = "relative-sigmoid"

    weight_rate: float = parameter(10.0, Range(1, 15), needs="weight_rate")
    henon_start: bool = True
    golden_sine: bool = True

    def half_width(self, dimensions: int) -> float:
        return 4.0

    def search(self, run: Run) -> Search:
        rng = run.rng
        if self.henon_start:
            herd = into_box(run, henon_sequences(run.population, run.dimensions, rng))
        else:
            herd = run.uniform(run.population)
        fitness = yield herd
        for _ in run.iterations():
            pioneer = run.best
            weight = np.exp(-((self.weight_rate * run.progress) ** 2))
            foraging = weight * herd + rng.random(herd.shape) * (pioneer - _once_or_twice(herd, rng))
            yield from greedy(herd, fitness, foraging)

            attacked = herd[rng.integers(run.population)]
            flees = rng.random((run.population, 1)) <= 0.5
            if self.golden_sine:
                c1, c2 = GOLDEN_CUTS
                gap = np.where(
                    flees, c1 * pioneer - c2 * herd, c1 * attacked - c2 * _once_or_twice(herd, rng)
                )
                turn, reach = np.pi * rng.random((2, run.population, 1))
                sine = np.sin(2 * turn)
                defence = herd * np.abs(sine) - reach * sine * np.abs(gap)
            else:
                draw = rng.random(herd.shape)
                zigzag = 0.01 * (2 * draw - 1) * (1 - run.progress) * herd
                defence = herd + np.where(flees, zigzag, draw * (attacked - _once_or_twice(herd, rng)))
            yield from greedy(herd, fitness, defence)


def _once_or_twice(herd: Floats, rng: np.random.Generator) -> Floats:
    """The paper's I * x, where each zebra draws I from 1 and 2."""
    return herd * np.where(rng.random((len(herd), 1)) < 0.5, 1.0, 2.0)
