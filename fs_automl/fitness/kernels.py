"""Exact k nearest neighbours, with no distance matrix. `simd` explains tiles and keys.

`columns` is the table transposed. `rows`, `folds` and `slots` have shape (blocks, LANES), and end in a block
of padding. A row's neighbours come from the other folds; `asks` marks the blocks that hold a test row.
"""

import numpy as np

from fs_automl.compiling import compiled
from fs_automl.fitness import simd
from fs_automl.fitness.simd import LANES

Array = np.ndarray
_PADDING = 1e15  # far from every row, with a square that float32 can still sum
_UNSEEN = 2.0**127


@compiled
def _gather(columns: Array, mask: Array, rows: Array, n_rows: int, in_order: bool, space: Array) -> Array:
    """Pack the selected columns as (blocks, features, LANES), so that a tile reads two straight runs."""
    selected, count = np.empty(len(mask), np.int64), 0
    for feature in range(len(mask)):
        selected[count] = feature
        count += mask[feature]
    panel = space[: len(rows) * count * LANES].reshape(len(rows), count, LANES)
    for index in range(count):
        for block in range(len(rows)):
            if in_order:
                simd.copy(columns, selected[index], block, panel, index)
            else:
                for lane in range(LANES):
                    row = rows[block, lane]
                    panel[block, index, lane] = columns[selected[index], row // LANES, row % LANES]
    for slot in range(n_rows, rows.size):
        panel[slot // LANES, 0, slot % LANES] = _PADDING
    return panel


@compiled
def all_pairs(
    columns: Array,
    masks: Array,
    rows: Array,
    n_rows: int,
    in_order: bool,
    folds: Array,
    slots: Array,
    fold_spans: Array,
    asks: Array,
    space: Array,
    keys: Array,
) -> None:
    """Fill `keys` (masks, blocks, k, LANES), computing each tile once for both of its blocks.

    Keeping sorted lists costs more than a few features' distances do. The k nearest rows lie in the k nearest
    blocks, so a first pass ranks whole blocks and a second opens only those. With many features and few rows,
    repeating those distances would cost more, and rows are inserted at once.
    """
    n_blocks, k = len(asks), keys.shape[2]
    low, high = fold_spans[0], fold_spans[1]
    near = np.empty(keys.shape[1:])
    unseen = np.empty(1)
    unseen[0] = _UNSEEN
    unseen.view(np.int64)[0] |= n_blocks * LANES
    for index in range(len(masks)):
        panel, best = _gather(columns, masks[index], rows, n_rows, in_order, space), keys[index]
        by_blocks = panel.shape[1] < 2 * n_blocks and n_blocks > 2 * k
        seldom_improves = n_blocks > 8 * k * LANES
        best.fill(unseen[0])
        near.fill(unseen[0])
        for a in range(n_blocks):
            for b in range(a, n_blocks):
                mixed = max(low[a], low[b]) <= min(high[a], high[b])
                if min(low[a], low[b]) == max(high[a], high[b]) or not (asks[a] or asks[b]):
                    continue
                tile, mutual = simd.distances(panel, folds, mixed, a, b), asks[b] and a != b
                if by_blocks:
                    if asks[a]:
                        least = simd.lowest(tile)
                        if not seldom_improves or simd.improves(least, near, a, b * LANES):
                            simd.insert_block(least, near, a, b)
                    if mutual:
                        least = simd.lowest_transposed(tile)
                        if not seldom_improves or simd.improves(least, near, b, a * LANES):
                            simd.insert_block(least, near, b, a)
                else:
                    if asks[a]:
                        simd.insert_rows(tile, best, a, slots, b)
                    if mutual:
                        simd.insert_rows(simd.transpose(tile), best, b, slots, a)
            if by_blocks and asks[a]:
                for level in range(k):
                    simd.open_blocks(panel, folds, best, near, a, level)


@compiled
def _queue_within(reach: float, boxes: Array, a: int, gaps: Array, queue: Array) -> int:
    """Queue the other blocks whose squared gap to block `a` is within reach, and count them."""
    count = 0
    for step in (-1, 1):
        b = a + step
        while 0 <= b < len(gaps):
            gap = 0.0
            for feature in range(boxes.shape[2]):
                gap += (
                    max(
                        boxes[0, b, feature] - boxes[1, a, feature],
                        boxes[0, a, feature] - boxes[1, b, feature],
                        0.0,
                    )
                    ** 2
                )
                if feature == 0 and gap > reach:
                    b = -2  # the first feature only gets farther from here
                    break
            if b >= 0:
                gaps[b], queue[count] = gap, b
                count += gap <= reach
                b += step
    return count


@compiled
def nearby_pairs(
    columns: Array,
    mask: Array,
    rows: Array,
    n_rows: int,
    folds: Array,
    slots: Array,
    boxes: Array,
    first_slots: Array,
    space: Array,
    keys: Array,
) -> None:
    """Fill `keys` (blocks, k, LANES) from rows in compact blocks, skipping those whose box is too far.

    `boxes` is (2, blocks, features): bounds on each block's values, which for the first feature never fall.
    """
    panel, n_blocks = _gather(columns, mask, rows, n_rows, False, space), len(keys)
    best, gaps, queue = (
        np.empty((n_blocks, keys.shape[1], LANES)),
        np.empty(n_blocks),
        np.empty(n_blocks, np.int64),
    )
    best.fill(_UNSEEN)
    keys.fill(_UNSEEN)
    for a in range(n_blocks):
        lanes, reach, queued = min(LANES, n_rows - a * LANES), _UNSEEN, 1
        queue[0], gaps[a] = a, 0.0
        # The nearest boxes come first, so that the reach shrinks before the others are tried.
        for share in (1.0, 0.1, 0.4, 1.0):
            waiting, limit = 0, share * reach
            for place in range(queued):
                b = queue[place]
                if gaps[b] > limit:
                    queue[waiting] = b
                    waiting += 1
                elif gaps[b] <= reach:
                    tile = simd.distances(panel, folds, True, a, b)
                    if simd.improves(simd.lowest(tile), best, a, first_slots[b]):
                        simd.insert_rows(tile, best, a, slots, b)
                        reach = 0.0
                        for lane in range(lanes):
                            reach = max(reach, 1.001 * best[a, -1, lane])  # a margin for rounding
            if limit == _UNSEEN:
                waiting = _queue_within(reach, boxes, a, gaps, queue)
            queued = waiting
        for lane in range(lanes):
            for level in range(keys.shape[1]):
                keys[slots[a, lane] // LANES, level, slots[a, lane] % LANES] = best[a, level, lane]
