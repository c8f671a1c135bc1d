"""SFE: a simple, fast and efficient selector for very wide tables."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.operators import falling_weight, random_bits


@dataclass(frozen=True, kw_only=True)
class SimpleFastEfficient(Algorithm):
    """One agent drops random features, ever fewer at a time. It suits few useful features among thousands."""

    source = "Ahadzadeh et al. (2023)"
    encoding = "bits"
    continuous = False

    ur_max: float = parameter(0.3, Range(0.01, 0.6, log=True), valid=(1e-6, 1))
    ur_min: float = parameter(0.001, Range(0.0001, 0.01, log=True), valid=(1e-6, 1))

    def search(self, run: Run) -> Search:
        # With one agent and greedy moves, the agent is always the best so far.
        yield random_bits(run, 1)
        spent = 0.0
        for _ in run.iterations():
            for step in range(run.population):
                progress = spent + (run.progress - spent) * step / run.population
                yield _thinned(run, falling_weight(self.ur_max, self.ur_min, progress))[None]
            spent = run.progress


def _thinned(run: Run, rate: float) -> Floats:
    """The best less some features or, if that would leave none, plus one."""
    mask = run.best.copy()
    selected = np.flatnonzero(run.best > 0.5)
    if len(selected):
        mask[selected[run.rng.integers(len(selected), size=ceil(rate * run.dimensions))]] = 0
    if not mask.any():
        mask[selected] = 1
        if len(unselected := np.flatnonzero(mask == 0)):
            mask[unselected[run.rng.integers(len(unselected))]] = 1
    return mask
