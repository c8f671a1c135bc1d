"""Steps that several algorithms share."""

from collections.abc import Generator
from typing import Any

import numpy as np

from fs_automl.algorithms.contract import Floats, Run


def random_bits(run: Run, count: int) -> Floats:
    return run.uniform(count).round()


def into_box(run: Run, unit_positions: Floats) -> Floats:
    return run.low + (run.high - run.low) * unit_positions


def falling_weight(first: float, last: float, progress: float) -> float:
    """A straight line from `first` to `last`. It never rises, so the two can be tuned independently."""
    return first - max(0.0, first - last) * progress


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


def flip(position: Floats, feature: int) -> None:
    """Switch a feature of a position in the unit box, in place."""
    value = position.item(feature)
    position[feature] = 1 if value == 0.5 else 1 - value


def flip_at_random(position: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Switch `count` distinct features in place, or all if there are fewer, and return the position."""
    # Floyd's sampling: `rng.choice` would take longer than the rest of a local search's step.
    chosen: set[int] = set()
    for size in range(max(len(position) - count, 0) + 1, len(position) + 1):
        feature = int(rng.random() * size)
        feature = size - 1 if feature in chosen else feature
        chosen.add(feature)
        flip(position, feature)
    return position


def donor_coordinates(donors: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Positions in which each coordinate comes from a random donor."""
    chosen = rng.integers(len(donors), size=(count, donors.shape[1]))
    return np.take_along_axis(donors, chosen, axis=0)


def levy(rng: np.random.Generator, shape: tuple[Any, ...]) -> Floats:
    """Mantegna's heavy-tailed steps, for an exponent of 1.5."""
    return 0.6966 * rng.standard_normal(shape) / np.cbrt(rng.standard_normal(shape) ** 2)
