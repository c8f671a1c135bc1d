"""LRGOA: grasshoppers with learning automata and refracted opposition. BGOA is a variant."""

from dataclasses import dataclass
from math import log

import numpy as np

from fs_automl.algorithms.chaos import tent_sequences
from fs_automl.algorithms.contract import Floats, Range, Run, Search, SigmoidAlgorithm, parameter
from fs_automl.algorithms.goa import C_MAX, C_MIN, STEP_GAIN, falling_coefficient, swarm_move
from fs_automl.algorithms.operators import greedy, into_box


class Automaton:
    """Learns by linear reward and penalty whether to lower, hold or raise a coefficient."""

    def __init__(self, delta: float, rate: float) -> None:
        self.probabilities = [1 / 3] * 3
        self._delta = delta
        self._rate = rate
        self._coefficient = C_MAX
        self._action = 0

    def adjust(self, draw: float) -> float:
        """Take the action that a uniform draw picks, and return the new coefficient."""
        lower, hold, _ = self.probabilities
        self._action = -1 if draw < lower else 0 if draw < lower + hold else 1
        self._coefficient = min(C_MAX, max(C_MIN, self._coefficient + self._action * self._delta))
        return self._coefficient

    def learn(self, rewarded: bool) -> None:
        to_chosen = self._rate if rewarded else 0.0
        to_others = 0.0 if rewarded else self._rate / 2
        self.probabilities = [
            (1 - self._rate) * probability + (to_chosen if action == self._action else to_others)
            for action, probability in enumerate(self.probabilities, start=-1)
        ]


def refracted_opposite(positions: Floats, middle: float | Floats, kappa: Floats) -> Floats:
    return middle + (middle - positions) / kappa


@dataclass(frozen=True, kw_only=True)
class LearningGrasshopper(SigmoidAlgorithm):
    """Grasshoppers with a chaotic start, learned step sizes, and a look at each move's opposite."""

    source = "Li, Han and Ye (2022), after Saremi, Mirjalili and Lewis's GOA"
    reconstructed = True

    tent_mu: float = parameter(0.7, Range(0.1, 0.9), valid=(0.001, 0.999), needs="tent_start")
    la_delta: float = parameter(0.1, Range(0.01, 0.3, log=True), valid=(0, 1), needs="automata")
    la_rate: float = parameter(0.1, Range(0.01, 0.5), valid=(0, 0.99), needs="automata")
    step_gain: float = parameter(STEP_GAIN, Range(1, 300, log=True), masks_only=True)
    tent_start: bool = True
    automata: bool = True
    refraction: bool = True

    def half_width(self, dimensions: int) -> float:
        """Candidates are the best with some bits flipped. Among thousands, one flip would change no vote."""
        return 1.5 + log(dimensions) / 4

    def search(self, run: Run) -> Search:
        rng = run.rng
        if self.tent_start:
            swarm = into_box(run, tent_sequences(run.population, run.dimensions, self.tent_mu, rng))
        else:
            swarm = run.uniform(run.population)
        fitness = yield swarm
        automata = [Automaton(self.la_delta, self.la_rate) for _ in range(2)]
        for _ in run.iterations():
            if self.automata:
                c1, c2 = (automaton.adjust(rng.random()) for automaton in automata)
            else:
                c1 = falling_coefficient(run.progress)
                c2 = c1
            swarm = swarm_move(run, swarm, c1, c2, self.step_gain)
            before = fitness
            fitness = yield swarm
            if self.refraction:
                kappa = rng.uniform(0.5, 2, (run.population, 1))
                yield from greedy(swarm, fitness, refracted_opposite(swarm, (run.low + run.high) / 2, kappa))
            most_improved = np.count_nonzero(fitness < before) > np.count_nonzero(fitness > before)
            for automaton in automata:
                automaton.learn(bool(most_improved))
