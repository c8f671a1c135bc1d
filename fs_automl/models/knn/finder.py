"""Find one round's neighbours, by whichever kernel is quicker for each mask. All give the same answer."""

import math

import numpy as np

from fs_automl.data.splits import Indices
from fs_automl.models.knn import kernels
from fs_automl.models.knn.boxes import Boxes
from fs_automl.models.knn.rounds import Round, in_blocks

_MOST_COARSE_ROWS = 2**16  # With more rows, the slot leaves a coarse key too few bits for the distance.


class Finder:
    """Neighbours come nearest first if `ordered`, and with their squared distances if `measured`."""

    def __init__(
        self, columns: np.ndarray, rows: Indices, round_: Round, k: int, ordered: bool, measured: bool
    ) -> None:
        # Folds are numbered by their first slots. Then few blocks' ranges of folds overlap, even with
        # leave-one-out, and the kernels seldom have to look for rows of the same fold.
        _, firsts, places = np.unique(round_.folds, return_index=True, return_inverse=True)
        names = firsts[places].astype(np.int32)
        self._columns = columns
        self._boxes = Boxes(columns, rows, names)
        folds = in_blocks(names, names[-1])
        spans = np.array([folds.min(axis=1), folds.max(axis=1)])
        has_queries = in_blocks(round_.folds < round_.n_splits, False).any(axis=1)
        in_order = np.array_equal(rows, np.arange(len(rows)))
        self._layout = (in_blocks(rows, 0), len(rows), in_order, folds, spans, has_queries)
        self._shape = (k, *folds.shape)
        self._ordered = ordered
        self._measured = measured

        # `Boxes` is quicker while the rows suffice to cut each feature into several slabs. With few rows,
        # sorting them costs more than it saves.
        self._most_features_for_boxes = int(math.log(len(rows) * has_queries.mean() / 600, 2.6))
        self._coarse = columns.dtype == np.float32 and not measured and len(rows) <= _MOST_COARSE_ROWS
        self._success = np.zeros(64, np.int64)

    def nearest(self, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The neighbours' slots, as (masks, k, slots), and their distances, or an empty array."""
        nearest = np.empty((len(masks), *self._shape), np.int32)
        squares = np.empty((len(masks) * self._measured, *self._shape))
        pending = np.ones(len(masks), bool)
        if self._most_features_for_boxes > 0:
            pending = masks.sum(axis=1) > self._most_features_for_boxes
            for index in np.flatnonzero(~pending).tolist():
                self._boxes.search(masks[index], index, nearest, squares)
        if self._coarse:
            success = self._success.copy()  # An unpickled array may be read-only.
            self._success = success
            kernels.coarse(self._columns, masks, *self._layout, self._ordered, success, pending, nearest)
        if np.count_nonzero(pending):
            kernels.exact(self._columns, masks, *self._layout, pending, nearest, squares)
        return nearest.reshape(*nearest.shape[:2], -1), squares
