"""Cross-validated KNN predictions for batches of masks."""

import math
from typing import Literal

import numpy as np

from fs_automl.fitness import kernels, votes
from fs_automl.fitness.metrics import Output
from fs_automl.fitness.precision import kernel_columns
from fs_automl.fitness.rounds import Round, in_blocks, rounds_of
from fs_automl.fitness.simd import LANES, SLOT_MASK
from fs_automl.fitness.splits import Indices, Splits, fewest_training_rows
from fs_automl.fitness.target import Target

Weighting = Literal["uniform", "distance", "rank"]
MAX_ROWS = SLOT_MASK - 2 * LANES


class Neighbours:
    """KNN's predictions of each test row of each split.

    Predictions come in the order of `tested`, and `split_of` gives the split that each belongs to. The
    weighting "rank" falls linearly from the nearest neighbour to the k-th.
    """

    def __init__(
        self,
        X: np.ndarray,
        target: Target,
        splits: Splits,
        k: int,
        weighting: Weighting,
        rng: np.random.Generator,
    ) -> None:
        self.rounds = [round_.shuffled(rng) for round_ in rounds_of(splits, len(X))]
        if k > (fewest := fewest_training_rows(splits, len(X))):
            raise ValueError(f"n_neighbors is {k}, but a split has only {fewest} training rows.")
        if max(len(round_.rows) for round_ in self.rounds) > MAX_ROWS:
            raise ValueError(f"The compiled KNN takes at most {MAX_ROWS:,} rows.")

        # The table is stored once, in the first round's order, which that round then copies by whole vectors.
        first = self.rounds[0].rows
        stored = np.concatenate([first, np.setdiff1d(np.arange(len(X)), first)])
        place = np.empty(len(X), np.intp)
        place[stored] = np.arange(len(stored))
        columns = kernel_columns(X, stored)
        self._finders = [_Finder(columns, place[round_.rows], round_, k) for round_ in self.rounds]

        slots = [round_.tested_slots() for round_ in self.rounds]
        offsets = np.cumsum([0, *(round_.n_splits for round_ in self.rounds)])
        self.tested = np.concatenate([r.rows[s] for r, s in zip(self.rounds, slots, strict=True)])
        self.split_of = np.concatenate(
            [r.folds[s] + o for r, s, o in zip(self.rounds, slots, offsets, strict=False)]
        )
        self._queries = [s.astype(np.uint32) for s in slots]
        y, classes = target.y, target.classes is not None
        self._targets = [y[round_.rows].astype(np.uint32 if classes else float) for round_ in self.rounds]
        self.n_outputs = 1 if target.classes is None else len(target.classes)
        self._weights = np.arange(k, 0.0, -1) if weighting == "rank" else np.ones(k)
        self._by_distance = weighting == "distance"

    def predict(self, masks: np.ndarray, output: Output) -> np.ndarray:
        parts = [self._predict_round(index, masks, output) for index in range(len(self.rounds))]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def _predict_round(self, index: int, masks: np.ndarray, output: Output) -> np.ndarray:
        shape = (len(masks), len(self._queries[index]))
        keys = self._finders[index].nearest(masks)
        ballot = (keys, self._queries[index], self._targets[index], self._weights, self._by_distance)
        if output == "value":
            votes.average(*ballot, means := np.empty(shape))
            return means
        if output == "brier":
            votes.brier(*ballot, errors := np.empty(shape))
            return errors
        winners = np.empty(shape, np.uint32)
        shares = np.empty((0 if output == "label" else len(masks), shape[1], self.n_outputs))
        votes.vote(*ballot, winners, shares)
        return winners if output == "label" else shares if output == "shares" else shares[..., -1]


class _Finder:
    """Finds one round's neighbours, by whichever kernel is quicker for each mask."""

    def __init__(self, columns: np.ndarray, rows: Indices, round_: Round, k: int) -> None:
        self._columns, self._rows, self._folds, self._k = columns, rows, round_.folds.astype(np.int32), k
        folds = in_blocks(self._folds, self._folds[-1])
        lowest, highest = folds[:-1].min(axis=1), folds[:-1].max(axis=1)
        in_order = np.array_equal(rows, np.arange(len(rows)))
        slots = np.arange(folds.size).reshape(folds.shape)
        block_folds, asks = np.where(lowest == highest, lowest, -1), lowest < round_.n_splits
        self._layout = (in_blocks(rows, 0), len(rows), in_order, folds, slots, block_folds, asks)
        self._n_blocks, self._n_slots = len(asks), folds.size
        # In d dimensions a sweep visits about (k / rows)^(1/d) of the rows. It cannot use symmetry.
        share_worth_sweeping = 0.2 * asks.mean()
        sweepable = np.log(k / len(rows)) / np.log(share_worth_sweeping) if len(rows) > 1500 else 0
        self._sweeps_up_to = int(sweepable)

    def nearest(self, masks: np.ndarray) -> np.ndarray:
        keys = _aligned((len(masks), self._n_blocks, self._k, LANES), np.dtype(float))
        sizes = masks.sum(axis=1)
        space = _aligned((self._n_slots * int(sizes.max()),), self._columns.dtype)
        if sizes.min() > self._sweeps_up_to:
            kernels.all_pairs(self._columns, masks, *self._layout, space, keys)
            return keys
        for index, mask in enumerate(masks):
            if sizes[index] > self._sweeps_up_to or not self._sweep(mask, space, keys[index]):
                kernels.all_pairs(self._columns, mask[None], *self._layout, space, keys[index : index + 1])
        return keys

    def _sweep(self, mask: np.ndarray, space: np.ndarray, keys: np.ndarray) -> bool:
        values = self._columns[mask].reshape(mask.sum(), -1)[:, self._rows]
        along = values[values.var(axis=1, dtype=float).argmax()]
        order = np.argsort(along)
        along = along[order].astype(float)
        if np.mean(along[len(along) // 20 :] == along[: -(len(along) // 20)]) > 0.1:
            return False  # long runs of equal values cannot be pruned
        rows, folds, slots = (
            in_blocks(self._rows[order], 0),
            in_blocks(self._folds[order], 0),
            in_blocks(order, 0),
        )
        kernels.sweep(self._columns, mask, rows, len(order), folds, slots, along, space, keys)
        keys[order // LANES, :, order % LANES] = (
            keys.transpose(0, 2, 1).reshape(-1, self._k)[: len(order)].copy()
        )
        return True


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % 64)
