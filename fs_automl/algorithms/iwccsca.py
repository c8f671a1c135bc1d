"""IWCCSCA: sine cosine with inertia weight and Cauchy or chaos mutation. SCA is a variant."""

from dataclasses import dataclass
from math import expm1

import numpy as np

from fs_automl.algorithms.chaos import logistic_step
from fs_automl.algorithms.contract import Floats, Range, Run, Search, SigmoidAlgorithm, parameter
from fs_automl.algorithms.operators import falling_weight


def sine_cosine_step(run: Run, positions: Floats, amplitude: float) -> Floats:
    phase, reach = run.rng.random((2, *positions.shape))
    # The sine and the cosine of a uniform angle have one distribution, so no coin need choose between them.
    wave = np.sin(2 * np.pi * phase, dtype=np.float32)
    return amplitude * np.abs(2 * reach * run.best - positions) * wave


@dataclass(frozen=True, kw_only=True)
class SineCosineFamily(SigmoidAlgorithm):
    """What the sine cosine algorithms share: a first amplitude, and a box wide enough for their swings."""

    a: float = parameter(2.0, Range(0.5, 4))

    def half_width(self, dimensions: int) -> float:
        return 4 * super().half_width(dimensions)


@dataclass(frozen=True, kw_only=True)
class ImprovedSineCosine(SineCosineFamily):
    """Sine cosine swings with a curved amplitude, an inertia weight, and mutation of the best."""

    source = "Chen and Tang (2022), doi:10.11772/j.issn.1001-9081.2021040555, after Mirjalili's SCA"

    curve_k: float = parameter(3.0, Range(1, 5), needs="curve")
    w_max: float = parameter(0.9, Range(0.7, 1), needs="inertia")
    w_min: float = parameter(0.4, Range(0.2, 1), needs="inertia")
    curve: bool = True
    inertia: bool = True
    mutation: bool = True

    @property
    def reconstructed(self) -> bool:
        return self.curve or self.inertia or self.mutation

    def search(self, run: Run) -> Search:
        rng = run.rng
        positions = run.uniform(run.population)
        yield positions
        chaos = rng.uniform(0.01, 0.99, run.dimensions)
        for _ in run.iterations():
            step = sine_cosine_step(run, positions, self.amplitude(run.progress))
            positions = self.weight(run.progress) * positions + step
            yield positions
            if self.mutation:
                chaos = logistic_step(chaos, rng)
                factor = 1 + rng.standard_cauchy(run.dimensions) if rng.random() < 0.5 else chaos
                yield (run.best * factor)[None]

    def amplitude(self, progress: float) -> float:
        return self.a * (1 - ((expm1(progress) / expm1(1)) ** self.curve_k if self.curve else progress))

    def weight(self, progress: float) -> float:
        return falling_weight(self.w_max, self.w_min, progress) if self.inertia else 1.0
