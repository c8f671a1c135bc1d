"""What is predicted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fs_automl.data.labels import as_labels


@dataclass(frozen=True)
class Target:
    """`y` holds positions in `classes`, or real numbers where there are no classes."""

    y: np.ndarray
    classes: np.ndarray | None
    weights: np.ndarray | None = None

    @classmethod
    def of(cls, y: Any, n_rows: int, regression: bool | None = None, sample_weight: Any = None) -> Self:
        """With `regression` None, the values of y decide."""
        y, classes = as_labels(y, regression)
        if len(y) != n_rows:
            raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
        return cls(y, classes, checked_weights(sample_weight, n_rows))

    @cached_property
    def labels(self) -> np.ndarray:
        """`y` as the user wrote it, which a scorer's `pos_label` or a `class_weight` refers to."""
        return self.y if self.classes is None else self.classes[self.y]

    @property
    def positive(self) -> int:
        """The position of the class that a two-class score is about. scikit-learn's `pos_label` is 1."""
        classes = [] if self.classes is None else self.classes.tolist()
        return classes.index(1) if 1 in classes else len(classes) - 1

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, y=self.y[rows], weights=None if self.weights is None else self.weights[rows])

    def positions(self, labels: np.ndarray) -> np.ndarray:
        """The position of each label in `classes`."""
        assert self.classes is not None
        order = np.argsort(self.classes)
        return order[np.searchsorted(self.classes, labels, sorter=order)]


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("sample_weight must be finite, not negative, and not all zero.")
    return weights
