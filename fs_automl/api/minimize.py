"""Minimise a function of real numbers."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from fs_automl.algorithms import Algorithm, get_algorithm
from fs_automl.checks import check_integer, seed_of
from fs_automl.search.benchmarks import benchmark
from fs_automl.search.driver import Budget, Callback, Outcome
from fs_automl.search.functions import Function, check_continuous, minimise_function

if TYPE_CHECKING:
    import optuna


@dataclass(frozen=True)
class MinimizeResult:
    x: np.ndarray
    """The best point of any search, those that tuned included."""
    fun: float
    n_evaluations: int
    """Over all searches."""
    history: np.ndarray = field(repr=False)
    """Rows of (evaluations, best value) in the search that found `x`."""
    stopped_by: str | None
    seed: int
    best_params: dict[str, Any]
    """For `algo_params`: the tuned values, or the defaults unless a trial clearly beat them."""
    importances: dict[str, float] = field(default_factory=dict, repr=False)
    study: "optuna.Study | None" = field(default=None, repr=False)


def minimize(
    function: Callable[[np.ndarray], Any] | str,
    bounds: Any = None,
    *,
    dimensions: int | None = None,
    vectorized: bool = False,
    algo: str | Algorithm = "cso",
    algo_params: Mapping[str, Any] | None = None,
    population: int = 30,
    iterations: int = 100,
    max_evaluations: int | None = None,
    time_limit: float | None = None,
    patience: int | None = None,
    callbacks: Sequence[Callback] | None = None,
    n_trials: int = 0,
    runs: int = 3,
    space: Mapping[str, Any] | None = None,
    random_state: Any = None,
) -> MinimizeResult:
    """Search a box for the point at which a function is least. NaN counts as worse than any number.

    Parameters
    ----------
    function : takes a point and returns a number. Or a benchmark's name, such as "f1" or "f9-shifted".
    bounds : one (low, high) pair for each dimension. A benchmark has its own.
    dimensions : of a benchmark, 30 by default
    vectorized : whether `function` takes a matrix with a point in each row, and returns a number for each
    algo, algo_params : an algorithm that can minimise functions, and parameters to set. These are not tuned.
    population, iterations, max_evaluations, patience, callbacks : as in `FeatureSelector`, for each search
    time_limit : seconds for the whole call. It ends tuning too, as does a callback's stop.
    n_trials : Optuna's trials of the algorithm's parameters, led by the defaults. 0 runs one search.
    runs : searches in each trial, from seeds that all trials share
    space : other ranges to tune in, by parameter: (low, high), a `Range`, or a list of choices
    random_state : a seed, which fixes the result unless `time_limit` is set

    Examples
    --------
    >>> result = minimize(lambda x: (x[0] - 1) ** 2 + abs(x[1] + 2), [(-5, 5), (-5, 0)], random_state=0)
    >>> result.x.round(3).tolist()
    [1.0, -2.0]
    """
    algorithm = get_algorithm(algo, algo_params)
    seed = seed_of(random_state)
    check_continuous(algorithm)
    check_integer("n_trials", n_trials, 0)
    check_integer("runs", runs, 1)
    if space and not n_trials:
        raise ValueError("space gives ranges to tune in, so it needs n_trials.")
    budget = Budget(population, iterations, max_evaluations, time_limit, patience)
    searches = _Searches(_function(function, bounds, dimensions, vectorized), budget, seed, callbacks or ())
    if not n_trials:
        searches.run(algorithm, 0)
        return searches.result(dict(algo_params or {}))

    from fs_automl.tuning.space import nearest
    from fs_automl.tuning.study import tune_parameters

    ranges = _ranges(algorithm, algo_params or {}, space or {})
    study = tune_parameters(
        lambda params, run: searches.run(algorithm.with_parameters(params), run),
        ranges,
        {name: nearest(values, getattr(algorithm, name)) for name, values in ranges.items()},
        n_trials=n_trials,
        n_splits=runs,
        seed=seed,
    )
    result = searches.result({**(algo_params or {}), **study.best_params})
    return replace(result, importances=study.importances(), study=study.optuna)


class _Searches:
    """Searches of one function that share a time limit, and the best of them."""

    def __init__(self, function: Function, budget: Budget, seed: int, callbacks: Sequence[Callback]) -> None:
        self._function = function
        self._budget = budget
        self._seed = seed
        self._callbacks = callbacks
        self._deadline: float | None = None
        self._best: Outcome | None = None
        self._evaluations = 0
        self._cut_by = ""

    def run(self, algorithm: Algorithm, number: int) -> float | None:
        """The least value that one search finds, or None once the searching has been cut short."""
        if self._cut_by:
            return None
        self._deadline = self._deadline or time.monotonic() + (self._budget.time_limit or inf)
        left = self._budget.time_limit and max(1e-6, self._deadline - time.monotonic())
        budget = replace(self._budget, time_limit=left)
        outcome = minimise_function(algorithm, self._function, budget, self._seed + number, self._callbacks)
        self._evaluations += outcome.n_evaluations
        if self._best is None or outcome.fitness < self._best.fitness:
            self._best = outcome
        if outcome.stopped_by in ("time_limit", "callback"):
            self._cut_by = outcome.stopped_by
        return None if self._cut_by else outcome.fitness

    def result(self, params: dict[str, Any]) -> MinimizeResult:
        best = self._best
        assert best is not None  # a study raises the error if all its searches fail
        reason = self._cut_by or best.stopped_by
        return MinimizeResult(
            best.solution, best.fitness, self._evaluations, best.history, reason, self._seed, params
        )


def _function(function: Any, bounds: Any, dimensions: int | None, vectorized: bool) -> Function:
    if isinstance(function, str):
        if bounds is not None:
            raise ValueError("A benchmark function has its own bounds. Give its size as dimensions.")
        return benchmark(function) if dimensions is None else benchmark(function, dimensions)
    own = Function.of(function, bounds, vectorized=vectorized)
    if dimensions not in (None, own.dimensions):
        raise ValueError(f"dimensions is {dimensions}, but bounds has {own.dimensions} pairs.")
    return own


def _ranges(algorithm: Algorithm, pinned: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    from fs_automl.tuning.space import read_range

    ranges = {name: values for name, values in algorithm.space().items() if name not in pinned}
    for name, values in given.items():
        if name in pinned:
            raise ValueError(f"{name} is both set in algo_params and given a range in space.")
        ranges[name] = values = read_range(name, values, ranges.get(name), algorithm.parameters().get(name))
        for extreme in values if isinstance(values, list) else (values.low, values.high):
            check_continuous(algorithm.with_parameters({name: extreme}))
    return ranges
