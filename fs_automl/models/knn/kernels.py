"""Exact k nearest neighbours, with no distance matrix. `tiles` and `lists` explain the terms.

`columns` is the table transposed. `rows` and `folds` have shape (blocks, LANES), and `spans` holds each
block's least and greatest fold. A row's neighbours come from the other folds; `has_queries` marks the blocks
that hold a test row. Results have shape (masks, k, blocks, LANES).
"""

import math
from typing import Any

import numpy as np

from fs_automl.models import simd
from fs_automl.models.knn import lists, near_ties, panels, tiles
from fs_automl.models.knn.compiling import kernel
from fs_automl.models.knn.lists import SLOT_MASK
from fs_automl.models.simd import LANES, inlined

Array = np.ndarray


@inlined
def _search(
    panel: Array,
    rounded: Any,
    folds: Array,
    spans: Array,
    has_queries: Array,
    best: Array,
    k: int,
    slot_mask: int,
    rounding_error: tuple[float, float],
) -> None:
    """Fill the lists in `best`, computing each tile once for both of its blocks.

    Keeping sorted lists costs more than a few features' distances do. The k nearest rows lie in the k nearest
    blocks, so a first pass ranks whole blocks and a second opens only those. With many features or few
    blocks, repeating those distances would cost more, and rows are inserted at once.
    """
    n_blocks = len(has_queries)
    levels = best.shape[1]
    steps = rounded.shape[1] if rounded is not None and rounded.shape[1] else panel.shape[1]
    by_blocks = n_blocks > levels + (steps if rounded is None else 2.5 * steps) + 4
    # Blocks meet in groups of `LANES`, which stay in the cache. Each one's least distances to the other
    # group's then make a tile, to insert like any other.
    least = simd.empty(by_blocks * 2 * LANES, LANES, panel.dtype)
    near = simd.empty(by_blocks * n_blocks, levels, best.dtype)
    lists.clear(best)
    lists.clear(near)
    for group_a in range(0, n_blocks, LANES):
        for group_b in range(group_a, n_blocks, LANES):
            second = LANES * (group_a != group_b)
            for a in range(group_a, min(group_a + LANES, n_blocks)):
                for b in range(max(a, group_b), min(group_b + LANES, n_blocks)):
                    one_fold = min(spans[0, a], spans[0, b]) == max(spans[1, a], spans[1, b])
                    if one_fold or not (has_queries[a] or has_queries[b]):
                        if by_blocks:
                            tiles.exclude(least, a - group_a, b - group_b)
                            tiles.exclude(least, second + b - group_b, a - group_a)
                        continue
                    mixed = max(spans[0, a], spans[0, b]) <= min(spans[1, a], spans[1, b])
                    tile = tiles.between(panel, rounded, folds, mixed, a, b)
                    if by_blocks:
                        simd.store(tiles.lowest(tile), least, a - group_a, b - group_b)
                        simd.store(tiles.lowest_transposed(tile), least, second + b - group_b, a - group_a)
                    else:
                        tile = tiles.as_floats(tile, rounded)
                        if has_queries[a]:
                            lists.insert(tile, best, slot_mask, a, 0, b * LANES, 1)
                        if has_queries[b] and a != b:
                            lists.insert(tiles.transpose(tile), best, slot_mask, b, 0, a * LANES, 1)
            for place in range(by_blocks * (LANES + second)):
                a, group = (group_a + place, group_b) if place < LANES else (group_b + place - LANES, group_a)
                if a < n_blocks and has_queries[a]:
                    for row in range(n_blocks - group, LANES):
                        tiles.exclude(least, place, row)
                    tile = tiles.as_floats(tiles.load(least, place), rounded)
                    lists.insert(tile, near, slot_mask, a, 0, group * LANES, LANES)
    for a in range(n_blocks):
        for level in range(by_blocks * has_queries[a] * levels):
            kth = simd.load(best, a, k - 1)
            next_block = simd.load(near, a, level)
            if level >= k and not lists.nearly_tied(kth, next_block, slot_mask, rounding_error):
                break
            firsts = lists.slots_at(near, slot_mask, a, level)
            tile = tiles.as_floats(tiles.to_own_blocks(panel, rounded, folds, a, firsts), rounded)
            # Each block before has put a nearer row in the list, so the levels above stay as they are.
            lists.insert(tile, best, slot_mask, a, level, firsts, 1)


@kernel
def exact(
    columns: Array,
    masks: Array,
    rows: Array,
    n_rows: int,
    in_order: bool,
    folds: Array,
    spans: Array,
    has_queries: Array,
    pending: Array,
    nearest: Array,
    squares: Array,
) -> None:
    """Fill `nearest` with slots, and `squares` with distances unless it is empty, for the `pending` masks."""
    k = nearest.shape[1]
    for index in range(len(masks)):
        if not pending[index]:
            continue
        panel = panels.gather(columns, masks[index], rows, in_order)
        best = simd.empty(len(rows), k, np.float64)
        panels.pad(panel, n_rows)
        _search(panel, None, folds, spans, has_queries, best, k, SLOT_MASK, (0.0, 0.0))
        for a in range(len(rows)):
            for level in range(k):
                simd.store(lists.slots_at(best, SLOT_MASK, a, level), nearest, index, level, a)
                if len(squares):
                    simd.store(simd.load(best, a, level), squares, index, level, a)


@kernel
def coarse(
    columns: Array,
    masks: Array,
    rows: Array,
    n_rows: int,
    in_order: bool,
    folds: Array,
    spans: Array,
    has_queries: Array,
    ordered: bool,
    success: Array,
    pending: Array,
    nearest: Array,
) -> None:
    """The same neighbours as `exact` finds, by coarse keys and, where it pays, a rounded panel.

    A mask with too many near ties stays `pending`, and is left to `exact`. That wastes the work done here, so
    `success` keeps a score for each range of mask sizes, which falls with each such mask and rises with the
    others. While a score is negative, masks of those sizes are skipped, and each skip raises it by one.
    """
    n_blocks = len(rows)
    k = nearest.shape[1]
    slot_mask = 255
    while slot_mask < rows.size - 1:
        slot_mask = 2 * slot_mask + 1
    for index in range(len(masks)):
        if not pending[index]:
            continue
        features = 0
        for feature in range(masks.shape[1]):  # A loop compiles much sooner than `sum`.
            features += masks[index, feature]
        size_range = int(2 * math.log2(1 + features))
        if success[size_range] < 0:
            success[size_range] += 1
            continue
        panel = panels.gather(columns, masks[index], rows, in_order)
        divisor = panels.common_divisor(panel)
        # Rounding saves time on every pair of rows, but adds near ties in proportion to features * k.
        tie_rate = 0 if divisor else features * k
        use_rounded = features > 3 and tie_rate * (k if ordered else 2) < 6 * n_rows and features < 2**17
        rounded = simd.empty(n_blocks, use_rounded * (features + 3) // 2, np.int32)
        unit, tolerance = (
            panels.round_into(rounded, panel, n_rows, divisor) if use_rounded else (float(divisor) ** 2, 0.0)
        )
        # A coarse key holds a multiple of `unit` exactly, until that needs the bits that hold the slot.
        rounding_error = unit * (2**24 // (slot_mask + 1)), tolerance
        panels.pad(panel, n_rows)
        spares = 2 + use_rounded * tie_rate // 300
        best = simd.empty(n_blocks, (k + spares + 3) // 4 * 4, np.int32)  # Levels are merged in fours.
        _search(panel, rounded, folds, spans, has_queries, best, k, slot_mask, rounding_error)
        # The budget is the cycles saved over `exact`, divided by the cycles for a block's exact distances.
        budget = n_rows * (30 * k + n_blocks * (1 + use_rounded * features // 5)) // (60 + 3 * features)
        resolved = near_ties.resolve(
            panel, n_rows, folds, has_queries, best, k, ordered, slot_mask, rounding_error, budget
        )
        pending[index] = not resolved
        success[size_range] = min(success[size_range] + (8 if resolved else -32), 100)
        for a in range(len(rows)):
            for level in range(k):
                simd.store(lists.slots_at(best, slot_mask, a, level), nearest, index, level, a)
