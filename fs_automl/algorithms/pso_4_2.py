"""PSO(4-2): a particle swarm that starts mostly small, and compares by error before size."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.pso import attraction, limited, start_velocity

THRESHOLD = 0.6


@dataclass(frozen=True, kw_only=True)
class MixedStartSwarm(Algorithm):
    """Particles start with few or with most features, and prefer a smaller subset only at equal error."""

    source = "Xue, Zhang and Browne (2014), as in UniFeat"
    encoding = "unit-0.6"
    continuous = False

    w: float = parameter(0.7298, Range(0.3, 1))
    c1: float = parameter(1.49618, Range(0.5, 3))
    c2: float = parameter(1.49618, Range(0.5, 3))

    def search(self, run: Run) -> Search:
        swarm = mixed_start(run)
        velocity = start_velocity(run)
        own_fitness = yield swarm
        own_best = swarm.copy()
        own_error = run.losses.copy()
        for _ in run.iterations():
            # At equal error, the fitness orders subsets by size.
            best = own_best[np.lexsort((own_fitness, own_error))[0]]
            velocity = limited(
                run, self.w * velocity + attraction(run, swarm, own_best, best, self.c1, self.c2)
            )
            swarm += velocity
            fitness = yield swarm
            better = (run.losses < own_error) | ((run.losses == own_error) & (fitness < own_fitness))
            own_best[better] = swarm[better]
            own_error[better] = run.losses[better]
            own_fitness[better] = fitness[better]


def mixed_start(run: Run) -> Floats:
    """Two thirds of the swarm select a tenth of the features, and the rest half or more."""
    counts = run.rng.integers((run.dimensions + 1) // 2, run.dimensions + 1, (run.population, 1))
    counts[: round(2 * run.population / 3)] = max(1, run.dimensions // 10)
    selected = run.rng.permuted(np.arange(run.dimensions) < counts, axis=1)
    draws = run.uniform(run.population)
    return np.where(selected, 1 - (1 - THRESHOLD) * draws, THRESHOLD * draws)
