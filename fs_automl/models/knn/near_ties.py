"""Make coarse lists exact, by computing exact distances for only those rows that are nearly tied."""

import numpy as np

from fs_automl.models import simd
from fs_automl.models.knn import lists, tiles
from fs_automl.models.knn.lists import EMPTY
from fs_automl.models.simd import LANES, subroutine

Array = np.ndarray


@subroutine
def _insert(key: float, run: Array, first: int, last: int) -> None:
    """Insert a key into the sorted `run[first:last]`. The greatest key ends up at `run[last]`."""
    while last > first and key < run[last - 1]:
        run[last] = run[last - 1]
        last -= 1
    run[last] = key


@subroutine
def resolve(
    panel: Array,
    n_rows: int,
    folds: Array,
    has_queries: Array,
    best: Array,
    k: int,
    ordered: bool,
    slot_mask: int,
    rounding_error: tuple[float, float],
    budget: int,
) -> bool:
    """Put the true slots in the first k levels of `best`. Return False if that exceeds `budget` distances.

    The levels past k are spares. If a near tie reaches the last of them, it may include rows that are not
    listed, so the distances to all rows are computed. Unless the list must be `ordered`, only ties across
    the k-th place matter.
    """
    levels = best.shape[1]
    tied = np.empty(levels, np.int64)  # A level's bits mark the lanes where it nearly ties with the next.
    tied[-1] = 0
    measured = simd.empty(1, 1, np.float64)
    run = np.empty(k + 1)
    for a in range(len(has_queries)):
        queries = has_queries[a] * ((1 << min(LANES, n_rows - a * LANES)) - 1)
        for level in range(levels - 1):
            nearer = simd.load(best, a, min(level, k - 1))
            farther = simd.load(best, a, level + 1 if ordered else max(level + 1, k))
            tied[level] = queries & lists.nearly_tied(nearer, farther, slot_mask, rounding_error)
        for start in range(k):
            lanes = tied[start] & ~tied[start - 1]
            while lanes:
                lane = simd.first_lane(lanes)
                stop = start + 1
                lanes &= lanes - 1
                while tied[stop - 1] >> lane & 1:
                    stop += 1
                all_rows = stop == levels
                first = 0 if all_rows else start
                last = min(stop, k)
                for level in range(first, last):
                    run[level] = EMPTY
                for place in range(first, len(has_queries) if all_rows else stop):
                    slot = place * LANES if all_rows else best[a, place, lane] & slot_mask
                    keys = lists.exact_keys(
                        tiles.from_row(panel, folds, a, lane, slot // LANES), slot // LANES
                    )
                    simd.store(keys, measured, 0)
                    rows = lists.below(keys, run[last - 1]) if all_rows else 1 << slot % LANES
                    while rows:
                        _insert(measured[0, 0, simd.first_lane(rows)], run, first, last)
                        rows &= rows - 1
                        budget -= 1
                    budget -= all_rows
                for level in range(first, last):
                    best[a, level, lane] = lists.slot_of(run[level])
        if budget < 0:
            return False
    return True
