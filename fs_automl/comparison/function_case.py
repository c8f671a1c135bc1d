"""Runs on a function of real numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fs_automl.algorithms import Algorithm
from fs_automl.comparison.case import RUN, TUNING, WARM_UP, JSONDict, curve_of, seed_for, timed
from fs_automl.comparison.competitors import Competitor
from fs_automl.search.benchmarks import BENCHMARKS, benchmark
from fs_automl.search.driver import Budget
from fs_automl.search.functions import Function, minimise_function
from fs_automl.tuning.identity import digest
from fs_automl.tuning.space import Ranges


@dataclass(frozen=True)
class FunctionCase:
    """The `Case` of a function."""

    function: Function
    budget: Budget
    seed: int

    def facts(self) -> JSONDict:
        return {"dimensions": self.function.dimensions, "minimum": self.function.minimum}

    def identity(self) -> JSONDict:
        """A function is known by its values, which change with its code and with all that it calls."""
        low = self.function.low
        high = self.function.high
        points = np.random.default_rng(0).uniform(low, high, (3, len(low)))
        return {"bounds": digest(low, high), "values": " ".join(f"{v:.9g}" for v in self.function(points))}

    def method(self, competitor: Competitor) -> int:
        return 1

    def study_of(self, run: int) -> int:
        return 0

    def space(self, algorithm: Algorithm) -> Ranges:
        return algorithm.space(None)

    def tuning_loss(self, competitor: Competitor, study: int) -> Callable[[Algorithm, int], float]:
        def loss(algorithm: Algorithm, split: int) -> float:
            seed = seed_for(self.seed, TUNING, split)
            return minimise_function(algorithm, self.function, self.budget, seed).fitness

        return loss

    def run(self, competitor: Competitor, run: int) -> JSONDict:
        seed = seed_for(self.seed, RUN, run)
        algorithm = competitor.algorithm
        budget = replace(self.budget, **competitor.budget)
        minimise_function(algorithm, benchmark("f1", max(self.function.dimensions, 2)), Budget(**WARM_UP), 0)
        outcome, times = timed(lambda: minimise_function(algorithm, self.function, budget, seed))
        curve = curve_of(outcome.history, self.budget.population)
        return {"fitness": outcome.fitness, "n_evaluations": outcome.n_evaluations, **times, "curve": curve}


def functions_of(functions: Any, dimensions: int) -> dict[str, Function]:
    """From names, `Function`s, "all", or a dict of labels to either or to (callable, bounds)."""
    if isinstance(functions, dict):
        return {str(label): _function(given, dimensions) for label, given in functions.items()}
    listed = functions if isinstance(functions, (list, tuple)) and not _is_pair(functions) else [functions]
    found = [
        _function(each, dimensions)
        for given in listed
        for each in (BENCHMARKS if given == "all" else [given])
    ]
    by_name = {function.name: function for function in found}
    if len(by_name) < len(found):
        raise ValueError("Two functions have one name. Give a dict of labels to functions.")
    return by_name


def _function(given: Any, dimensions: int) -> Function:
    if isinstance(given, Function):
        return given
    if callable(given):
        raise ValueError("A function of your own needs its box: give (function, [(low, high), ...]).")
    return Function.of(*given) if _is_pair(given) else benchmark(given, dimensions)


def _is_pair(given: Any) -> bool:
    bare = isinstance(given, tuple) and len(given) == 2 and callable(given[0])
    return bare and not isinstance(given[0], Function)
