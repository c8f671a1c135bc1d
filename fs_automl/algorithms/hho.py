"""Harris hawks optimisation."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.operators import into_box, keep_better, levy


@dataclass(frozen=True, kw_only=True)
class HarrisHawks(Algorithm):
    """Hawks roam while their prey has energy, then besiege it or dive at it."""

    source = "Too's Wrapper-Feature-Selection-Toolbox"

    energy: float = parameter(2.0, Range(1, 4))
    levy_scale: float = parameter(0.01, Range(0.001, 1, log=True))

    def search(self, run: Run) -> Search:
        rng = run.rng
        hawks = run.uniform(run.population)
        fitness = yield hawks
        for _ in run.iterations():
            moves, dives = self._moves(run, hawks)
            move_fitness = yield moves
            fitness[~dives] = np.inf  # Only a dive must gain to be accepted.
            keep_better(hawks, fitness, moves, move_fitness)

            swerves = moves[dives]
            swerves += self.levy_scale * rng.random(swerves.shape) * levy(rng, swerves.shape)
            move_fitness[dives] = yield swerves
            moves[dives] = swerves
            keep_better(hawks, fitness, moves, move_fitness)

    def _moves(self, run: Run, hawks: Floats) -> tuple[Floats, np.ndarray]:
        energy, jump, coin, first, second = run.rng.random((5, run.population, 1))
        energy = self.energy * (2 * energy - 1) * (1 - run.progress)
        jump = 2 * (1 - jump)
        heads = coin < 0.5
        prey = run.best
        mean = hawks.mean(axis=0)
        other = hawks[run.rng.integers(len(hawks), size=len(hawks))]
        roams = np.abs(energy) >= 1
        soft = np.abs(energy) >= 0.5
        soft_step = energy * np.abs(jump * prey - hawks)
        moves = np.select(
            [roams & heads, roams, soft & heads, soft, heads],
            [
                other - first * np.abs(other - 2 * second * hawks),
                prey - mean - first * into_box(run, second),
                prey - hawks - soft_step,
                prey - soft_step,
                prey - energy * np.abs(prey - hawks),
            ],
            default=prey - energy * np.abs(jump * prey - mean),
        )
        return moves, (~roams & ~heads).ravel()
