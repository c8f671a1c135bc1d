"""Minimise a function of real numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fs_automl.algorithms import Algorithm, get_algorithm
from fs_automl.checks import check_integer, seed_of
from fs_automl.search.benchmarks import benchmark
from fs_automl.search.driver import Budget, Callback
from fs_automl.search.functions import Function, check_continuous
from fs_automl.search.restarts import Restarts

if TYPE_CHECKING:
    import optuna


@dataclass(frozen=True)
class MinimizeResult:
    """What `minimize` returns.

    Attributes
    ----------
    x : ndarray of shape (dimensions,)
        The best point of any search, those that tuned included.
    fun : float
        The function's value there.
    n_evaluations : int
        Over all searches.
    history : ndarray of shape (n_points, 2)
        The evaluations and the best value so far, in the search that found `x`.
    stopped_by : str
        The limit that ended the work.
    seed : int
        The seed that was used.
    best_params : dict
        For `algo_params`: the tuned values, or the defaults unless a trial clearly beat them.
    importances : dict of str to float
        How much each tuned parameter mattered.
    study : optuna.Study or None
        The trials.
    """

    x: np.ndarray
    fun: float
    n_evaluations: int
    history: np.ndarray = field(repr=False)
    stopped_by: str | None
    seed: int
    best_params: dict[str, Any]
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
    function : callable or str
        Takes a point and returns a number. Or a benchmark's name, such as "f1" or "f9-shifted".
    bounds : array-like of shape (dimensions, 2), default=None
        The low and high end of each dimension. A benchmark has its own.
    dimensions : int, default=None
        Of a benchmark. None is 30.
    vectorized : bool, default=False
        Whether `function` takes a matrix with a point in each row, and returns a number for each.
    algo : str or Algorithm, default="cso"
        An algorithm that can minimise functions.
    algo_params : dict, default=None
        Parameters to set. These are not tuned.
    population : int, default=30
        The number of agents.
    iterations : int, default=100
        Of each search.
    max_evaluations : int, default=None
        Replaces `iterations` as the budget of each search.
    time_limit : float, default=None
        Seconds for the whole call, tuning included.
    patience : int, default=None
        End a search after this many iterations without a better value.
    callbacks : list of callable, default=None
        Called with the `Outcome` so far after each iteration. A true result ends the search, and tuning too.
    n_trials : int, default=0
        Optuna's trials of the algorithm's parameters, led by the defaults. 0 runs one search.
    runs : int, default=3
        The searches in each trial, from seeds that all trials share.
    space : dict, default=None
        Other ranges to tune in, by parameter: (low, high), a `Range`, or a list of choices.
    random_state : int, default=None
        Fixes the result, unless `time_limit` is set.

    Returns
    -------
    result : MinimizeResult
        The best point as `x`, and its value as `fun`.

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
    searches = Restarts(_function(function, bounds, dimensions, vectorized), budget, seed, callbacks or ())
    params = dict(algo_params or {})
    if not n_trials:
        searches.run(algorithm, 0)
        return _result(searches, params)

    from fs_automl.tuning.functions import tune_on_function  # It imports Optuna.

    study = tune_on_function(algorithm, searches, params, space or {}, n_trials, runs)
    result = _result(searches, params | study.best_params)
    return replace(result, importances=study.importances(), study=study.optuna)


def _result(searches: Restarts, params: dict[str, Any]) -> MinimizeResult:
    best = searches.best()
    return MinimizeResult(
        best.solution, best.fitness, best.n_evaluations, best.history, best.stopped_by, searches.seed, params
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
