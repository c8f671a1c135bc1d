"""The loop between an algorithm and a problem: budget, best so far, history and early stops."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import WORST, Algorithm, Floats
from fs_automl.checks import check_integer, check_number

MOST_COORDINATES = 20_000_000
"""In a population. A move holds up to a dozen arrays of that size."""


class Problem(Protocol):
    """What is minimised: a box, and the fitness of positions in it."""

    dimensions: int
    binary: bool
    rows: float
    losses: Floats

    @property
    def low(self) -> float | Floats: ...

    @property
    def high(self) -> float | Floats: ...

    def evaluate(
        self, positions: Floats, rng: np.random.Generator, deadline: float = inf
    ) -> tuple[NDArray[Any], Floats]:
        """Return the solutions that the positions stand for, and their fitness. May rewrite the positions.

        If `time.monotonic()` passes the deadline, the fitness may be that of the first few only.
        """

    def ranking(self) -> NDArray[np.intp]: ...


@dataclass(frozen=True)
class Budget:
    """When a search ends. `max_evaluations` replaces `iterations`; the other two can only end it sooner."""

    population: int = 30
    iterations: int = 100
    max_evaluations: int | None = None
    time_limit: float | None = None
    patience: int | None = None
    """Iterations without a better fitness."""

    def __post_init__(self) -> None:
        check_integer("population", self.population, 4, 100_000)
        check_integer("iterations", self.iterations, 1)
        check_integer("max_evaluations", self.max_evaluations, 1, optional=True)
        check_integer("patience", self.patience, 1, optional=True)
        check_number("time_limit", self.time_limit, 1e-6, 1e9, optional=True)


@dataclass(frozen=True)
class Outcome:
    """The state of a search: its result at the end, and what a callback sees after each iteration."""

    solution: NDArray[Any]
    fitness: float
    n_evaluations: int
    n_iterations: int
    history: Floats
    """Rows of (evaluations, best fitness): one for each improvement, and one for the last evaluation."""
    stopped_by: str | None
    incumbents: Sequence[tuple[int, NDArray[Any]]] = ()
    """Of a search among subsets: each batch that improved gives the evaluations so far, and its best mask."""


def best_after(history: Floats, evaluations: NDArray[Any]) -> Floats:
    """The convergence curve at these counts of evaluations, each at least 1."""
    return history[np.searchsorted(history[:, 0], evaluations, side="right") - 1, 1]


Callback = Callable[[Outcome], bool | None]
"""Called after each iteration. A true result stops the search."""


def minimise(
    algorithm: Algorithm,
    problem: Problem,
    budget: Budget,
    rng: np.random.Generator,
    callbacks: Sequence[Callback] = (),
) -> Outcome:
    if budget.population * problem.dimensions > MOST_COORDINATES:
        raise ValueError(
            f"population x dimensions is {budget.population:,} x {problem.dimensions:,}, "
            f"past the limit of {MOST_COORDINATES:,}."
        )
    run = _Run(problem, budget, rng, callbacks)
    search = algorithm.search(run)
    try:
        candidates = next(search)
        while True:
            fitness = run.evaluate(candidates)
            if run.stopped_by:
                break
            candidates = search.send(fitness)
    except StopIteration:
        run.stopped_by = run.stopped_by or "algorithm"
    if run.best_fitness >= WORST:
        raise ValueError("No candidate had a finite score: each gave NaN or infinity, or none was proposed.")
    return run.outcome()


class _Run:
    """The driver's side of `algorithms.Run`."""

    def __init__(
        self, problem: Problem, budget: Budget, rng: np.random.Generator, callbacks: Sequence[Callback]
    ) -> None:
        self.rng = rng
        self.population = budget.population
        self.dimensions = problem.dimensions
        self.low = problem.low
        self.high = problem.high
        self.binary = problem.binary
        self.rows = problem.rows
        self.best = np.zeros(self.dimensions)
        self.best_fitness = np.inf
        self.stopped_by: str | None = None
        self._problem = problem
        self._budget = budget
        self._callbacks = callbacks
        self._solution: NDArray[Any] = self.best
        self._incumbents: list[tuple[int, NDArray[Any]]] = []
        self._improvements: list[tuple[int, float]] = []
        self._evaluations = self._iteration = self._improved_in = 0
        self._deadline = time.monotonic() + (budget.time_limit or inf)

    @property
    def progress(self) -> float:
        limit = self._budget.max_evaluations
        spent = self._evaluations / limit if limit else self._iteration / self._budget.iterations
        return min(1.0, max(spent, self._share_of_time()))

    @property
    def ranking(self) -> NDArray[np.intp]:
        return self._problem.ranking()

    @property
    def losses(self) -> Floats:
        return self._problem.losses

    def uniform(self, count: int) -> Floats:
        return self.low + (self.high - self.low) * self.rng.random((count, self.dimensions))

    def iterations(self) -> Iterator[int]:
        while not self.stopped_by:
            self._iteration += 1
            yield self._iteration
            self.stopped_by = self._reason_to_stop()

    def evaluate(self, candidates: Floats) -> Floats:
        self._check(candidates)
        limit = self._budget.max_evaluations
        if limit:
            candidates = candidates[: limit - self._evaluations]
        if not len(candidates):
            return np.empty(0)
        candidates.clip(self.low, self.high, out=candidates)
        solutions, fitness = self._problem.evaluate(candidates, self.rng, self._deadline)
        fitness = np.fmin(fitness, WORST)
        if fitness[fitness.argmin()] < self.best_fitness:
            self._record(candidates, solutions, fitness)
        self._evaluations += len(fitness)
        if self._evaluations == limit:
            self.stopped_by = "max_evaluations"
        elif time.monotonic() >= self._deadline:
            self.stopped_by = "time_limit"
        return fitness

    def outcome(self) -> Outcome:
        history = np.array([*self._improvements, (self._evaluations, self.best_fitness)])
        return Outcome(
            self._solution,
            self.best_fitness,
            self._evaluations,
            self._iteration,
            history,
            self.stopped_by,
            tuple(self._incumbents),
        )

    def _check(self, candidates: Floats) -> None:
        if not isinstance(candidates, np.ndarray) or candidates.dtype != np.float64:
            raise TypeError("An algorithm must yield a float64 array, with one candidate in each row.")
        if candidates.shape[1:] != (self.dimensions,):
            raise ValueError(f"An algorithm yielded shape {candidates.shape}, not (n, {self.dimensions}).")

    def _record(self, candidates: Floats, solutions: NDArray[Any], fitness: Floats) -> None:
        for index, value in enumerate(fitness.tolist()):
            if value < self.best_fitness:
                winner = index
                self.best_fitness = value
                self._improvements.append((self._evaluations + index + 1, value))
        self.best = candidates[winner].copy()
        self._solution = solutions[winner].copy()
        self._improved_in = self._iteration
        if self.binary:
            self._incumbents.append((self._improvements[-1][0], self._solution))

    def _share_of_time(self) -> float:
        limit = self._budget.time_limit
        return 1 - (self._deadline - time.monotonic()) / limit if limit else 0.0

    def _reason_to_stop(self) -> str | None:
        budget = self._budget
        answers = [callback(self.outcome()) for callback in self._callbacks]
        if any(answers):
            return "callback"
        if budget.patience and self._iteration - self._improved_in >= budget.patience:
            return "patience"
        if not budget.max_evaluations and self._iteration >= budget.iterations:
            return "iterations"
        return None
