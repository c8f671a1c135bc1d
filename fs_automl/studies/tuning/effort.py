"""How much work the defaults ask for, so that a slow model or a large table takes minutes and not hours."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fs_automl.checks import check_integer
from fs_automl.fitness.splits import Indices
from fs_automl.selection.dataset import Dataset

_TRIAL_WORK = 4e7
"""Pairs of rows times columns, in one evaluation of a trial's search."""
_TRIAL_TRAIN_ROWS, _TRIAL_TEST_ROWS = 5_000, 2_000
_FOLD_TRAIN_ROWS, _FOLD_TEST_ROWS = 50_000, 4_000


@dataclass(frozen=True)
class Effort:
    """Of each search."""

    evaluations: int
    population: int
    lowered: bool

    @classmethod
    def of(cls, options: dict[str, Any], refits: bool, costly: bool) -> Self:
        """`refits` says that every subset is scored by fitting the user's model."""
        for name in ("iterations", "max_evaluations"):
            check_integer(name, options[name], 1, optional=True)
        check_integer("population", options["population"], 4, optional=True)
        if not refits or options["max_evaluations"] or options["iterations"]:
            population = options["population"] or 30
            if options["iterations"] and not options["max_evaluations"]:
                return cls(population * options["iterations"], population, False)
            return cls(options["max_evaluations"] or 2_000, population, False)
        return cls(80 if costly else 500, options["population"] or (8 if costly else 15), True)


def is_costly(learner: Any) -> bool:
    """Whether a fit makes many models or passes. The clock cannot decide, as a seed must fix the result."""
    parts = [learner, *learner.get_params().values()]
    return any(
        hasattr(part, "n_estimators")
        or type(part).__module__.startswith(("sklearn.ensemble", "sklearn.neural"))
        for part in parts
    )


def trial_rows(data: Dataset) -> int:
    """The most rows that a trial's search works on."""
    return max(300, int(np.sqrt(_TRIAL_WORK / (data.table.shape[1] + 20))))


def capped(
    data: Dataset, pair: tuple[Indices, Indices], seed: int, *, outer: bool
) -> tuple[Indices, Indices]:
    """The rows of a split that are used: a sample of each side, if it is large."""
    limits = (_FOLD_TRAIN_ROWS, _FOLD_TEST_ROWS) if outer else (_TRIAL_TRAIN_ROWS, _TRIAL_TEST_ROWS)
    train, test = (_sample(data, rows, limit, seed) for rows, limit in zip(pair, limits, strict=True))
    return train, test


def _sample(data: Dataset, rows: Indices, size: int, seed: int) -> Indices:
    """In ascending order. Classes keep their shares, and at least one row each."""
    if len(rows) > size:
        rows = np.random.default_rng(seed).permutation(rows)
        if data.classes is not None:
            rows = rows[np.argsort(data.y[rows], kind="stable")]
            place = [np.arange(count) / count for count in np.bincount(data.y[rows]) if count]
            rows = rows[np.argsort(np.concatenate(place), kind="stable")]
    return np.sort(rows[:size])
