"""Who takes part in a comparison."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from fs_automl.algorithms import Algorithm, algorithm_name, get_algorithm
from fs_automl.checks import check_choice, check_integer
from fs_automl.comparison.measures import ALL_FEATURES, RANDOM
from fs_automl.tuning.identity import describe, digest

HEADLINERS = ("hs-ssa", "abba", "lrgoa", "iwccsca", "izoa")
_OWN_OPTIONS = ("estimator", "n_neighbors", "weights", "guide", "consensus")
"""The selector's options that may differ between entrants. The rest are shared, or it would be unfair."""


@dataclass(frozen=True)
class Entrant:
    name: str
    algorithm: Algorithm
    n_trials: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    pinned: dict[str, Any] = field(default_factory=dict)
    """The parameters that the user set, which tuning leaves alone."""

    @classmethod
    def of(cls, label: str, given: Any, n_trials: int) -> "Entrant":
        options = dict(given) if isinstance(given, Mapping) else {"algo": given}
        algo = options.pop("algo", label)
        params = options.pop("algo_params", None)
        n_trials = options.pop("n_trials", n_trials)
        check_integer("n_trials", n_trials, 0)
        for option in options:
            check_choice(
                f"Beside algo, algo_params and n_trials, an option of {label!r}", option, _OWN_OPTIONS
            )
        name = algorithm_name(algo)
        if label == ALL_FEATURES or (label == RANDOM and name != RANDOM):
            raise ValueError(f"The label {label!r} belongs to a baseline: choose another.")
        return cls(name, get_algorithm(algo, params), n_trials, options, dict(params or {}))

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = (
            {"algo": self.name, "n_trials": self.n_trials} | self.options | self.algorithm.parameters()
        )
        if self.n_trials:
            settings["pinned"] = sorted(self.pinned)
        kind = type(self.algorithm)
        if not kind.__module__.startswith("fs_automl."):
            with suppress(OSError, TypeError):  # a class typed at a prompt has no source
                settings["source"] = digest(inspect.getsource(kind))
            settings["search"] = kind.search
        return {name: describe(value) for name, value in settings.items()}


def entrants_of(algos: Any, n_trials: int, *, continuous: bool) -> dict[str, Entrant]:
    """By label, with random search last unless it is among them."""
    if algos is None:
        algos = [name for name in HEADLINERS if not continuous or get_algorithm(name).continuous]
    if not isinstance(algos, Mapping):
        listed = [algos] if isinstance(algos, (str, Algorithm)) else list(algos)
        algos = {algorithm_name(algo): algo for algo in listed}
        if len(algos) < len(listed):
            raise ValueError(
                "algos holds one algorithm twice. For variants, give a dict of labels to options."
            )
    if not algos:
        raise ValueError("algos is empty.")
    labelled = {str(label): given for label, given in algos.items()}
    labelled.setdefault(RANDOM, RANDOM)
    return {label: Entrant.of(label, given, n_trials) for label, given in labelled.items()}
