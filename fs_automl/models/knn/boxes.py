"""Neighbours among many rows in very few features: sort rows into compact blocks, and skip the far ones."""

import math

import numpy as np

from fs_automl.models import simd
from fs_automl.models.knn import lists, panels, tiles
from fs_automl.models.knn.compiling import kernel
from fs_automl.models.knn.lists import EMPTY
from fs_automl.models.simd import LANES, subroutine

Array = np.ndarray


class Boxes:
    """A search that skips a block when its bounding box is farther than the neighbours found so far.

    `rows` and `folds` have one item for each slot.
    """

    def __init__(self, columns: Array, rows: Array, folds: Array) -> None:
        self._columns = columns
        self._rows = rows
        self._folds = folds
        self._orders: dict[int, Array] = {}

    def search(self, mask: Array, index: int, nearest: Array, squares: Array) -> None:
        """Fill `nearest` and `squares` at `index`, as `kernels.exact` would."""
        slots = _compact_blocks(np.array([self._order(feature) for feature in np.flatnonzero(mask).tolist()]))
        rows = self._rows.take(slots)
        folds = self._folds.take(slots)
        _search(self._columns, mask, rows, len(self._rows), folds, slots, index, nearest, squares)

    def _order(self, feature: int) -> Array:
        if feature not in self._orders:
            values = self._columns[feature].take(self._rows)
            self._orders[feature] = np.argsort(values, kind="stable").astype(np.int32)
        return self._orders[feature]


@kernel
def _compact_blocks(orders: Array) -> Array:
    """Sort the slots by one feature, cut them into slabs of whole blocks, and sort each slab by the next."""
    n_features, n_rows = orders.shape
    n_blocks = math.ceil(n_rows / LANES)
    slots = np.empty(n_blocks * LANES, np.int32)
    slab_of = np.zeros(n_rows, np.int32)
    ends = np.zeros(n_blocks, np.int32)
    cuts = round(n_blocks ** (1 / n_features))
    for feature in range(n_features):
        for slot in orders[feature]:
            slots[ends[slab_of[slot]]] = slot
            ends[slab_of[slot]] += 1
        size = cuts ** (n_features - 1 - feature) * LANES
        for slab, start in enumerate(range(0, n_rows, size)):
            ends[slab] = start
            for slot in slots[start : min(start + size, n_rows)]:
                slab_of[slot] = slab
    for place in range(n_rows, len(slots)):
        slots[place] = slots[n_rows - 1]
    return slots.reshape(n_blocks, LANES)


@subroutine
def _bounds(panel: Array) -> tuple[Array, Array]:
    """Low and high bounds on each block's values, which for the first feature never fall."""
    low = np.empty(panel.shape[:2])
    high = np.empty(panel.shape[:2])
    for block in range(len(panel)):
        for feature in range(panel.shape[1]):
            low[block, feature], high[block, feature] = tiles.extremes(panel, block, feature)
    for block in range(1, len(panel)):
        high[block, 0] = max(high[block, 0], high[block - 1, 0])
        low[-1 - block, 0] = min(low[-1 - block, 0], low[-block, 0])
    return low, high


@subroutine
def _queue_within(
    radius: float, low: Array, high: Array, a: int, beside: int, gaps: Array, queue: Array
) -> int:
    """Queue the blocks whose squared gap to block `a` is at most `radius`, and return their number.

    The `beside` blocks on either side of `a` are left out, since they have been searched.
    """
    count = 0
    for step in (-1, 1):
        b = a + step * (beside + 1)
        while 0 <= b < len(gaps):
            gap = 0.0
            for feature in range(low.shape[1]):
                gap += max(low[b, feature] - high[a, feature], low[a, feature] - high[b, feature], 0.0) ** 2
                if feature == 0 and gap > radius:
                    b = -2  # The blocks are sorted by the first feature, so the rest are farther.
                    break
            if b >= 0:
                gaps[b] = gap
                queue[count] = b
                count += gap <= radius
                b += step
    return count


@kernel
def _search(
    columns: Array,
    mask: Array,
    rows: Array,
    n_rows: int,
    folds: Array,
    slots: Array,
    index: int,
    nearest: Array,
    squares: Array,
) -> None:
    panel = panels.gather(columns, mask, rows, False)
    n_blocks = len(rows)
    k = nearest.shape[1]
    low, high = _bounds(panel)
    panels.pad(panel, n_rows)
    best = simd.empty(1, k, np.float64)
    gaps = np.empty(n_blocks)
    queue = np.empty(n_blocks, np.int64)
    beside = 1 + k // LANES  # This many blocks on either side are enough to fill the lists.
    for a in range(n_blocks):
        lists.clear(best)
        lanes = min(LANES, n_rows - a * LANES)
        radius = EMPTY
        queued = 0
        for b in range(max(a - beside, 0), min(a + beside + 1, n_blocks)):
            gaps[b] = 0.0
            queue[queued] = b
            queued += 1
        # The nearest boxes come first, so that the radius shrinks before the others are tried.
        for turn, share in enumerate((1.0, 0.1, 0.4, 1.0)):
            waiting = 0
            limit = share * radius
            for place in range(queued):
                b = queue[place]
                if gaps[b] > limit:
                    queue[waiting] = b
                    waiting += 1
                elif gaps[b] <= radius:
                    tile = tiles.between(panel, None, folds, True, a, b)
                    if lists.improves(tiles.lowest(tile), best, slots, b):
                        lists.insert_rows(tile, best, slots, b)
                        radius = 0.0
                        for lane in range(lanes):
                            # The factor allows for rounding.
                            radius = max(radius, 1.001 * best[0, -1, lane])
            queued = waiting if turn else _queue_within(radius, low, high, a, beside, gaps, queue)
        for lane in range(LANES):
            block, within = divmod(np.uint32(slots[a, lane] if lane < lanes else a * LANES + lane), LANES)
            for level in range(k):
                nearest[index, level, block, within] = lists.slot_of(best[0, level, lane])
                if len(squares):
                    squares[index, level, block, within] = best[0, level, lane]
