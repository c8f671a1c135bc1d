"""A small booster's errors on held-out rows."""

from dataclasses import dataclass

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Pairs
from fs_automl.models.boosting.bins import MAX_BINS, Binned, Binner
from fs_automl.models.boosting.booster import Booster, Settings, standardised
from fs_automl.models.boosting.encoder import text_columns

_LEAST_SHARE = 1e-3  # Added to a probability, so that one sure mistake cannot outweigh many rows.
_BINS = 31


@dataclass(frozen=True, eq=False)
class Problem:
    """A dataset as the booster reads it. `n_classes` is zero for regression."""

    binned: Binned
    y: np.ndarray
    n_classes: int
    weights: np.ndarray
    many_levelled: dict[int, np.ndarray]
    """The codes of each column that is binned by its levels' mean targets, which every split finds anew."""

    @classmethod
    def of(cls, data: Dataset) -> "Problem":
        weights = np.ones(len(data)) if data.weights is None else data.weights
        if data.classes is None:
            y = standardised(data.y, weights)[0]
            n_classes = 0
        else:
            present, y = np.unique(data.y, return_inverse=True)
            n_classes = max(len(present), 2)
        binner = Binner(_BINS)
        binned = binner.fit_transform(data.table.values, text_columns(data.table), y, weights)
        many_levelled = {
            column: data.table.values[:, [column]]
            for column, levels in binner.levels_.items()
            if len(levels) > MAX_BINS
        }
        return cls(binned, y, n_classes, weights, many_levelled)

    def booster(self, settings: Settings, rng: np.random.Generator) -> Booster:
        """One that trains on all rows."""
        return Booster(self.y, self.n_classes, self.weights, settings, rng)

    def errors(self, predictions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The squared error or log loss of these rows, from predictions of all rows."""
        if not self.n_classes:
            return (predictions[rows] - self.y[rows]) ** 2
        return np.log((1 + _LEAST_SHARE) / (predictions[rows, self.y[rows]] + _LEAST_SHARE))

    def constant_error(self) -> float:
        """The mean error of guessing the mean, or the classes' shares."""
        if not self.n_classes:
            return 1.0
        shares = np.bincount(self.y, self.weights) / self.weights.sum()
        return float(shares @ np.log((1 + _LEAST_SHARE) / (shares + _LEAST_SHARE))) or 1.0


class Folds:
    """One cross-validation. Its rows' losses add up to a share of a constant guess's loss."""

    def __init__(self, problem: Problem, pairs: Pairs, settings: Settings, rng: np.random.Generator) -> None:
        self._problem = problem
        self._tests = [test for _, test in pairs]
        self._fits = []
        for train, _ in pairs:
            weights = problem.weights * np.bincount(train, minlength=len(problem.y))
            if not weights.any():
                raise ValueError("sample_weight is zero on all the training rows of a split.")
            booster = Booster(problem.y, problem.n_classes, weights, settings, rng)
            self._fits.append((booster, _binned_without_test_targets(problem, weights)))
        self.tested = np.concatenate(self._tests)
        weights = problem.weights[self.tested]
        self._shares = weights / (weights.sum() or 1) / problem.constant_error()

    def row_losses(self, columns: np.ndarray) -> np.ndarray:
        errors = [
            self._problem.errors(booster.fit(binned, columns)[1], test)
            for (booster, binned), test in zip(self._fits, self._tests, strict=True)
        ]
        return np.concatenate(errors) * self._shares


def _binned_without_test_targets(problem: Problem, weights: np.ndarray) -> Binned:
    if not problem.many_levelled:
        return problem.binned
    binned = problem.binned.select(np.arange(len(problem.binned.bins)))
    for column, codes in problem.many_levelled.items():
        own = Binner(_BINS).fit_transform(codes, [0], problem.y, weights)
        binned.bins[column] = own.bins[0]
        binned.n_bins[column] = own.max_bins
    return binned._replace(max_bins=int(binned.n_bins.max()))
