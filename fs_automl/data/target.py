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
    positive: int = 1
    """The position of the class that a two-class score is about."""

    @classmethod
    def of(
        cls,
        y: Any,
        n_rows: int,
        regression: bool | None = None,
        sample_weight: Any = None,
        pos_label: Any = None,
    ) -> Self:
        """With `regression` None, the values of y decide."""
        y, classes = as_labels(y, regression)
        if len(y) != n_rows:
            raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
        return cls(y, classes, checked_weights(sample_weight, n_rows)).about(pos_label)

    def about(self, pos_label: Any) -> Self:
        """With this as the positive class. None is 1 or True, or else the rarer."""
        return replace(self, positive=_positive(self.y, self.classes, pos_label))

    @cached_property
    def labels(self) -> np.ndarray:
        """`y` as the user wrote it, which a scorer's `pos_label` or a `class_weight` refers to."""
        return self.y if self.classes is None else self.classes[self.y]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, y=self.y[rows], weights=None if self.weights is None else self.weights[rows])

    def positions(self, labels: np.ndarray) -> np.ndarray:
        """The position of each label in `classes`."""
        assert self.classes is not None
        order = np.argsort(self.classes)
        return order[np.searchsorted(self.classes, labels, sorter=order)]


def _positive(y: np.ndarray, classes: np.ndarray | None, pos_label: Any) -> int:
    if classes is None or len(classes) != 2:
        if pos_label is not None:
            found = "numbers to predict" if classes is None else f"{len(classes)} classes"
            raise ValueError(f"pos_label is for two classes, and y has {found}.")
        return 0
    labels = classes.tolist()
    wanted = 1 if pos_label is None else pos_label
    if wanted in labels:
        return labels.index(wanted)
    for position, label in enumerate(labels):
        if _spelling(label) == _spelling(wanted):
            return position
    if pos_label is not None:
        raise ValueError(f"pos_label is {pos_label!r}, but the classes are {labels[0]!r} and {labels[1]!r}.")
    counts = np.bincount(y)
    return int(counts[1] <= counts[0])


def _spelling(label: Any) -> str:
    """A command line gives a label as text, in which 1, 1.0 and true are all the same."""
    text = str(label).removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("sample_weight must be finite, not negative, and not all zero.")
    return weights
