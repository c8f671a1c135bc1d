"""A function of real numbers as a problem for the driver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, NoReturn, Self

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Floats
from fs_automl.algorithms.registry import ALGORITHMS, algorithm_name
from fs_automl.search.driver import WORST, Budget, Callback, Outcome, minimise
from fs_automl.search.pacing import Paced

WIDEST_BOUND = 1e100
"""Moves square their distances, which must stay finite."""


@dataclass(frozen=True, eq=False)
class Function:
    """An objective and the box to minimise it in."""

    name: str
    objective: Callable[[Floats], Any]
    low: Floats
    high: Floats
    vectorized: bool = False
    """Whether the objective takes a matrix with a point in each row, and not one point."""
    minimum: float | None = None
    noise: float = 0.0
    """The width of a uniform draw that the search adds to each value."""

    @classmethod
    def of(
        cls,
        objective: Callable[[Floats], Any],
        bounds: Any,
        name: str | None = None,
        vectorized: bool = False,
    ) -> Self:
        """`bounds` holds one (low, high) pair for each dimension."""
        if not callable(objective):
            raise ValueError(f"The function must be callable, not {objective!r}.")
        try:
            low, high = np.array(bounds, float, order="F").T
        except (TypeError, ValueError):
            low = high = np.empty(0)
        if low.ndim != 1 or not len(low):
            raise ValueError(f"bounds must hold one (low, high) pair for each dimension, not {bounds!r}.")
        if len(bad := np.flatnonzero(~((low >= -WIDEST_BOUND) & (low <= high) & (high <= WIDEST_BOUND)))):
            raise ValueError(
                f"bounds[{bad[0]}] is ({low[bad[0]]:g}, {high[bad[0]]:g}), but needs low <= high, "
                f"both within ±{WIDEST_BOUND:g}."
            )
        return cls(
            name or getattr(objective, "__name__", type(objective).__name__), objective, low, high, vectorized
        )

    @property
    def dimensions(self) -> int:
        return len(self.low)

    def __call__(self, points: Floats) -> Floats:
        """The value of each row, without noise."""
        points = np.array(points, float)  # A copy, since the objective may write to it.
        answers = self.objective(points) if self.vectorized else [self.objective(point) for point in points]
        values = np.asarray(answers)
        if values.size != len(points) or values.dtype.kind not in "biuf":
            raise ValueError(
                f"{self.name} must return one real number for each point, but for {len(points)} gave "
                f"shape {values.shape} of type {values.dtype}."
            )
        return values.astype(float).ravel()


class FunctionProblem:
    binary = False
    rows = inf
    losses: Floats

    def __init__(self, function: Function) -> None:
        self.dimensions = function.dimensions
        self.low = function.low
        self.high = function.high
        self._values = Paced(function)
        self._noise = function.noise

    def evaluate(
        self, positions: Floats, rng: np.random.Generator, deadline: float = inf
    ) -> tuple[Floats, Floats]:
        self.losses = np.maximum(self._values(positions, deadline), -WORST)
        if self._noise:
            self.losses += self._noise * rng.random(len(self.losses))
        return positions, self.losses

    def ranking(self) -> NoReturn:
        raise ValueError(
            "A function has no ranking of features: the algorithm should set continuous = False."
        )


def check_continuous(algorithm: Algorithm) -> None:
    if not algorithm.continuous:
        able = ", ".join(name for name, known in ALGORITHMS.items() if known.continuous)
        raise ValueError(
            f"{algorithm_name(algorithm)} only selects features. For a function, choose from: {able}."
        )
    if algorithm.start_share is not None:
        raise ValueError("start_share is a share of features, and has no meaning for a function.")


def minimise_function(
    algorithm: Algorithm, function: Function, budget: Budget, seed: int, callbacks: Sequence[Callback] = ()
) -> Outcome:
    check_continuous(algorithm)
    return minimise(algorithm, FunctionProblem(function), budget, np.random.default_rng(seed), callbacks)
