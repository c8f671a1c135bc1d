"""Find one round's neighbours, by whichever kernel is quicker for each mask. All give the same answer."""

import math

import numpy as np

from fs_automl.data.splits import Indices
from fs_automl.models.knn import kernels
from fs_automl.models.knn.boxes import Boxes
from fs_automl.models.knn.rounds import Round, in_blocks

_MOST_COARSE_ROWS = 2**16  # beyond, the slots leave too few bits for the distance


class Finder:
    """Neighbours come nearest first if `ordered`, and with their squared distances if `measured`."""

    def __init__(
        self, columns: np.ndarray, rows: Indices, round_: Round, k: int, ordered: bool, measured: bool
    ) -> None:
        # Named by its first slot, a fold of few rows lies in the span of few blocks.
        _, firsts, places = np.unique(round_.folds, return_index=True, return_inverse=True)
        names = firsts[places].astype(np.int32)
        self._columns = columns
        self._boxes = Boxes(columns, rows, names)
        folds = in_blocks(names, names[-1])
        spans = np.array([folds.min(axis=1), folds.max(axis=1)])
        asks = in_blocks(round_.folds < round_.n_splits, False).any(axis=1)
        in_order = np.array_equal(rows, np.arange(len(rows)))
        self._layout = (in_blocks(rows, 0), len(rows), in_order, folds, spans, asks)
        self._shape = (k, *folds.shape)
        self._ordered = ordered
        self._measured = measured

        # Boxes prune while each feature can be cut several times. Below some rows, sorting costs more.
        self._prunes_up_to = int(math.log(len(rows) * asks.mean() / 600, 2.6))
        self._coarse = columns.dtype == np.float32 and not measured and len(rows) <= _MOST_COARSE_ROWS
        self._credit = np.zeros(64, np.int64)

    def nearest(self, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The neighbours' slots, as (masks, k, slots), and their distances, or an empty array."""
        nearest = np.empty((len(masks), *self._shape), np.int32)
        squares = np.empty((len(masks) * self._measured, *self._shape))
        wanted = np.ones(len(masks), bool)
        if self._prunes_up_to > 0:
            wanted = masks.sum(axis=1) > self._prunes_up_to
            for index in np.flatnonzero(~wanted).tolist():
                self._boxes.search(masks[index], index, nearest, squares)
        if self._coarse:
            self._credit = credit = self._credit.copy()  # an unpickled array may be read-only
            kernels.coarse(self._columns, masks, *self._layout, self._ordered, credit, wanted, nearest)
        if np.count_nonzero(wanted):
            kernels.exact(self._columns, masks, *self._layout, wanted, nearest, squares)
        return nearest.reshape(*nearest.shape[:2], -1), squares
