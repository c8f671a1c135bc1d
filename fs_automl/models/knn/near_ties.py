"""Make coarse lists exact, by measuring again only the rows whose order is in doubt."""

import numpy as np

from fs_automl.models.knn import lists, simd, tiles
from fs_automl.models.knn.lists import UNSEEN
from fs_automl.models.knn.simd import LANES, subroutine

Array = np.ndarray


@subroutine
def _sink(key: float, run: Array, first: int, last: int) -> None:
    """Insert a key among those from `first` up to `last`, where the farthest is left."""
    while last > first and key < run[last - 1]:
        run[last] = run[last - 1]
        last -= 1
    run[last] = key


@subroutine
def settle(
    panel: Array,
    n_rows: int,
    folds: Array,
    asks: Array,
    best: Array,
    k: int,
    ordered: bool,
    slot_mask: int,
    rounding_error: tuple[float, float],
    budget: int,
) -> bool:
    """Put the true slots in the first k levels of `best`, or give up after `budget` measurements.

    The levels past k are spares. If even the last is in doubt, so may be rows that are not listed, and all
    are measured. Unless the list must be `ordered`, all that matters is whether a row is among the first k.
    """
    levels = best.shape[1]
    near_ties = np.empty(levels, np.int64)  # the lanes in which a level may swap with the next
    near_ties[-1] = 0
    measured = simd.empty(1, 1, np.float64)
    run = np.empty(k + 1)
    for a in range(len(asks)):
        queries = asks[a] * ((1 << min(LANES, n_rows - a * LANES)) - 1)
        for level in range(levels - 1):
            nearer = simd.load(best, a, min(level, k - 1))
            farther = simd.load(best, a, level + 1 if ordered else max(level + 1, k))
            near_ties[level] = queries & lists.nearly_tied(nearer, farther, slot_mask, rounding_error)
        for start in range(k):
            lanes = near_ties[start] & ~near_ties[start - 1]
            while lanes:
                lane = simd.first_lane(lanes)
                stop = start + 1
                lanes &= lanes - 1
                while near_ties[stop - 1] >> lane & 1:
                    stop += 1
                all_rows = stop == levels
                first = 0 if all_rows else start
                last = min(stop, k)
                for level in range(first, last):
                    run[level] = UNSEEN
                for place in range(first, len(asks) if all_rows else stop):
                    slot = place * LANES if all_rows else best[a, place, lane] & slot_mask
                    keys = lists.exact_keys(
                        tiles.from_row(panel, folds, a, lane, slot // LANES), slot // LANES
                    )
                    simd.store(keys, measured, 0)
                    rows = lists.below(keys, run[last - 1]) if all_rows else 1 << slot % LANES
                    while rows:
                        _sink(measured[0, 0, simd.first_lane(rows)], run, first, last)
                        rows &= rows - 1
                        budget -= 1
                    budget -= all_rows
                for level in range(first, last):
                    best[a, level, lane] = lists.slot_of(run[level])
        if budget < 0:
            return False
    return True
