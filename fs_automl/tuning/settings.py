"""The settings that decide a job's result, as they are logged and stored."""

from typing import Any

from fs_automl.data.dataset import Dataset
from fs_automl.options import Role, options_with
from fs_automl.tuning.factory import SelectorFactory
from fs_automl.tuning.identity import describe


def settings_of(factory: SelectorFactory, data: Dataset, outer_folds: int) -> dict[str, Any]:
    """JSON scalars by name, with defaults filled in."""
    resolved = factory.options | {
        "algo": ",".join(factory.algorithms),
        "algo_params": factory.algorithms.pins or None,
        "max_evaluations": factory.budget.evaluations,
        "population": factory.budget.population,
        "proxy": factory.proxy,
        "scoring": factory.score.scoring,
        "task": "regression" if data.classes is None else "classification",
        "method": factory.method(data),
        "n_trials": factory.n_trials,
        "outer_folds": outer_folds,
        "seed": factory.seed,
    }
    left_out = ("random_state", "iterations", *options_with(Role.EXECUTION))
    return {name: describe(resolved[name]) for name in sorted(resolved) if name not in left_out}
