"""Choose the narrowest numbers that keep a table's distances."""

import numpy as np

from fs_automl.data.splits import Indices
from fs_automl.models.knn.rounds import in_blocks
from fs_automl.models.simd import LANES

_SAMPLE = 256


def kernel_columns(X: np.ndarray, rows: Indices) -> np.ndarray:
    """The table as (features, blocks, LANES), centred and in float32 unless that would lose detail.

    Each column is centred on one of its own values and all are scaled by one power of two, so equal gaps stay
    equal and a large offset costs no precision.
    """
    sample = np.sort(X[rows[:: 1 + len(rows) // _SAMPLE]], axis=0)
    centred = X[rows] - sample[len(sample) // 2]
    extent = np.maximum(centred.max(axis=0), -centred.min(axis=0))
    centred *= np.ldexp(1.0, min(30 - int(np.frexp(extent.max())[1]), 1000))
    too_varied = (extent[extent > 0] < 1e-18 * extent.max()).any()
    dtype = np.float64 if too_varied or _has_fine_detail_far_out(sample) else np.float32
    columns = np.zeros((X.shape[1], in_blocks(rows, 0).size), dtype)
    columns[:, : len(rows)] = centred.T
    return columns.reshape(X.shape[1], -1, LANES)


def _has_fine_detail_far_out(sample: np.ndarray) -> bool:
    """Whether a column has a tight cluster far from its centre, such as timestamps beside zeros."""
    gaps = np.diff(sample, axis=0)
    from_centre = np.abs(sample[1:] - sample[len(sample) // 2])
    too_fine = (gaps < 1e-5 * from_centre) & (gaps > 1e-15 * from_centre)
    return bool(too_fine.sum(axis=0).max() >= max(4, 0.02 * len(sample)))
