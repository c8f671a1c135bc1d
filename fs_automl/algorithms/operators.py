"""Steps that several algorithms share."""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Floats, Run


def random_bits(run: Run, count: int) -> Floats:
    return run.uniform(count).round()


def into_box(run: Run, unit_positions: Floats) -> Floats:
    return run.low + (run.high - run.low) * unit_positions


def keep_better(positions: Floats, fitness: Floats, candidates: Floats, candidate_fitness: Floats) -> None:
    """Replace, in place, each agent whose candidate is strictly better."""
    better = candidate_fitness < fitness
    np.copyto(positions, candidates, where=better[:, None])
    np.copyto(fitness, candidate_fitness, where=better)


def greedy(positions: Floats, fitness: Floats, candidates: Floats) -> Generator[Floats, Floats, None]:
    """Evaluate one candidate for each agent, and move the agents that gain by it."""
    keep_better(positions, fitness, candidates, (yield candidates))


def survivors(
    parents: Floats, fitness: Floats, children: Floats, child_fitness: Floats
) -> tuple[Floats, Floats]:
    """The best of parents and children, best first, as many as there were parents."""
    pooled = np.concatenate([fitness, child_fitness])
    best = pooled.argsort(kind="stable")[: len(parents)]
    return np.concatenate([parents, children])[best], pooled[best]


def flipped(position: Floats, features: NDArray[np.intp]) -> Floats:
    """A copy of a position in the unit box, with these features switched."""
    position, values = position.copy(), position[features]
    position[features] = np.where(values == 0.5, 1, 1 - values)
    return position


def random_features(run: Run, count: int) -> NDArray[np.intp]:
    return run.rng.choice(run.dimensions, min(count, run.dimensions), replace=False, shuffle=False)


def donor_coordinates(donors: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Positions in which each coordinate comes from a random donor."""
    chosen = rng.integers(len(donors), size=(count, donors.shape[1]))
    return np.take_along_axis(donors, chosen, axis=0)


def levy(rng: np.random.Generator, shape: tuple[Any, ...]) -> Floats:
    """Mantegna's heavy-tailed steps, for an exponent of 1.5."""
    return 0.6966 * rng.standard_normal(shape) / np.cbrt(rng.standard_normal(shape) ** 2)
