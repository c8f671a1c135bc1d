"""Grey wolf optimiser."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter


class Leaders:
    """The three best positions seen, with distinct fitness. The best stands in while there are fewer."""

    def __init__(self, pack: Floats, fitness: Floats) -> None:
        self.positions = pack[:0]
        self.fitness = fitness[:0]
        self.challenge(pack, fitness)

    def challenge(self, pack: Floats, fitness: Floats) -> None:
        distinct, first = np.unique(np.concatenate([self.fitness, fitness]), return_index=True)
        places = [place if place < len(distinct) else 0 for place in range(3)]
        self.positions = np.concatenate([self.positions, pack])[first[places]]
        self.fitness = distinct[places]


@dataclass(frozen=True, kw_only=True)
class GreyWolf(Algorithm):
    """Each wolf goes to the mean of three places, one around each leader."""

    source = "Too's Wrapper-Feature-Selection-Toolbox"

    a: float = parameter(2.0, Range(0.5, 4))

    def search(self, run: Run) -> Search:
        pack = run.uniform(run.population)
        leaders = Leaders(pack, (yield pack))
        for _ in run.iterations():
            pack = self.move(run, pack, leaders.positions[:, None])
            leaders.challenge(pack, (yield pack))

    def move(self, run: Run, pack: Floats, leaders: Floats) -> Floats:
        swing, reach = 2 * run.rng.random((2, 3, *pack.shape))
        a = self.a * (1 - run.progress)
        return (leaders - a * (swing - 1) * np.abs(reach * leaders - pack)).mean(axis=0)
