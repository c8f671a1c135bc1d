"""How much work the defaults ask for, so that a slow model or a large table takes minutes and not hours."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fs_automl.checks import check_integer
from fs_automl.data.splits import Indices
from fs_automl.selection.dataset import Dataset
from fs_automl.selection.scope import sampled_rows

_SEARCH_WORK = 4.5e8
_TRIAL_WORK = 2e7
"""Pairs of rows times columns, in one evaluation."""
_REFIT_ROWS = 1_000
_TRIAL_TRAIN_ROWS = 5_000
_FOLD_TRAIN_ROWS = 50_000
_TEST_ROWS = 2_000


@dataclass(frozen=True)
class Effort:
    """Of each search."""

    evaluations: int
    population: int
    lowered: bool
    """Whether the user's model has made the default budget smaller."""
    rows: int
    trial_rows: int

    @classmethod
    def of(cls, options: dict[str, Any], n_features: int, refits: bool, costly: bool) -> Self:
        """`refits` says that every subset is scored by fitting the user's model."""
        check_integer("iterations", options["iterations"], 1, optional=True)
        check_integer("max_trial_rows", options["max_trial_rows"], 10, optional=True)
        given = options["max_evaluations"]
        iterations = options["iterations"]
        lowered = refits and not (given or iterations)
        evaluations, population = (2_000, 30) if not lowered else (80, 8) if costly else (500, 15)
        population = options["population"] or population
        evaluations = given or (population * iterations if iterations else evaluations)
        rows = options["max_rows"] or (_REFIT_ROWS if refits else _rows(_SEARCH_WORK, n_features))
        trial_rows = options["max_trial_rows"] or min(rows, _rows(_TRIAL_WORK, n_features))
        return cls(evaluations, population, lowered, rows, trial_rows)


def _rows(work: float, n_features: int) -> int:
    return int(round(np.sqrt(work / (min(n_features, 200) + 20)), -2))


def is_costly(learner: Any) -> bool:
    """Whether a fit makes many models or passes. The clock cannot decide, as a seed must fix the result."""
    parts = [learner, *learner.get_params().values()]
    return any(
        hasattr(part, "n_estimators")
        or type(part).__module__.startswith(("sklearn.ensemble", "sklearn.neural"))
        for part in parts
    )


def capped(data: Dataset, pair: tuple[Indices, Indices], *, outer: bool) -> tuple[Indices, Indices]:
    """The rows of a split that are used, in ascending order: a sample of each side, if it is large."""
    limits = (_FOLD_TRAIN_ROWS if outer else _TRIAL_TRAIN_ROWS), _TEST_ROWS
    train, test = (
        rows[sampled_rows(data.target.take(rows), limit, favour_rare=False)] if len(rows) > limit else rows
        for rows, limit in zip(map(np.sort, pair), limits, strict=True)
    )
    return train, test
