"""Which model steers the search for a table's best subsets, and among which columns."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fs_automl.models.guide import PathRequest
from fs_automl.models.linear import logistic
from fs_automl.models.linear.design import Design
from fs_automl.models.linear.objectives import LeastSquares, LogLoss, Objective
from fs_automl.models.linear.search import SubsetSearch

RIVALS = 3
_CAREFUL_SIZE = 30
_POOL = 120
_LOG_LOSS_WORK = 2e5


def best_subsets(
    X: np.ndarray, owners: np.ndarray, y: np.ndarray, weights: np.ndarray, request: PathRequest
) -> np.ndarray:
    """Masks over the table's columns. `owners` gives the table's column for each of those of `X`."""
    is_kept = request.units < 0
    sizes = [int(size) - is_kept.sum() for size in request.sizes]
    if is_kept.all():
        return is_kept[None]
    counts = np.bincount(request.units[~is_kept])
    prices = _positive(request.prices)
    design = Design.of(X, request.units[owners])
    model = _model(y, weights)

    pool = np.arange(len(counts))
    outside = pool[:0]
    if len(counts) > _POOL:
        gains = SubsetSearch(model(design), counts, prices, 1, request.deadline).gains(_CAREFUL_SIZE)
        ranking = np.argsort(-gains, kind="stable")
        pool = np.sort(ranking[:_POOL])
        outside = ranking[_POOL:]
        design = design.narrowed(tuple(pool))
    tries = 3
    search = SubsetSearch(
        model(design), counts[pool], None if prices is None else prices[pool], tries, request.deadline
    )

    careful = [size for size in sizes if size <= _CAREFUL_SIZE]
    leaders = search.best(careful, RIVALS) if careful else [[()]]
    subsets = [pool[list(units)] for rivals in leaders[: len(careful)] for units in rivals]
    if len(careful) < len(sizes):
        order = np.append(pool[search.order(leaders[-1][0])], outside)
        subsets += [_leading(order, counts, size) for size in sizes[len(careful) :]]
    masks = np.array([np.isin(request.units, [-1, *subset]) for subset in subsets])
    return masks[masks.any(axis=1)]


def _model(y: np.ndarray, weights: np.ndarray) -> Callable[[Design], Objective]:
    weights = weights * weights.sum() / (weights**2).sum()
    if y.dtype.kind == "f":
        return partial(LeastSquares, responses=y[:, None], weights=weights, penalty=1.0)
    y = np.unique(y, return_inverse=True)[1]
    shares = np.bincount(y, weights) / weights.sum()
    if len(shares) < 2 or len(shares) * len(y) > _LOG_LOSS_WORK:
        indicators = (y[:, None] == np.arange(len(shares))) / np.sqrt(np.maximum(shares, 1e-12))
        return partial(LeastSquares, responses=indicators, weights=weights, penalty=1.0)
    return partial(LogLoss, targets=logistic.indicators(y, len(shares)), weights=weights, penalty=1.0)


def _positive(prices: np.ndarray | None) -> np.ndarray | None:
    """A unit that is free counts as far cheaper than any other."""
    if prices is None or not prices.any():
        return None
    return np.maximum(prices, 1e-3 * prices[prices > 0].min())


def _leading(order: np.ndarray, counts: np.ndarray, size: int) -> list[int]:
    """The first units that fit within the size."""
    chosen = []
    for unit in order.tolist():
        if counts[unit] <= size:
            chosen.append(unit)
            size -= counts[unit]
    return chosen
