"""Make coarse lists exact, by measuring again only the rows whose order is in doubt."""

import numpy as np

from fs_automl.fitness import lists, simd, tiles
from fs_automl.fitness.lists import UNSEEN
from fs_automl.fitness.simd import LANES, subroutine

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
    blur: tuple[float, float],
    budget: int,
) -> bool:
    """Put the true slots in the first k levels of `best`, or give up after `budget` measurements.

    The levels past k are spares. If even the last is in doubt, so may be rows that are not listed, and all
    are measured. Unless the list must be `ordered`, all that matters is whether a row is among the first k.
    """
    levels = best.shape[1]
    doubts = np.empty(levels, np.int64)  # the lanes in which a level may swap with the next
    doubts[-1] = 0
    measured, run = simd.empty(1, 1, np.float64), np.empty(k + 1)
    for a in range(len(asks)):
        queries = asks[a] * ((1 << min(LANES, n_rows - a * LANES)) - 1)
        for level in range(levels - 1):
            nearer = simd.load(best, a, min(level, k - 1))
            farther = simd.load(best, a, level + 1 if ordered else max(level + 1, k))
            doubts[level] = queries & lists.in_doubt(nearer, farther, slot_mask, blur)
        for start in range(k):
            lanes = doubts[start] & ~doubts[start - 1]
            while lanes:
                lane, stop = simd.first_lane(lanes), start + 1
                lanes &= lanes - 1
                while doubts[stop - 1] >> lane & 1:
                    stop += 1
                all_rows = stop == levels
                first, last = 0 if all_rows else start, min(stop, k)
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
