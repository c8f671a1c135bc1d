"""Whether a user's estimator gets the columns as they are, and the sentences that say so."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from fs_automl.data.dataset import Dataset
from fs_automl.data.table import Table, extremes
from fs_automl.models.fitting import takes_weights

AUTO = "auto"
"""The `scale` that leaves it to the model."""
PREPARED_SCALE = "unit"
"""`AUTO` for an estimator that cannot take the table. It keeps values linear, and never negative."""
_UNEQUAL_RANGES = 100
_SCALED_MODULES = tuple(
    f"sklearn.{name}" for name in ("svm", "neighbors", "neural_network", "gaussian_process", "kernel_ridge")
)


class AllowedMasks(Protocol):
    """What a family may ask of a search's constraints."""

    kept: np.ndarray
    """The columns that are in every mask."""

    def largest(self, preference: np.ndarray) -> np.ndarray:
        """An allowed mask with as many columns as may be. The most preferred ones enter first."""


class EveryColumn:
    """The constraints of a fit that searches nothing."""

    def __init__(self, n_columns: int) -> None:
        self.kept = np.ones(n_columns, bool)

    def largest(self, preference: np.ndarray) -> np.ndarray:
        return self.kept


def holds_plain_numbers(table: Table) -> bool:
    """Whether every column has a dtype of numbers and no gap, so that any estimator can take it."""
    X = table.take([0]).X
    dtypes = set(X.dtypes) if isinstance(X, pd.DataFrame) else {X.dtype}
    if not all(dtype.kind in "biuf" for dtype in dtypes):
        return False
    # The least value is NaN if there is a gap, and finding it needs no second table.
    return not np.isnan(table.cells.min())


def settled_scale(data: Dataset) -> str | None:
    """What `AUTO` means for a user's estimator that takes nothing but numbers."""
    whole = data.whole
    is_plain = whole.remember("plain numbers", lambda: holds_plain_numbers(whole.table))
    return None if is_plain else PREPARED_SCALE


def notes_as_given(estimator: Any, table: Table) -> list[str]:
    """For an estimator that gets the user's own columns."""
    note = f"{type(estimator).__name__} gets the columns as they are."
    if type(estimator).__module__.startswith(_SCALED_MODULES):
        low, high = extremes(table)
        ranges = (high - low)[high > low]
        if len(ranges) and ranges.max() > _UNEQUAL_RANGES * ranges.min():
            note += (
                f" Their ranges differ {ranges.max() / ranges.min():,.0f}-fold, and it is sensitive to that: "
                'give scale="robust", or a pipeline with a scaler.'
            )
    return [note]


def notes_prepared(estimator: Any, scale: str | None) -> list[str]:
    """For an estimator that gets the matrix of `TableEncoder`."""
    scaling = f", and numbers are scaled ({scale})" if scale else ""
    return [
        f"{type(estimator).__name__} gets prepared columns: text is one-hot encoded, "
        f"gaps are marked and filled{scaling}."
    ]


def notes_on_weights(estimator: Any, data: Dataset) -> list[str]:
    if data.weights is None or takes_weights(estimator):
        return []
    return [f"{type(estimator).__name__} takes no sample_weight, so the weights count in the score alone."]
