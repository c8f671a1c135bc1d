"""A table's best subsets: which model steers the search, among which columns, and with how much shrinkage."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fs_automl.models.guide import PathRequest
from fs_automl.models.linear import logistic
from fs_automl.models.linear.design import Design
from fs_automl.models.linear.objectives import PENALTY, LeastSquares, LogLoss, Objective
from fs_automl.models.linear.search import SubsetSearch
from fs_automl.models.linear.summaries import summarised

RIVALS = 3
CAREFUL_SIZE = 30
"""Larger subsets only extend the best of the smaller ones."""
POOL = 120
"""Of more units than this, the search looks at those that have most to offer."""
PILOT_SIZE = 10
_LEAST_SHRINKAGE = 0.02
_LOG_LOSS_WORK = 1e7
"""The most outputs x rows x features for which the log loss is affordable."""
_LOG_LOSS_LEVELS = 150
_LEAST_SQUARES_LEVELS = 500


@dataclass(frozen=True, eq=False)
class _Problem:
    design: Design
    y: np.ndarray
    weights: np.ndarray
    counts: np.ndarray
    prices: np.ndarray | None
    deadline: float

    @cached_property
    def objective(self) -> Objective:
        if self.y.dtype.kind == "f":
            return LeastSquares(self.design, self.y[:, None], self.weights)
        n_classes = self.y.max() + 1
        if n_classes == 2 or (n_classes > 2 and n_classes * self.design.features.size <= _LOG_LOSS_WORK):
            return LogLoss(self.design, logistic.indicators(self.y, n_classes), self.weights)
        return LeastSquares(self.design, _contrasts(self.y, self.weights), self.weights)

    def search(self) -> SubsetSearch:
        return SubsetSearch(self.objective, self.counts, self.prices, self.deadline)

    def narrowed(self, units: np.ndarray) -> "_Problem":
        prices = None if self.prices is None else self.prices[units]
        return replace(
            self, design=self.design.narrowed(tuple(units)), counts=self.counts[units], prices=prices
        )

    def shrunk(self, shrinkage: float) -> "_Problem":
        """With a further penalty of this many times what the rows say about each coefficient on its own."""
        extra = shrinkage * self.weights.sum() * self.objective.curvature * self.design.variances
        # A smaller feature needs a larger coefficient, and so pays more of the same penalty.
        features = self.design.features / np.sqrt(1 + extra / PENALTY)[:, None]
        return replace(self, design=Design(features, self.design.bounds))


def best_subsets(
    X: np.ndarray, owners: np.ndarray, y: np.ndarray, weights: np.ndarray, request: PathRequest
) -> np.ndarray:
    """Masks over the table's columns. `owners` gives the table's column for each of those of `X`."""
    is_kept = request.units < 0
    if is_kept.all():
        return is_kept[None]
    sizes = [max(int(size - is_kept.sum()), 0) for size in request.sizes]
    careful = [size for size in sizes if size <= CAREFUL_SIZE]
    counts = np.bincount(request.units[~is_kept])
    weights = weights * weights.sum() / (weights**2).sum()  # They add up to the effective number of rows.
    if y.dtype.kind == "f":
        responses = y[:, None]
        most_levels = _LEAST_SQUARES_LEVELS
    else:
        y = np.unique(y, return_inverse=True)[1]
        responses = _contrasts(y, weights)[:, 1:]
        most_levels = _LOG_LOSS_LEVELS
    design = summarised(Design.of(X, request.units[owners]), responses, weights, most_levels)
    problem = _Problem(design, y, weights, counts, _positive(request.prices), request.deadline)

    ranking = np.arange(len(counts))
    if len(counts) > POOL:
        ranking = problem.search().ranking(CAREFUL_SIZE)
        problem = problem.narrowed(np.sort(ranking[:POOL]))
    pool = np.sort(ranking[:POOL])

    search = problem.search()
    if (shrinkage := _shrinkage(search, problem, len(counts))) > _LEAST_SHRINKAGE:
        search = problem.shrunk(shrinkage).search()
    leaders = search.best(careful or [PILOT_SIZE], RIVALS)
    subsets = [pool[list(units)] for rivals in leaders[: len(careful)] for units in rivals]
    if len(careful) < len(sizes):
        order = np.append(pool[search.order(leaders[-1][0])], ranking[POOL:])
        subsets += [_leading(order, counts, size) for size in sizes[len(careful) :]]
    masks = np.array([np.isin(request.units, [-1, *subset]) for subset in subsets])
    return masks[masks.any(axis=1)]


def _shrinkage(search: SubsetSearch, problem: _Problem, n_units: int) -> float:
    """From 0, where a pilot subset explains far more than chance would, up to 1.

    Strong shrinkage takes columns nearly in the order of their merit alone, and averages correlated ones. It
    gives up columns that help only beside others, which few rows cannot tell from noise.
    """
    size = min(PILOT_SIZE, -(-n_units // 2))
    by_chance = 2 * size * np.log(np.exp(1) * n_units / size) * np.sqrt(problem.objective.outputs)
    explained = search.explained(size + problem.counts.min() - 1)
    return min(1.0, 0.5 * (by_chance / max(explained, 1e-9)) ** 2)


def _contrasts(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Class indicators, scaled so that least squares on them is linear discriminant analysis."""
    shares = np.bincount(y, weights) / weights.sum()
    return (y[:, None] == np.arange(len(shares))) / np.sqrt(np.maximum(shares, 1e-12))


def _positive(prices: np.ndarray | None) -> np.ndarray | None:
    """A unit that is free counts as far cheaper than any other."""
    if prices is None or not prices.any():
        return None
    return np.maximum(prices, 1e-3 * prices[prices > 0].min())


def _leading(order: np.ndarray, counts: np.ndarray, size: int) -> np.ndarray:
    """The first units that fit within the size."""
    chosen = []
    for unit in order.tolist():
        if counts[unit] <= size:
            chosen.append(unit)
            size -= counts[unit]
    return np.array(chosen, int)
