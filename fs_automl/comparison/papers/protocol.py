"""How a paper's experiments are described, and the views in which each is run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit

from fs_automl.algorithms import get_algorithm
from fs_automl.algorithms.thresholded import THRESHOLDED
from fs_automl.comparison.competitors import Competitor

POPULATION = 30
VIEWS: dict[str, dict[str, Any]] = {
    "published": {"equal": "iterations", "outer_folds": 0},
    "fair": {"equal": "evaluations", "outer_folds": 5},
}
"""Each experiment runs as its paper ran it, and again fairly: on unseen rows, or with the optima shifted."""
EQUALISED = " (equal)"
"""Ends the label of an algorithm that runs again with its rivals' encoding and evaluations."""
UNEVEN_COST = (
    *("hs-ssa", "dssa", "hho", "ssarm-sca", "hbbepso", "lrgoa"),
    *("iwccsca", "cc-sca", "scade", "lssca", "izoa", "zoa", "ga"),
)
"""The papers' algorithms and rivals that do not spend one evaluation on each agent in each iteration."""


class OneSplit(StratifiedShuffleSplit):
    """A stratified split that also takes a class of one row, as an outer training part may have."""

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Any]:
        y = np.unique(y, return_inverse=True)[1]
        counts = np.bincount(y)
        return super().split(X, np.where(counts[y] > 1, y, counts.argmax()))


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """One of a paper's comparisons.

    Parameters
    ----------
    algos : dict of str to dict
        The algorithms by label, as `compare` takes them. The first is tested against the others.
    runs, iterations : int
        The size of the full protocol.
    datasets, functions : tuple of str, default=()
        The problems that we have. An experiment has one kind or the other.
    n_absent : int, default=0
        How many of the paper's problems may be missing from those.
    our_choices : tuple of str, default=()
        The parts of the protocol that the paper does not give.
    """

    algos: dict[str, dict[str, Any]]
    runs: int
    iterations: int
    datasets: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    n_absent: int = 0
    our_choices: tuple[str, ...] = ()

    @property
    def problems(self) -> tuple[str, ...]:
        return self.functions or self.datasets

    def equalised(self, view: str, iterations: int) -> dict[str, Competitor]:
        """The algorithms that must run again to stand like against like, by their new labels.

        The others' runs serve as they are. A binary algorithm keeps its encoding, which is its update rule.
        """
        names = [entry["algo"] for entry in self.algos.values()]
        if len(set(names)) == 1:
            return {}
        # The fair view gives equal evaluations to all. In the published one, the start is a batch too.
        budget = {"max_evaluations": POPULATION * (iterations + 1)} if view == "published" else {}
        competitors = {}
        for name in names:
            if self.datasets and name in THRESHOLDED:
                competitors[name + EQUALISED] = Competitor(name, THRESHOLDED[name], budget=budget)
            elif budget and name in UNEVEN_COST:
                competitors[name + EQUALISED] = Competitor(name, get_algorithm(name), budget=budget)
        return competitors


def named(*names: str) -> dict[str, dict[str, Any]]:
    """These algorithms at their defaults."""
    return {name: {"algo": name} for name in names}


def classifiers(algo: str) -> dict[str, dict[str, Any]]:
    """One algorithm with each of the papers' two classifiers."""
    return {"knn": {"algo": algo}, "svm": {"algo": algo, "estimator": "svm"}}


def varied(algo: str, *parameter_sets: dict[str, float]) -> dict[str, dict[str, Any]]:
    """The algorithm at its defaults, and with each set of parameters."""
    return named(algo) | {
        " ".join(f"{name} {value:g}" for name, value in params.items()): {"algo": algo, "algo_params": params}
        for params in parameter_sets
    }
