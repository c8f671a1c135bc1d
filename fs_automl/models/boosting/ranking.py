"""An order of the units of columns, by recursive elimination on the booster's gains."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fs_automl.models.boosting import relations
from fs_automl.models.boosting.booster import Booster, Settings
from fs_automl.models.boosting.folds import Problem
from fs_automl.models.guide import PathRequest

_SCREENING = Settings(100, 0.1, 15, 10, 2.0, subsample=0.5, max_features=0.3, min_gain=3.0)
_ELIMINATION = Settings(40, 0.2, 15, 10, 2.0, subsample=0.5, min_gain=3.0)
_POOL = 60  # So many units go on from the first fit to the elimination.
_KEPT_SHARE = 0.85
_MOST_COMPARED = 600


class Ranking:
    """Orders the units, best first, and knows which of the problem's columns a subset of them stands for.

    Attributes
    ----------
    order : list of int
        All units but the copies of others.
    pool : list of int
        The leading ones of those.
    problem : Problem
        With a further column for each pair that matters only together.
    counts, prices : ndarray of shape (n_units,)
        Each unit's number of columns, and its price, which is that number if none was given.
    """

    def __init__(self, problem: Problem, request: PathRequest, rng: np.random.Generator) -> None:
        self.problem = problem
        self._request = request
        self._rng = rng
        self._units = request.units
        self._pairs = np.empty((0, 2), np.intp)
        self.counts = np.bincount(self._units[self._units >= 0])
        self.prices = self.counts.astype(float)
        if request.prices is not None and request.prices.any():
            self.prices = np.maximum(request.prices, 1e-3 * request.prices[request.prices > 0].min())

        order = self._screened()
        originals = order[~self._copies(order)]
        self.pool = self._eliminated(originals[:_POOL])
        self.order = [*self.pool, *originals[_POOL:].tolist()]

    def columns(self, units: Sequence[int]) -> np.ndarray:
        """The kept columns, those of the units, and the products of pairs among them."""
        mask = self.mask(units)
        return np.flatnonzero(np.append(mask, mask[self._pairs].all(axis=1)))

    def mask(self, units: Sequence[int]) -> np.ndarray:
        is_chosen = np.zeros(len(self.counts) + 1, bool)
        is_chosen[[*units, -1]] = True
        return is_chosen[self._units]

    def by_gain(self, units: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """The units in order of gain for their price. `gains` has one for each of the problem's columns."""
        own = gains[: len(self._units)].copy()
        np.add.at(own, self._pairs, gains[len(self._units) :, None] / 2)
        totals = np.bincount(self._units + 1, own)[1:]
        return units[np.argsort(-totals[units] / self.prices[units], kind="stable")]

    def gains(
        self, booster: Booster, units: Sequence[int], start: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each column's gain in a fit on these units, and the predictions."""
        trees, predictions = booster.fit(self.problem.binned, self.columns(units), start)
        return trees.importances(len(self.problem.binned.bins)), predictions

    def _screened(self) -> np.ndarray:
        """Order all units by one fit, and by a second if the first missed pairs that matter only together."""
        units = np.arange(len(self.counts))
        booster = self._booster(_SCREENING)
        gains, predictions = self.gains(booster, units.tolist())
        problem = self.problem
        residuals = self._residuals(predictions)
        self._pairs = relations.hidden_pairs(problem.binned, residuals, np.argsort(-gains, kind="stable"))
        if len(self._pairs):
            self.problem = replace(
                problem, binned=relations.with_products(problem.binned, len(problem.y), self._pairs)
            )
            gains, _ = self.gains(booster, units.tolist())
        return self.by_gain(units, gains)

    def _residuals(self, predictions: np.ndarray) -> np.ndarray:
        """Of the target, or of the class whose rows are predicted worst."""
        problem = self.problem
        if not problem.n_classes:
            return problem.weights * (problem.y - predictions)
        misses = 1 - predictions[np.arange(len(problem.y)), problem.y]
        label = np.bincount(problem.y, problem.weights * misses).argmax()
        return problem.weights * ((problem.y == label) - predictions[:, label])

    def _copies(self, order: np.ndarray) -> np.ndarray:
        """Whether each unit holds only copies of kept columns, or of cheaper or better units' columns."""
        places = np.append(np.argsort(order), -1)[self._units]
        columns = np.argsort(places, kind="stable")[:_MOST_COMPARED]
        columns = columns[np.argsort(np.append(self.prices, 0)[self._units[columns]], kind="stable")]
        is_copy = relations.copies(self.problem.binned, len(self.problem.y), columns)
        n_copies = np.bincount(self._units[columns[is_copy]] + 1, minlength=len(order) + 1)[1:]
        return (n_copies == self.counts)[order]

    def _eliminated(self, units: np.ndarray) -> list[int]:
        """Refit and drop the weakest few, again and again. Their gains pass to similar columns."""
        dropped: list[int] = []
        while len(units) > 1 and time.monotonic() < self._request.deadline:
            gains, _ = self.gains(self._booster(_ELIMINATION), units.tolist())
            units = self.by_gain(units, gains)
            n_kept = int(len(units) * _KEPT_SHARE)
            dropped = units[n_kept:].tolist() + dropped
            units = units[:n_kept]
        return units.tolist() + dropped

    def _booster(self, settings: Settings) -> Booster:
        return self.problem.booster(settings.for_rows(len(self.problem.y)), self._rng)
