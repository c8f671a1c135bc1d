"""What each slot's neighbours predict. `nearest` is (masks, k, slots), and results are (masks, slots).

`weights` is (masks or 1, k, slots). Every inner loop runs along the slots, so that it is vectorised.
"""

from typing import Literal

import numpy as np

from fs_automl.compiling import compiled
from fs_automl.metrics.batched import Output
from fs_automl.models.knn.rounds import in_blocks
from fs_automl.models.knn.tiles import ZERO_DISTANCE
from fs_automl.models.simd import subroutine

Array = np.ndarray
Weighting = Literal["uniform", "distance", "rank"]
"""By "rank", the weight falls linearly from the nearest neighbour to the k-th."""


@subroutine
def _look_up(nearest: Array, targets: Array, their_y: Array) -> None:
    """Fill `their_y` (k, slots) with the neighbours' targets."""
    for level in range(len(their_y)):
        for slot in range(len(targets)):
            their_y[level, slot] = targets[np.uint32(nearest[level, slot])]


def _by_distance(squares: Array) -> Array:
    """As in scikit-learn: by inverse distance, unless some neighbours coincide with the query."""
    coincide = squares < 2 * ZERO_DISTANCE
    return np.where(coincide[:, :1], coincide, 1 / np.sqrt(squares))


@subroutine
def _tally(their_y: Array, weights: Array, label: Array, tally: Array) -> None:
    """The weight of the neighbours that have each slot's `label`."""
    tally.fill(0)
    for level in range(len(their_y)):
        for slot in range(len(tally)):
            tally[slot] += weights[level, slot] * (their_y[level, slot] == label[slot])


@compiled
def vote(nearest: Array, labels: Array, weights: Array, classes: Array, winners: Array) -> None:
    """A tie goes to the lower class."""
    their_y = np.empty(weights.shape[1:], np.int32)
    tally = np.empty(len(labels))
    best_tally = np.empty(len(labels))
    for index in range(len(nearest)):
        _look_up(nearest[index], labels, their_y)
        candidates = classes if len(classes) else their_y
        winner = winners[index]
        best_tally.fill(0)
        for place in range(len(candidates)):
            label = candidates[place]
            _tally(their_y, weights[index % len(weights)], label, tally)
            for slot in range(len(tally)):
                wins = (tally[slot] > best_tally[slot]) | (
                    (tally[slot] == best_tally[slot]) & (label[slot] < winner[slot])
                )
                winner[slot] += wins * (label[slot] - winner[slot])
                best_tally[slot] = np.maximum(best_tally[slot], tally[slot])


@compiled
def brier(
    nearest: Array, labels: Array, weights: Array, totals: Array, classes: Array, errors: Array
) -> None:
    """The squared error of the vote shares, summed over classes."""
    their_y = np.empty(weights.shape[1:], np.int32)
    tally = np.empty(len(labels))
    for index in range(len(nearest)):
        _look_up(nearest[index], labels, their_y)
        candidates = classes if len(classes) else their_y
        error = errors[index]
        weight = weights[index % len(weights)]
        total = totals[index % len(weights)]
        error.fill(0)
        for place in range(len(candidates)):
            _tally(their_y, weight, candidates[place], tally)
            # Weight times tally, summed over a class's neighbours, is its tally squared.
            factor = tally if len(classes) else weight[place]
            for slot in range(len(tally)):
                error[slot] += factor[slot] * tally[slot]
        _tally(their_y, weight, labels, tally)
        for slot in range(len(tally)):
            error[slot] = 1 + (error[slot] / total[slot] - 2 * tally[slot]) / total[slot]


@compiled
def tallies(nearest: Array, labels: Array, weights: Array, tally: Array) -> None:
    """Add each neighbour's weight to `tally` (masks, slots, classes)."""
    their_y = np.empty(weights.shape[1:], np.int32)
    for index in range(len(nearest)):
        _look_up(nearest[index], labels, their_y)
        weight = weights[index % len(weights)]
        for slot in range(len(labels)):
            for level in range(len(their_y)):
                tally[index, slot, their_y[level, slot]] += weight[level, slot]


@compiled
def sums(nearest: Array, targets: Array, weights: Array, cap: float, total: Array) -> None:
    """Add each neighbour's weighted target or, if `cap` is not zero, its squared error up to `cap`."""
    their_y = np.empty(weights.shape[1:])
    for index in range(len(nearest)):
        _look_up(nearest[index], targets, their_y)
        weight = weights[index % len(weights)]
        for level in range(len(their_y)):
            for slot in range(len(targets)):
                target = their_y[level, slot]
                term = min((target - targets[slot]) ** 2, cap) if cap else target
                total[index, slot] += weight[level, slot] * term


class Votes:
    """Turns one round's neighbours into predictions for its tested slots."""

    def __init__(self, y: Array, n_classes: int, tested: Array, k: int, weighting: Weighting) -> None:
        self._y = in_blocks(y.astype(np.int32 if n_classes else float), 0).ravel()
        self._n_classes = n_classes
        self._tested = tested
        self._by_distance = weighting == "distance"
        by_level = np.arange(k, 0.0, -1) if weighting == "rank" else np.ones(k)
        self._weights = np.tile(by_level[:, None], (1, 1, len(self._y)))
        self._totals = self._weights.sum(axis=1)
        # Votes are counted for each class or, where classes are many, for each neighbour's own.
        self._classes = np.tile(
            np.arange(n_classes * (n_classes <= k), dtype=np.int32)[:, None], len(self._y)
        )

    def predict(self, nearest: Array, squares: Array, output: Output, voters: int = 0) -> Array:
        """With `voters`, only that many of the nearest count."""
        y = self._y
        weights = self._weights
        totals = self._totals
        shape = (len(nearest), len(self._y))
        result: Array
        if self._by_distance:
            weights = _by_distance(squares.reshape(nearest.shape))
            totals = weights.sum(axis=1)
        if voters:  # Weights fall with the rank, so the last ones are those of a smaller k.
            weights = weights[:, -voters:]
            totals = weights.sum(axis=1)
        if output == "label":
            vote(nearest, y, weights, self._classes, result := np.zeros(shape, np.int32))
        elif output == "brier":
            brier(nearest, y, weights, totals, self._classes, result := np.empty(shape))
        elif output == "neighbour_error":
            cap = 1.0 if self._n_classes else np.inf
            sums(nearest, y.astype(float), weights, cap, result := np.zeros(shape))
            result /= totals if self._n_classes else 2 * totals
        elif output == "shares":
            tallies(nearest, y, weights, result := np.zeros((*shape, self._n_classes)))
            result /= totals[..., None]
        else:  # With two classes, the share of the second is the mean of the labels.
            sums(nearest, y.astype(float), weights, 0.0, result := np.zeros(shape))
            result /= totals
        return result.take(self._tested, axis=1)
