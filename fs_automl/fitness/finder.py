"""Find one round's neighbours, by whichever kernel is quicker for each mask."""

import math

import numpy as np

from fs_automl.fitness import kernels
from fs_automl.fitness.rounds import Round, in_blocks
from fs_automl.fitness.simd import LANES
from fs_automl.fitness.splits import Indices


class Finder:
    def __init__(self, columns: np.ndarray, rows: Indices, round_: Round, k: int) -> None:
        self._columns, self._rows, self._folds, self._k = columns, rows, round_.folds.astype(np.int32), k
        folds = in_blocks(self._folds, self._folds[-1])
        fold_spans = np.array([folds[:-1].min(axis=1), folds[:-1].max(axis=1)])
        in_order = np.array_equal(rows, np.arange(len(rows)))
        slots, asks = np.arange(folds.size).reshape(folds.shape), fold_spans[0] < round_.n_splits
        self._layout = (in_blocks(rows, 0), len(rows), in_order, folds, slots, fold_spans, asks)
        self._n_blocks, self._n_slots = len(asks), folds.size
        # Boxes prune while each feature can be cut several times. Below some rows, sorting costs more.
        work = len(rows) * asks.mean()
        self._prunes_up_to = int(np.log2(work / 900)) if k < LANES else 0

    def nearest(self, masks: np.ndarray) -> np.ndarray:
        keys = _aligned((len(masks), self._n_blocks, self._k, LANES), np.dtype(float))
        sizes = masks.sum(axis=1, dtype=np.int32).tolist()
        space = _aligned((self._n_slots * max(sizes),), self._columns.dtype)
        if min(sizes) > self._prunes_up_to:
            kernels.all_pairs(self._columns, masks, *self._layout, space, keys)
            return keys
        for index, mask in enumerate(masks):
            if sizes[index] > self._prunes_up_to:
                kernels.all_pairs(self._columns, mask[None], *self._layout, space, keys[index : index + 1])
            else:
                self._prune(mask, space, keys[index])
        return keys

    def _prune(self, mask: np.ndarray, space: np.ndarray, keys: np.ndarray) -> None:
        values = self._columns[mask].reshape(mask.sum(), -1).take(self._rows, axis=1).astype(float)
        order = _tiled_order(values)
        slots = in_blocks(order, order[-1])
        lanes = values.take(slots[:-1].T, axis=1)
        low, high = lanes.min(axis=1), lanes.max(axis=1)
        low[0], high[0] = np.minimum.accumulate(low[0, ::-1])[::-1], np.maximum.accumulate(high[0])
        boxes, first_slots = np.array([low.T, high.T], order="C"), slots.T.copy().min(axis=0)
        rows, folds = self._rows.take(slots), self._folds.take(slots)
        kernels.nearby_pairs(
            self._columns, mask, rows, len(order), folds, slots, boxes, first_slots, space, keys
        )


def _tiled_order(values: np.ndarray) -> Indices:
    """Sort by one feature, cut into slabs of whole blocks, and sort each slab by the next feature."""
    order = places = np.arange(values.shape[1])
    slab = math.ceil(len(order) / LANES)
    for done, column in enumerate(values):
        within = (column - column.min()) / (2 * np.ptp(column) or 1) + places * (1e-7 / len(places))
        order = order.take(np.argsort(places // (slab * LANES) + within.take(order)))
        cuts = round(slab ** (1 / (len(values) - done)))
        slab = math.ceil(slab / cuts)
    return order


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % 64)
