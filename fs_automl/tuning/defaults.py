"""The model of a `tune` whose user names none."""

from typing import Any

from fs_automl.options import Role, options_with
from fs_automl.tuning.algorithms import Algorithms


def with_default_estimator(algo: Any, options: dict[str, Any]) -> dict[str, Any]:
    """`algo="auto"` also chooses the family. Other algorithms keep the KNN, as do its options."""
    named = {name for name, value in options.items() if value is not None} | set(options.get("space") or ())
    speaks_of_a_model = named & {"estimator_params", *options_with(Role.MODEL)}
    chooses = all(one.follows_path for one in Algorithms.of(algo, options.get("algo_params")).values())
    return {"estimator": "auto"} | options if chooses and not speaks_of_a_model else options
