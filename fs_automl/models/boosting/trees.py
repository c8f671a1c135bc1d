"""Growing one tree, best leaf first.

A tree is a list of splits. Split s is three integers: a leaf, a column and a set of bins. It moves the leaf's
rows that lie in those bins to the new leaf s + 1. The lighter side is always the one that moves, so only its
histograms are summed, and a gap or level that the tree never saw stays with the heavier side.
"""

from typing import Any, NamedTuple

import numpy as np

from fs_automl.models.boosting import instructions
from fs_automl.models.boosting.instructions import WORD, count_bits, lowest_bit
from fs_automl.models.simd import LANES, empty, inlined, subroutine

LEAF, COLUMN, BINS = range(3)
"""The fields of a split."""

_HESSIAN_BITS = 0xFFFFFFFF
_LEVEL_PRIOR_ROWS = 10  # A level's mean is shrunk as if it had this many more rows at the leaf's mean.
_FREE_LEVELS = 4  # So many levels gain about as much by chance as a number's thresholds do.
_CHANCE_GAIN_PER_LEVEL = 2 / np.pi


class Workspace(NamedTuple):
    """Memory that all trees of one fit share."""

    leaf_of: np.ndarray  # For each row.
    moved: np.ndarray  # A bit for each row.
    rows: np.ndarray
    histograms: np.ndarray
    scores: np.ndarray  # For each lane.
    lasts: np.ndarray
    level_means: np.ndarray
    level_order: np.ndarray


class Limits(NamedTuple):
    """What holds a tree back. The last two are in the units of the packed gradients and hessians."""

    max_depth: int
    min_rows: float
    penalty: float
    min_gain: float
    noise: float  # The gain that chance gives one fixed split.


@inlined
def workspace(n_rows: int, n_columns: int, n_bins: int, n_leaves: int) -> Workspace:
    n_blocks = (n_columns + LANES - 1) // LANES
    return Workspace(
        np.empty(n_rows, np.uint8),
        np.empty(n_rows // WORD, np.int64),
        np.empty(n_rows + 8, np.uint32),
        empty(n_leaves * n_blocks, n_bins, np.int64).reshape((n_leaves, n_blocks, n_bins, LANES)),
        np.empty((1, LANES), np.float32),
        np.empty((1, LANES), np.int32),
        np.empty(WORD, np.float64),
        np.empty(WORD, np.int64),
    )


@inlined
def gradient_of(pair: int) -> int:
    return pair >> 32


@inlined
def hessian_of(pair: int) -> int:
    return pair & _HESSIAN_BITS


@subroutine
def _leaf_score(pair: int, penalty: float) -> float:
    return float(gradient_of(pair)) ** 2 / (hessian_of(pair) + penalty)


@subroutine
def _list_rows(moved: np.ndarray, bag: np.ndarray, rows: np.ndarray) -> int:
    """List the rows that are in both sets, and count them."""
    count = np.uint64(0)
    for index in range(len(bag)):
        word = moved[index] & bag[index]
        place = count
        count += np.uint64(count_bits(word))
        while place < count:  # Writing too many costs less than a branch that is hard to predict.
            for _ in range(8):
                rows[place] = index * WORD + lowest_bit(word)
                word &= word - 1
                place += np.uint64(1)
    return np.int64(count)  # type: ignore[return-value]


@inlined
def _best_levels(
    cells: np.ndarray, total: int, n_rows: int, least: float, limits: Limits, work: Workspace
) -> tuple[float, int]:
    """The score and the bins of a category's best split, which cuts its levels in order of their means."""
    means = work.level_means
    order = work.level_order
    leaf_mean = gradient_of(total) / hessian_of(total)
    prior = _LEVEL_PRIOR_ROWS * hessian_of(total) / n_rows
    n_levels = 0
    for bin_ in range(len(cells)):
        hessian = hessian_of(cells[bin_])
        if hessian:
            mean = (gradient_of(cells[bin_]) - leaf_mean * hessian) / (hessian + prior)
            place = n_levels
            while place and means[place - 1] > mean:
                means[place] = means[place - 1]
                order[place] = order[place - 1]
                place -= 1
            means[place] = mean
            order[place] = bin_
            n_levels += 1

    best_score = 0.0
    best_bins = 0
    bins = 0
    left = 0
    for place in range(n_levels - 1):
        bins |= 1 << order[place]
        left += cells[order[place]]
        if min(hessian_of(left), hessian_of(total - left)) >= least:
            score = _leaf_score(left, limits.penalty) + _leaf_score(total - left, limits.penalty)
            if score > best_score:
                best_score = score
                best_bins = bins
    return best_score - _CHANCE_GAIN_PER_LEVEL * max(n_levels - _FREE_LEVELS, 0) * limits.noise, best_bins


@inlined
def _lighter_side(cells: np.ndarray, bins: int, total: int, is_category: bool) -> tuple[int, int]:
    """The bins of a split's lighter side, and its sums."""
    inside = 0
    seen = 0 if is_category else -2
    for bin_ in range(len(cells)):
        inside += cells[bin_] * (bins >> bin_ & 1)
        seen |= int(cells[bin_] != 0) << bin_
    if 2 * hessian_of(inside) > hessian_of(total):
        return ~bins & seen, total - inside
    return bins & seen, inside


@subroutine
def grow(
    data: Any,
    columns: np.ndarray,
    bag: np.ndarray,
    pairs: np.ndarray,
    limits: Limits,
    work: Workspace,
    splits: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Grow a tree on the bag's rows, write it to `splits` and `gains`, and return its number of leaves.

    Afterwards `work.leaf_of` has the leaf of every row, also of those outside the bag.
    """
    histograms = work.histograms
    n_blocks = histograms.shape[1]
    max_leaves = len(splits) + 1
    block_bins = np.zeros(n_blocks, np.int64)
    block_starts = np.zeros(n_blocks, np.int64)  # A block with gaps is scanned with and without bin 0.
    for place in range(len(columns)):
        block = place // LANES
        block_bins[block] = max(block_bins[block], data.n_bins[columns[place]])
        block_starts[block] |= data.has_gaps[columns[place]]

    totals = np.zeros(max_leaves, np.int64)
    counts = np.zeros(max_leaves, np.int64)
    depths = np.zeros(max_leaves, np.int64)
    best_gains = np.zeros(max_leaves, np.float64)
    best_places = np.zeros(max_leaves, np.int64)
    best_bins = np.zeros(max_leaves, np.int64)
    for row in range(len(work.leaf_of)):
        work.leaf_of[row] = 0
    for word in range(len(bag)):
        work.moved[word] = -1

    parent = 0
    for new in range(max_leaves - 1):
        # Sum the newest leaf's histograms, and take them from its parent's.
        counts[new] = _list_rows(work.moved, bag, work.rows)
        for block in range(n_blocks):
            instructions.clear(histograms, new, block, block_bins[block])
        instructions.accumulate(histograms, new, data.bins, columns, work.rows, counts[new], pairs)
        if new:
            counts[parent] -= counts[new]
            for block in range(n_blocks):
                instructions.subtract(histograms, parent, new, block, block_bins[block])
        else:
            for bin_ in range(block_bins[0]):
                totals[0] += histograms[0, 0, bin_, 0]

        # Find the best split of each of the two.
        for side in range(min(new + 1, 2)):
            leaf = parent if side else new
            best_gains[leaf] = 0
            if counts[leaf] < 2 * limits.min_rows or depths[leaf] >= limits.max_depth:
                continue
            total = totals[leaf]
            # Histograms hold no counts, so the least number of rows becomes a least share of the hessian.
            least = (limits.min_rows - 0.5) * hessian_of(total) / counts[leaf]
            unsplit = _leaf_score(total, limits.penalty)
            # The root is split for any gain, since columns that matter only together show none there.
            best = unsplit * (1 + 1e-5) + (limits.min_gain if new else 0)
            for block in range(n_blocks):
                for start in range(block_starts[block] + 1):
                    instructions.scan(
                        *(histograms, leaf, block, start, block_bins[block] - 1, total),
                        *(np.float32(least), np.float32(limits.penalty), work.scores, work.lasts),
                    )
                    for lane in range(min(LANES, len(columns) - block * LANES)):
                        place = block * LANES + lane
                        if not data.is_category[columns[place]]:
                            score = np.float64(work.scores[0, lane])
                            bins = (2 << work.lasts[0, lane]) - 1 - start
                        elif start == 0:
                            cells = histograms[leaf, block, : data.n_bins[columns[place]], lane]
                            score, bins = _best_levels(cells, total, counts[leaf], least, limits, work)
                        else:
                            continue
                        if score > best:
                            best = score
                            best_gains[leaf] = score - unsplit
                            best_places[leaf] = place
                            best_bins[leaf] = bins

        # Split the leaf that gains most.
        parent = 0
        for leaf in range(new + 1):
            if best_gains[leaf] > best_gains[parent]:
                parent = leaf
        if best_gains[parent] <= 0:
            return new + 1
        place = best_places[parent]
        column = columns[place]
        cells = histograms[parent, place // LANES, : data.n_bins[column], place % LANES]
        bins, sums = _lighter_side(cells, best_bins[parent], totals[parent], data.is_category[column])
        instructions.move_rows(work.leaf_of, data.bins, column, bins, parent, new + 1, work.moved)
        totals[new + 1] = sums
        totals[parent] -= sums
        depths[parent] += 1
        depths[new + 1] = depths[parent]
        splits[new, LEAF] = parent
        splits[new, COLUMN] = column
        splits[new, BINS] = bins
        gains[new] = best_gains[parent]
    return max_leaves
