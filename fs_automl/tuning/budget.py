"""How much work the defaults ask for, so that a slow model or a large table takes minutes and not hours."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fs_automl.checks import check_integer
from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.models.family import Family
from fs_automl.selection.sampling import sampled_rows

_SEARCH_SECONDS = 2.25e-3
_TRIAL_SECONDS = 1e-4
"""What one mask may cost in the final search, and in a trial's."""
_SLOW_SECONDS = 0.2
_REFIT_ROWS = 1_000
_FEWEST_ROWS = 300
_TRIAL_TRAIN_ROWS = 5_000
_FOLD_TRAIN_ROWS = 50_000
_TEST_ROWS = 2_000


@dataclass(frozen=True)
class SearchBudget:
    """What each search of a study may spend."""

    evaluations: int
    population: int
    lowered: bool
    """Whether the user's model has made the default budget smaller."""
    rows: int
    trial_rows: int

    @classmethod
    def of(cls, options: dict[str, Any], family: Family, n_columns: int, refits: bool) -> Self:
        """`refits` says that every mask is scored by fitting the family's estimator."""
        check_integer("iterations", options["iterations"], 1, optional=True)
        check_integer("max_trial_rows", options["max_trial_rows"], 10, optional=True)
        given = options["max_evaluations"]
        iterations = options["iterations"]
        lowered = refits and not (given or iterations)
        if not lowered:
            evaluations, population = 2_000, 30
        elif family.cost(_REFIT_ROWS, n_columns) > _SLOW_SECONDS:
            evaluations, population = 80, 8
        else:
            evaluations, population = 500, 15
        population = options["population"] or population
        evaluations = given or (population * iterations if iterations else evaluations)

        def rows_within(seconds: float) -> int:
            return max(_FEWEST_ROWS, int(round(family.steering.rows_within(seconds, n_columns), -2)))

        rows = options["max_rows"] or (_REFIT_ROWS if refits else rows_within(_SEARCH_SECONDS))
        trial_rows = options["max_trial_rows"] or min(rows, rows_within(_TRIAL_SECONDS))
        return cls(evaluations, population, lowered, rows, trial_rows)


def capped(data: Dataset, pair: tuple[Indices, Indices], *, outer: bool) -> tuple[Indices, Indices]:
    """The rows of a split that are used, in ascending order: a sample of each side, if it is large."""
    limits = (_FOLD_TRAIN_ROWS if outer else _TRIAL_TRAIN_ROWS), _TEST_ROWS
    train, test = (
        rows[sampled_rows(data.target.take(rows), limit, favour_rare=False)] if len(rows) > limit else rows
        for rows, limit in zip(map(np.sort, pair), limits, strict=True)
    )
    return train, test
