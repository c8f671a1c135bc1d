"""The best subset of each size: forward and backward steps with swaps, each confirmed by an exact fit."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from fs_automl.models.linear.copies import CopyCharges
from fs_automl.models.linear.design import Units
from fs_automl.models.linear.objectives import Fit, Objective

_CHARGE = 2.0
"""Akaike's charge for a coefficient, which makes the deviance an estimate of that on unseen rows."""
_MOST_FEATURES = 120
"""A subset that grows roughly is not refitted past this many features."""
_TRIES = 3
_SMALL_SIZE = 15
_WAY_DOWN = 45
"""The size at which the way down starts."""
_LEAST_GAIN = 0.05


class SubsetSearch:
    """Minimises the deviance plus charges for coefficients and for copies.

    Parameters
    ----------
    objective : Objective
        The model.
    counts : ndarray of shape (units,)
        The number of the table's columns in each unit. A size is a sum of these.
    prices : ndarray of shape (units,) or None
        What each unit costs, above zero. Units then enter by their gain for each price.
    deadline : float
        Past this `time.monotonic()`, subsets only grow.
    """

    def __init__(
        self, objective: Objective, counts: np.ndarray, prices: np.ndarray | None, deadline: float
    ) -> None:
        self._objective = objective
        self._counts = counts
        self._has_prices = prices is not None
        self._prices = counts if prices is None else prices
        self._deadline = deadline
        self._copies = CopyCharges(objective.design)
        self._charges = _CHARGE * objective.outputs * objective.degrees_of_freedom() + self._copies.of_kept()
        self._fits: dict[Units, Fit] = {}
        self._fits_by_size: defaultdict[int, list[Fit]] = defaultdict(list)
        self._losses: dict[Units, float] = {}
        self._forecasts: dict[tuple[Units, bool], np.ndarray] = {}
        self._rate = 0.0
        """What a price of 1 is worth in loss at this size: as much as the last unit to enter gave for it."""
        self._empty = self._fit((), None)

    def best(self, sizes: Sequence[int], count: int) -> list[list[Units]]:
        """For each of the ascending sizes, the `count` best subsets that were found, best first.

        The way down starts from a larger model, and so finds columns that only help together.
        """
        rates = {}
        self._rate = 0.0
        fit = self._empty
        for size in sizes:
            fit = self._grow(fit, size)
            rates[size] = self._rate
            fit = self._swap(fit, size)
        if self._has_time():
            fit = self._grow_roughly(fit, max(_WAY_DOWN, sizes[-1] + 10))
            for size in reversed(sizes):
                fit = self._grow(self._shrink(fit, size), size)
                self._rate = rates[size]
                fit = self._swap(fit, size)
        leaders = []
        for size in sizes:
            self._rate = rates[size]
            full = [fit for fit in self._fits_near(size) if not self._open_units(fit, size).any()]
            leaders.append([fit.units for fit in sorted(full, key=self._priced_loss)[:count]])
        return leaders

    def explained(self, size: int) -> float:
        """How far the best subset of this size lowers the loss."""
        return self._loss(self._empty) - self._losses[self.best([size], 1)[0][0]]

    def order(self, first: Units) -> list[int]:
        """All units: these, and then the others roughly as they would enter."""
        order = list(first)
        fit = self._fit(first, self._empty)
        while len(order) < len(self._counts):
            is_last = len(fit.positions) >= _MOST_FEATURES or not self._has_time()
            order += self._entrants(fit, len(self._counts) if is_last else 1 + len(order) // 3)
            if is_last:
                break
            fit = self._fit(order, fit)
        return order + np.setdiff1d(np.arange(len(self._counts)), order).tolist()

    def ranking(self, size: int) -> np.ndarray:
        """All units, by the best place that each takes among the additions on a rough way to this size.

        Places count and not gains, since many near copies of one strong column would crowd out all others.
        """
        fit = self._empty
        best_places = np.full(len(self._counts), len(self._counts))
        while True:
            places = np.argsort(np.argsort(self._addition_keys(fit), kind="stable"))
            best_places = np.minimum(best_places, places)
            if self._size(fit.units) >= min(size, self._counts.sum()) or len(fit.positions) >= _MOST_FEATURES:
                return np.argsort(best_places, kind="stable")
            fit = self._fit((*fit.units, *self._entrants(fit, 1 + len(fit.units))), fit)

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _tries(self, size: int) -> int:
        """How many of the moves with the best forecasts are fitted."""
        return _TRIES if size <= _SMALL_SIZE and self._has_time() else 1

    def _size(self, units: Iterable[int]) -> int:
        return sum(map(self._counts.item, units))

    def _open_units(self, fit: Fit, size: int) -> np.ndarray:
        """Which units could join the fit within this size."""
        is_open = self._counts <= size - self._size(fit.units)
        is_open[list(fit.units)] = False
        return is_open

    def _fits_near(self, size: int) -> list[Fit]:
        """Those within the size that leave less room than the largest unit needs."""
        size = min(size, self._counts.sum())
        return [
            fit for near in range(size, size - self._counts.max(), -1) for fit in self._fits_by_size[near]
        ]

    def _fit(self, units: Iterable[int], near: Fit | None) -> Fit:
        key = tuple(sorted(units))
        if key not in self._fits:
            fit = self._fits[key] = self._objective.fit(key, near)
            charge = self._charges[list(key)].sum() + self._copies.of(key)[:, list(key)].sum() / 2
            self._fits_by_size[self._size(key)].append(fit)
            self._losses[key] = fit.deviance + charge
        return self._fits[key]

    def _loss(self, fit: Fit) -> float:
        return self._losses[fit.units]

    def _priced_loss(self, fit: Fit) -> float:
        return self._loss(fit) + self._rate * self._prices[list(fit.units)].sum()

    def _changes(self, fit: Fit, swaps: bool) -> np.ndarray:
        """The forecast change in the loss from each move, laid out as `Objective.forecast` is."""
        for key in (fit.units, True), (fit.units, swaps):
            if key in self._forecasts:
                return self._forecasts[key]
        chosen = list(fit.units)
        changes = self._objective.forecast(fit, swaps) - fit.deviance
        copies = self._copies.of(fit.units)
        charges = self._charges + copies.sum(axis=0)
        changes[:, :-1] += charges
        changes[:-1, :-1] -= copies
        changes[:-1] -= charges[chosen, None]
        changes[:, chosen] = np.inf
        self._forecasts[fit.units, swaps] = changes
        return changes

    def _addition_keys(self, fit: Fit) -> np.ndarray:
        return _for_price(self._changes(fit, False)[-1, :-1], self._prices)

    def _grow(self, fit: Fit, size: int) -> Fit:
        """Add the best unit until no other fits within the size."""
        while len(candidates := np.flatnonzero(self._open_units(fit, size))):
            order = np.argsort(self._addition_keys(fit)[candidates], kind="stable")
            candidates = candidates[order[: self._tries(size)]]
            grown = [self._fit((*fit.units, unit), fit) for unit in candidates.tolist()]
            changes = np.array([self._loss(larger) for larger in grown]) - self._loss(fit)
            keys = _for_price(changes, self._prices[candidates])
            if self._has_prices:
                self._rate = max(-keys.min(), 0.0)
            fit = grown[keys.argmin()]
        return fit

    def _entrants(self, fit: Fit, count: int) -> list[int]:
        """The best additions by one forecast, at least one and none of them a copy of another."""
        entrants = []
        is_copy = np.zeros(len(self._counts), bool)
        outside = len(self._counts) - len(fit.units)
        for unit in np.argsort(self._addition_keys(fit), kind="stable")[:outside].tolist():
            if not is_copy[unit]:
                entrants.append(unit)
                if len(entrants) == count:
                    break
                is_copy |= self._copies.of((unit,))[0] > 0
        return entrants

    def _grow_roughly(self, fit: Fit, size: int) -> Fit:
        while self._size(fit.units) < min(size, self._counts.sum()) and len(fit.positions) < _MOST_FEATURES:
            count = min(size - self._size(fit.units), 1 + len(fit.units) // 2)
            fit = self._fit((*fit.units, *self._entrants(fit, count)), fit)
        return fit

    def _shrink(self, fit: Fit, size: int) -> Fit:
        """Remove the units that are least missed for their price, ever fewer at once, down to the size."""
        while (excess := self._size(fit.units) - size) > 0:
            keys = _for_price(-self._changes(fit, False)[:-1, -1], self._prices[list(fit.units)])
            kept = np.argsort(keys, kind="stable")[: -1 - min(excess, len(keys)) // 5]
            fit = self._fit([fit.units[at] for at in kept], fit)
        return fit

    def _swap(self, fit: Fit, size: int) -> Fit:
        """Exchange one unit for another while that lowers the loss."""
        while fit.units and self._has_time():
            chosen = list(fit.units)
            surcharges = self._rate * (self._prices - self._prices[chosen, None])
            changes = self._changes(fit, True)[:-1, :-1] + surcharges
            changes[self._counts - self._counts[chosen, None] > size - self._size(chosen)] = np.inf
            best = fit
            for move in np.argsort(changes, axis=None, kind="stable")[: self._tries(size)].tolist():
                at, unit = divmod(move, changes.shape[1])
                if np.isfinite(changes[at, unit]):
                    rate = self._rate
                    rival = self._grow(self._fit((*chosen[:at], *chosen[at + 1 :], unit), fit), size)
                    self._rate = rate
                    if self._priced_loss(rival) < self._priced_loss(best) - _LEAST_GAIN:
                        best = rival
            if best is fit:
                break
            fit = best
        return fit


def _for_price(changes: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Keys that put first the most gain for each price, and then the harmless and cheap."""
    return np.where(changes < 0, changes / prices, changes * prices)
