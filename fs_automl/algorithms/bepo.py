"""BEPO_V4: the binary emperor penguin optimiser with the fourth V-shaped function. An approximation."""

from dataclasses import dataclass
from math import exp

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter
from fs_automl.algorithms.operators import random_bits
from fs_automl.algorithms.transfer import V_SHAPED

_INVERSIONS = ("distance", "move")


@dataclass(frozen=True, kw_only=True)
class BinaryEmperorPenguin(Algorithm):
    """Penguins huddle around the best, and invert bits by their distance from it.

    Parameters
    ----------
    reach, decay : float, default=2 and 1.5
        At iteration t, counted from 0, the social force is `S = reach exp(-t / decay) - exp(-t)`. A
        penguin x is at the distance `d = |S G - U x|` from the best, G.
    inversion : {"distance", "move"}, default="distance"
        How the continuous move `G - A d` becomes bits, which the source does not say. "distance" inverts the
        penguin's own bits with probability V(d). "move" inverts those of G with probability V(A d).
    transfer : {"v1", "v2", "v3", "v4"}, default="v4"
        The function V.
    """

    source = "Presumably Dhiman et al. (2021), approximated from a third party's restatement"
    encoding = "bits"
    reconstructed = True
    continuous = False

    reach: float = parameter(2.0, Range(1, 3))
    decay: float = parameter(1.5, Range(1, 100, log=True), valid=(0.01, 1e6))
    inversion: str = parameter("distance", list(_INVERSIONS), valid=_INVERSIONS)
    transfer: str = parameter("v4", list(V_SHAPED), valid=tuple(V_SHAPED))

    def search(self, run: Run) -> Search:
        rng = run.rng
        huddle = random_bits(run, run.population)
        yield huddle
        spent = 0.0
        for iteration in run.iterations():
            force = self.reach * exp((1 - iteration) / self.decay) - exp(1 - iteration)
            step = np.abs(force * run.best - rng.random((run.population, 1)) * huddle)
            base = huddle
            if self.inversion == "move":
                temperature = 1 + 1 / max(1 - spent, 1e-9)
                gap = np.abs(run.best - huddle)
                step *= 2 * (temperature + gap) * rng.random((run.population, 1)) - temperature
                base = run.best
            huddle[:] = base != (rng.random(huddle.shape) < V_SHAPED[self.transfer](step))
            yield huddle
            spent = run.progress
