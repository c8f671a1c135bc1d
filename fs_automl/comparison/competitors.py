"""Who takes part in a comparison."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from fs_automl.algorithms import Algorithm, algorithm_name, get_algorithm
from fs_automl.algorithms.registry import PAPER_ALGORITHMS
from fs_automl.checks import check_choice, check_integer
from fs_automl.comparison.measures import ALL_FEATURES, RANDOM
from fs_automl.options import Role, options_with
from fs_automl.tuning.identity import describe, digest


@dataclass(frozen=True)
class Competitor:
    """One entry of a comparison: an algorithm, and what is set for it alone.

    Parameters
    ----------
    name : str
        The algorithm's name, which may differ from the entry's label.
    algorithm : Algorithm
    n_trials : int, default=0
        The trials that tune its parameters.
    options : dict, default={}
        Its own options of the selector.
    pinned : dict, default={}
        The parameters that the user set, which tuning leaves alone.
    budget : dict, default={}
        Replaces parts of the shared budget. Only a paper's protocol sets it.
    """

    name: str
    algorithm: Algorithm
    n_trials: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    pinned: dict[str, Any] = field(default_factory=dict)
    budget: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, label: str, given: Any, n_trials: int) -> "Competitor":
        """Read one value of the dict `algos` that `compare` takes."""
        if isinstance(given, cls):
            return given
        options = dict(given) if isinstance(given, Mapping) else {"algo": given}
        algo = options.pop("algo", label)
        params = options.pop("algo_params", None)
        n_trials = options.pop("n_trials", n_trials)
        check_integer("n_trials", n_trials, 0)
        allowed = options_with(Role.PER_COMPETITOR)
        for option in options:
            check_choice(f"Beside algo, algo_params and n_trials, an option of {label!r}", option, allowed)
        name = algorithm_name(algo)
        if label == ALL_FEATURES or (label == RANDOM and name != RANDOM):
            raise ValueError(f"The label {label!r} belongs to a baseline: choose another.")
        return cls(name, get_algorithm(algo, params), n_trials, options, dict(params or {}))

    def settings(self) -> dict[str, Any]:
        """What must be the same for its stored runs to count, as JSON scalars."""
        settings = {"algo": self.name, "n_trials": self.n_trials, **self.options, **self.budget}
        settings |= self.algorithm.parameters()
        if self.n_trials:
            settings["pinned"] = sorted(self.pinned)
        kind = type(self.algorithm)
        if not kind.__module__.startswith("fs_automl."):
            # A class that was typed at a prompt has no source.
            with suppress(OSError, TypeError):
                settings["source"] = digest(inspect.getsource(kind))
            settings["search"] = kind.search
        return {name: describe(value) for name, value in settings.items()}


KEEP_ALL = Competitor(ALL_FEATURES, get_algorithm(RANDOM))
"""The baseline that keeps every feature. Its algorithm has nothing to choose."""


def competitors_of(algos: Any, n_trials: int, *, continuous: bool) -> dict[str, Competitor]:
    """Read the `algos` of `compare`, by label. Random search comes last unless it is among them."""
    if algos is None:
        algos = [name for name in PAPER_ALGORITHMS if not continuous or get_algorithm(name).continuous]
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
    return {label: Competitor.of(label, given, n_trials) for label, given in labelled.items()}
