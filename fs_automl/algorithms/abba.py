"""ABBA: the binary bat algorithm with a transfer function driven by entropy. BBA and ABBA_1 are variants."""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass
from math import log

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats, Range, Run, Search, parameter
from fs_automl.algorithms.operators import random_bits
from fs_automl.algorithms.transfer import MAX_VELOCITY, V_SHAPED


@dataclass
class Colony:
    """The state of the bats, with a row for each."""

    bats: Floats
    fitness: Floats
    velocity: Floats
    loudness: Floats
    pulse_rate: Floats


@dataclass(frozen=True, kw_only=True)
class AdaptiveBinaryBat(Algorithm):
    """Bats that invert more bits as the better ones grow alike."""

    source = "Li, Shen, Ruan and Yang, after Mirjalili's binary bat algorithm"
    encoding = "bits"
    continuous = False

    eta: float = parameter(0.5, Range(0.05, 1), valid=(0, 1), needs="eta")
    f_min: float = parameter(0.0)
    f_max: float = parameter(2.0, Range(1, 3))
    r0: float = parameter(0.1, Range(0.02, 0.9, log=True), valid=(0, 1))
    loudness_decay: float = parameter(0.9, Range(0.5, 0.99), valid=(0, 1))
    gamma: float = parameter(0.9, Range(0.5, 0.99))
    transfer: str = parameter("v4", list(V_SHAPED), valid=tuple(V_SHAPED))
    entropy_divisor: str = parameter(
        "better", ["better", "population"], valid=("better", "population"), needs="eta"
    )
    """Whether the entropy is scaled by the logarithm of the number of better bats, or of all."""
    reference: str = parameter("own", valid=("own", "best"))
    """Whose fitness a bat must beat to grow quieter and change its pulse rate."""

    @property
    def reconstructed(self) -> bool:
        return self.eta > 0 or self.reference == "own"

    def search(self, run: Run) -> Search:
        colony = yield from self.start(run)
        for iteration in run.iterations():
            yield from self.fly(run, colony, iteration)

    def start(self, run: Run) -> Generator[Floats, Floats, Colony]:
        """Place the bats at random, and evaluate them."""
        bats = random_bits(run, run.population)
        loudness, pulse_rate = run.rng.random((2, run.population))
        fitness = yield bats
        return Colony(bats, fitness, np.zeros_like(bats), loudness, pulse_rate)

    def fly(self, run: Run, colony: Colony, iteration: int) -> Search:
        """Move and evaluate every bat once."""
        rng = run.rng
        bats = colony.bats
        diversity = self.diversity(bats, colony.fitness) if self.eta else 1.0
        frequency = self.f_min + (self.f_max - self.f_min) * rng.random((run.population, 1))
        colony.velocity += (bats - run.best) * frequency
        colony.velocity.clip(-MAX_VELOCITY, MAX_VELOCITY, out=colony.velocity)
        inverts = rng.random(bats.shape) < self.inversion_probability(colony.velocity, diversity)
        follows_best = rng.random(bats.shape) > colony.pulse_rate[:, None]
        colony.bats = np.where(follows_best, run.best, bats != inverts)
        to_beat = colony.fitness if self.reference == "own" else run.best_fitness
        colony.fitness = yield colony.bats
        closing_in = (rng.random(run.population) < colony.loudness) & (colony.fitness < to_beat)
        colony.loudness[closing_in] *= self.loudness_decay
        colony.pulse_rate[closing_in] = self.r0 * (1 - np.exp(-self.gamma * iteration))

    def diversity(self, bats: Floats, fitness: Floats) -> float:
        """The entropy of the masks that beat the mean fitness, scaled to [0, 1]."""
        better = np.packbits(bats[fitness < fitness.mean()] > 0.5, axis=1)
        if len(better) < 2:
            return 0.0
        copies = Counter(map(bytes, better)).values()
        entropy = sum(count * log(len(better) / count) for count in copies) / len(better)
        return min(1.0, entropy / log(len(bats if self.entropy_divisor == "population" else better)))

    def inversion_probability(self, velocity: Floats, diversity: float) -> Floats:
        plain = V_SHAPED[self.transfer](velocity)
        return plain + self.eta * (1 - diversity) * (1 - plain)
