"""The inputs of a search for subsets, arranged by the units in which columns enter and leave."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Units = tuple[int, ...]
"""Numbers of units, ascending."""


@dataclass(frozen=True)
class Design:
    """The inputs of a search, with each unit's features side by side.

    Attributes
    ----------
    features : ndarray of shape (features, rows)
        A row of ones, the features that are always kept, and then each unit's.
    bounds : ndarray of shape (units + 1,)
        Where each unit's features start, and the last one's end.
    """

    features: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray, units: np.ndarray) -> "Design":
        """From a matrix (rows, features) and each feature's unit, or -1 for one that is always kept."""
        order = np.argsort(units, kind="stable")
        features = np.ones((len(order) + 1, len(matrix)))
        features[1:] = matrix.T[order]
        return cls(features, 1 + np.searchsorted(units[order], np.arange(units.max() + 2)))

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.bounds)

    def positions(self, units: Units) -> np.ndarray:
        """The rows of `features` that a model of these units has."""
        runs = [np.arange(self.bounds[unit], self.bounds[unit + 1]) for unit in units]
        return np.concatenate([np.arange(self.bounds[0]), *runs])

    def narrowed(self, units: Units) -> "Design":
        """With these units alone, numbered afresh."""
        return Design(self.features[self.positions(units)], self.local_bounds(units))

    def local_bounds(self, units: Units) -> np.ndarray:
        """Where each of these units starts among their `positions`, and where the last one ends."""
        return np.cumsum([self.bounds[0], *self.widths[list(units)]])

    def own_blocks(self, weights: np.ndarray, penalty: float) -> np.ndarray:
        """Each unit's own block of the Hessian, for each row of weights: (weightings, features, widest)."""
        blocks = np.zeros((len(weights), len(self.features), self.widths.max()))
        blocks[:, :, 0] = weights @ self._squares.T + penalty
        for unit in np.flatnonzero(self.widths > 1):
            start, stop = self.bounds[unit : unit + 2]
            features = self.features[start:stop]
            for block, row_weights in zip(blocks, weights, strict=True):
                block[start:stop, : stop - start] = (features * row_weights) @ features.T
            blocks[:, np.arange(start, stop), np.arange(stop - start)] += penalty
        return blocks

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.features**2
