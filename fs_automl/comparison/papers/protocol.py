"""How a paper's experiments are described."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit

from fs_automl.comparison.papers.claims import Claim

VIEWS = {
    "published": {"equal": "iterations", "outer_folds": 0},
    "fair": {"equal": "evaluations", "outer_folds": 5},
}
"""Each experiment runs as its paper ran it, and again fairly: on unseen rows, or with the optima shifted."""


class OneSplit(StratifiedShuffleSplit):
    """A stratified split that also takes a class of one row, as an outer training part may have."""

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Any]:
        counts = np.bincount(y)
        return super().split(X, np.where(counts[y] > 1, y, counts.argmax()))


@dataclass(frozen=True, kw_only=True)
class Experiment:
    algos: dict[str, dict[str, Any]]
    """By label. The first is tested against the others."""
    runs: int
    iterations: int
    functions: tuple[str, ...] = ()
    """Without any, the experiment selects features of the paper's data sets."""


@dataclass(frozen=True, kw_only=True)
class Paper:
    datasets: tuple[str, ...]
    options: dict[str, Any]
    """The selector's options. All five papers minimise 0.99 x error + 0.01 x share, with 30 agents."""
    experiments: dict[str, Experiment]
    claims: tuple[Claim, ...]
    notes: tuple[str, ...]
    """Where the protocol departs from the paper, or fills a gap in it."""
    accuracies: dict[str, float] = field(default_factory=dict)
    """Those published for the paper's own algorithm."""


def named(*names: str) -> dict[str, dict[str, Any]]:
    return {name: {"algo": name} for name in names}


def classifiers(algo: str) -> dict[str, dict[str, Any]]:
    return {"knn": {"algo": algo}, "svm": {"algo": algo, "estimator": "svm"}}


def varied(algo: str, *parameter_sets: dict[str, float]) -> dict[str, dict[str, Any]]:
    """The algorithm at its defaults, and with each set of parameters."""
    return named(algo) | {
        " ".join(f"{name} {value:g}" for name, value in params.items()): {"algo": algo, "algo_params": params}
        for params in parameter_sets
    }
