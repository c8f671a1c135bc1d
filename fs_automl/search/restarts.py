"""Several searches of one function that share a time limit."""

import time
from collections.abc import Sequence
from dataclasses import replace
from math import inf

from fs_automl.algorithms import Algorithm
from fs_automl.search.driver import Budget, Callback, Outcome
from fs_automl.search.functions import Function, minimise_function


class Restarts:
    """Runs searches on request, and keeps the best. The time limit or a callback's stop ends them all."""

    def __init__(self, function: Function, budget: Budget, seed: int, callbacks: Sequence[Callback]) -> None:
        self.seed = seed
        self._function = function
        self._budget = budget
        self._callbacks = callbacks
        self._deadline: float | None = None
        self._best: Outcome | None = None
        self._evaluations = 0
        self._stopped_by = ""

    def run(self, algorithm: Algorithm, number: int) -> float | None:
        """The least value that the search with this number finds, or None once the searching has ended."""
        if self._stopped_by:
            return None
        self._deadline = self._deadline or time.monotonic() + (self._budget.time_limit or inf)
        left = self._budget.time_limit and max(1e-6, self._deadline - time.monotonic())
        budget = replace(self._budget, time_limit=left)
        outcome = minimise_function(algorithm, self._function, budget, self.seed + number, self._callbacks)
        self._evaluations += outcome.n_evaluations
        if self._best is None or outcome.fitness < self._best.fitness:
            self._best = outcome
        if outcome.stopped_by in ("time_limit", "callback"):
            self._stopped_by = outcome.stopped_by
        return None if self._stopped_by else outcome.fitness

    def best(self) -> Outcome:
        """The outcome of the best search, with the evaluations of all."""
        # A study raises the error itself if all its searches fail.
        assert self._best is not None
        stopped_by = self._stopped_by or self._best.stopped_by
        return replace(self._best, n_evaluations=self._evaluations, stopped_by=stopped_by)
