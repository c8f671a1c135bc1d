"""What each query's neighbours predict. `keys` is (masks, blocks, k, LANES), and `queries` holds slots."""

import numpy as np

from fs_automl.compiling import compiled
from fs_automl.fitness.simd import LANES, SLOT_MASK, TOUCHING

Array = np.ndarray


@compiled
def _weigh_by_distance(keys: Array, index: int, block: int, lane: int, weights: Array) -> None:
    """As in scikit-learn: by inverse distance, unless some neighbours coincide with the query."""
    coincides = keys[index, block, 0, lane] < 2 * TOUCHING
    for level in range(len(weights)):
        squared = keys[index, block, level, lane]
        weights[level] = (1.0 if squared < 2 * TOUCHING else 0.0) if coincides else 1 / np.sqrt(squared)


@compiled
def vote(
    keys: Array,
    queries: Array,
    labels: Array,
    weights: Array,
    by_distance: bool,
    winners: Array,
    shares: Array,
) -> None:
    """Fill `winners` (masks, queries), and `shares` (masks, queries, classes) unless it is empty."""
    bits, tally, weights = keys.view(np.uint64), np.zeros(shares.shape[2]), weights.copy()
    seen = np.empty(len(weights), np.uint32)
    for index in range(len(keys)):
        for query in range(len(queries)):
            block, lane = queries[query] // np.uint32(LANES), queries[query] % np.uint32(LANES)
            if by_distance:
                _weigh_by_distance(keys, index, block, lane, weights)
            total = 0.0
            for level in range(len(weights)):
                seen[level] = labels[bits[index, block, level, lane] & np.uint64(SLOT_MASK)]
                tally[seen[level]] += weights[level]
                total += weights[level]
            winner, most = seen[0], 0.0
            for level in range(len(weights)):
                label, count = seen[level], tally[seen[level]]
                wins = (count > most) | ((count == most) & (label < winner))
                winner, most = (label if wins else winner), (count if wins else most)
            winners[index, query] = winner
            if len(shares):
                for label in range(len(tally)):
                    shares[index, query, label] = tally[label] / total
            for level in range(len(weights)):
                tally[seen[level]] = 0.0


@compiled
def brier(
    keys: Array, queries: Array, labels: Array, weights: Array, by_distance: bool, errors: Array
) -> None:
    """Fill `errors` (masks, queries) with the squared error of the vote shares, summed over classes."""
    bits, tally, weights = keys.view(np.uint64), np.zeros(np.int64(labels.max()) + 1), weights.copy()
    seen = np.empty(len(weights), np.uint32)
    for index in range(len(keys)):
        for query in range(len(queries)):
            block, lane = queries[query] // np.uint32(LANES), queries[query] % np.uint32(LANES)
            if by_distance:
                _weigh_by_distance(keys, index, block, lane, weights)
            total = squares = 0.0
            for level in range(len(weights)):
                seen[level] = labels[bits[index, block, level, lane] & np.uint64(SLOT_MASK)]
                squares += weights[level] * (2 * tally[seen[level]] + weights[level])
                tally[seen[level]] += weights[level]
                total += weights[level]
            errors[index, query] = 1 + (squares / total - 2 * tally[labels[queries[query]]]) / total
            for level in range(len(weights)):
                tally[seen[level]] = 0.0


@compiled
def average(
    keys: Array, queries: Array, targets: Array, weights: Array, by_distance: bool, means: Array
) -> None:
    """Fill `means` (masks, queries) with the weighted mean of the neighbours' targets."""
    bits, weights = keys.view(np.uint64), weights.copy()
    for index in range(len(keys)):
        for query in range(len(queries)):
            block, lane = queries[query] // np.uint32(LANES), queries[query] % np.uint32(LANES)
            if by_distance:
                _weigh_by_distance(keys, index, block, lane, weights)
            total = weight = 0.0
            for level in range(len(weights)):
                total += weights[level] * targets[bits[index, block, level, lane] & np.uint64(SLOT_MASK)]
                weight += weights[level]
            means[index, query] = total / weight
