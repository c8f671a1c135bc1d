"""How the outer folds divide the rows, which decides how sure their scores are."""

from dataclasses import dataclass
from math import sqrt
from numbers import Integral
from typing import Self

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from fs_automl.data.dataset import Dataset
from fs_automl.evaluation.folds import Fold
from fs_automl.metrics.score import Score
from fs_automl.stats.intervals import (
    Interval,
    StandardError,
    interval_within,
    next_error_interval,
    standard_error,
)

_BLOCKS = 10
_FEWEST_BLOCKS = 3


@dataclass(frozen=True)
class Design:
    """What the intervals need to know about the rows, after the rows themselves are gone.

    Attributes
    ----------
    is_in_time_order : bool
        Whether each fold tests on later rows than it trains on.
    has_outliers : bool
        Whether the target has values that are clipped while columns are chosen.
    effective_rows : float
        The number of test rows. For a score that weighs classes alike, a rare class makes it smaller.
    rows_per_group : float
        The mean size of the groups among the test rows.
    """

    is_in_time_order: bool
    has_outliers: bool
    effective_rows: float
    rows_per_group: float

    @classmethod
    def of(cls, data: Dataset, score: Score, folds: list[Fold]) -> Self:
        tested = np.unique(np.concatenate([fold.test for fold in folds]))
        rows = float(len(tested))
        if score.weighs_classes_alike(data.target):
            counts = np.unique(data.y[tested], return_counts=True)[1]
            rows = float(len(counts) ** 2 / (1 / counts).sum())
        n_groups = len(tested) if data.groups is None else len(np.unique(data.groups[tested]))
        return cls(is_in_time_order(data), data.for_search() is not data, rows, len(tested) / n_groups)

    def interval(
        self, scores: np.ndarray, replicates: list[np.ndarray], test_train_ratio: float, limits: Interval
    ) -> Interval | None:
        """The 95% interval of the score on new rows, from the folds' scores. One fold may give none."""
        error = standard_error(scores, test_train_ratio, replicates)
        if error is None:
            return None
        n_folds = len(scores)
        inflation = 1 + n_folds * test_train_ratio
        trials = self.effective_rows / inflation / (1 if error.size else self.rows_per_group)
        if not self.is_in_time_order:
            return interval_within(float(scores.mean()), error.margin(), limits, trials)

        # The future is one more period, and will stray from the mean as far as a single fold does.
        size = error.size * sqrt(max(1, (1 + n_folds) / inflation))
        error = StandardError(size, n_folds - 1 if n_folds > 1 else error.freedom)
        low, high = interval_within(float(scores.mean()), error.margin(), limits, trials)
        skewed = next_error_interval(scores, limits) or (low, high)
        return min(low, skewed[0]), max(high, skewed[1])


def is_in_time_order(data: Dataset) -> bool:
    """Whether the splits test on later rows than they train on."""
    cv = data.splitter.cv
    if isinstance(cv, list):
        return all(train.max() < test.min() for train, test in cv)
    return isinstance(cv, TimeSeriesSplit)


def jackknife_rows(test: Dataset, score: Score) -> list[np.ndarray]:
    """The test rows with one block left out at a time. Rows that depend on each other share a block."""
    if is_in_time_order(test):
        times = np.arange(len(test)) if test.splitter.times is None else test.splitter.times
        turns = np.unique(times, return_inverse=True)[1]
        blocks = turns * _BLOCKS // (turns.max() + 1)
    else:
        units = (
            np.arange(len(test)) if test.groups is None else np.unique(test.groups, return_inverse=True)[1]
        )
        if test.classes is not None:
            # Dealing them out class by class spreads a rare class over the blocks.
            classes = np.bincount(units, test.y) / np.bincount(units)
            units = np.argsort(classes, kind="stable").argsort()[units]
        blocks = units % _BLOCKS
    parts = [np.flatnonzero(blocks != block) for block in np.unique(blocks)]
    if len(parts) < _FEWEST_BLOCKS:
        return []
    return [rows for rows in parts if score.is_telling_on(test.target.take(rows))]


def describe_splits(data: Dataset, n_folds: int) -> str:
    """A sentence on how the outer folds were made."""
    ways = []
    if is_in_time_order(data):
        ways.append("tests on later rows than it trains on")
    if data.groups is not None:
        ways.append(f"keeps each of the {len(np.unique(data.groups)):,} groups on one side")
    if not ways and isinstance(data.splitter.cv, Integral):
        ways.append("tests on a random part of the rows, which are taken to be independent")
    folds = "The one outer fold" if n_folds == 1 else f"Each of the {n_folds} outer folds"
    return f"{folds} {' and '.join(ways) or 'divides the rows in the manner of cv'}."
