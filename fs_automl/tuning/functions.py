"""Tune an algorithm's parameters on a function of real numbers."""

from collections.abc import Mapping
from typing import Any

from fs_automl.algorithms import Algorithm
from fs_automl.search.functions import check_continuous
from fs_automl.search.restarts import Restarts
from fs_automl.tuning.space import nearest, read_range
from fs_automl.tuning.study import Study, tune_parameters


def tune_on_function(
    algorithm: Algorithm,
    searches: Restarts,
    pinned: Mapping[str, Any],
    space: Mapping[str, Any],
    n_trials: int,
    runs: int,
) -> Study:
    """Tune the parameters that are not `pinned`. Each trial is `runs` searches, from seeds that all share."""
    ranges = _ranges(algorithm, pinned, space)
    return tune_parameters(
        lambda params, run: searches.run(algorithm.with_parameters(params), run),
        ranges,
        {name: nearest(values, getattr(algorithm, name)) for name, values in ranges.items()},
        n_trials=n_trials,
        n_splits=runs,
        seed=searches.seed,
    )


def _ranges(algorithm: Algorithm, pinned: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    ranges = {name: values for name, values in algorithm.space().items() if name not in pinned}
    for name, values in given.items():
        if name in pinned:
            raise ValueError(f"{name} is both set in algo_params and given a range in space.")
        span = read_range(name, values, ranges.get(name), algorithm.parameters().get(name))
        ranges[name] = span
        for extreme in span if isinstance(span, list) else (span.low, span.high):
            check_continuous(algorithm.with_parameters({name: extreme}))
    return ranges
