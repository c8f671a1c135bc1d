"""The inputs of a search for subsets, arranged by the units in which columns enter and leave."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fs_automl.models.linear.products import inner_products

Units = tuple[int, ...]
"""Numbers of units, ascending."""

_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Design:
    """Each unit's features lie side by side.

    Attributes
    ----------
    features : ndarray of shape (features, rows)
        A row of ones, the features that are always kept, and then each unit's.
    bounds : ndarray of shape (units + 1,)
        Where each unit's features start, and where the last one's end.
    """

    features: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray, units: np.ndarray) -> "Design":
        """From a matrix (rows, features) and each feature's unit, or -1 for one that is always kept."""
        order = np.argsort(units, kind="stable")
        features = np.ones((len(order) + 1, len(matrix)))
        for rows in _chunks(*matrix.shape):
            features[1:, rows] = matrix[rows].take(order, axis=1).T
        return cls(features, 1 + np.searchsorted(units[order], np.arange(units.max() + 2)))

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @cached_property
    def variances(self) -> np.ndarray:
        """Of each feature. A constant's is exactly 0."""
        squares = np.einsum("ij,ij->i", self.features, self.features) / self.features.shape[1]
        variances = squares - self.means**2
        return variances * (variances > 1e-10 * squares)

    @cached_property
    def means(self) -> np.ndarray:
        return self.features.mean(axis=1)

    def span(self, unit: int) -> slice:
        return slice(self.bounds[unit], self.bounds[unit + 1])

    def positions(self, units: Units) -> np.ndarray:
        """The rows of `features` that a model of these units has."""
        is_used = np.zeros(len(self.bounds), bool)
        is_used[[*units, -1]] = True
        return is_used[self._units].nonzero()[0]

    def narrowed(self, units: Units) -> "Design":
        """With these units alone, numbered afresh."""
        return Design(self.features[self.positions(units)], self.local_bounds(units))

    def local_bounds(self, units: Units) -> np.ndarray:
        """Where each of these units starts among their `positions`, and where the last one ends."""
        return np.cumsum([self.bounds[0], *self.widths[list(units)]])

    def own_blocks(self, weights: np.ndarray, penalty: float) -> np.ndarray:
        """Each unit's own block of the Hessian, for each row of weights: (weightings, features, widest)."""
        diagonals = np.hstack(
            [weights @ (self.features[rows] ** 2).T for rows in _chunks(*self.features.shape)]
        )
        blocks = np.zeros((len(weights), len(self.features), self.widths.max()))
        for unit in self._overlapping:
            features = self.features[self.span(unit)]
            for block, row_weights in zip(blocks, weights, strict=True):
                block[self.span(unit), : len(features)] = inner_products(
                    features, features, row_weights, True
                )
        positions = np.arange(self.bounds[0], len(self.features))
        blocks[:, positions, positions - self.bounds[self._units[positions]]] = (
            diagonals[:, positions] + penalty
        )
        return blocks

    @cached_property
    def _units(self) -> np.ndarray:
        """Each feature's unit, or -1."""
        return np.arange(-1, len(self.widths)).repeat([self.bounds[0], *self.widths])

    @cached_property
    def _overlapping(self) -> list[int]:
        """The units whose blocks are not diagonal. A category's is, since a row has one level."""
        wide = np.flatnonzero(self.widths > 1).tolist()
        return [unit for unit in wide if np.count_nonzero(self.features[self.span(unit)], axis=0).max() > 1]


def _chunks(n_rows: int, n_columns: int) -> list[slice]:
    """Slices of a matrix's rows that stay in the CPU's cache, so that no step copies all of it."""
    size = max(_CELLS_AT_ONCE // n_columns, 8)
    return [slice(start, start + size) for start in range(0, n_rows, size)]
