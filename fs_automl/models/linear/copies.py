"""Keeps a search from spending two places on a column and its copy."""

import numpy as np

from fs_automl.models.linear.design import Design, Units

_NEAR_COPY = 0.95
_CHARGE = 0.2


class CopyCharges:
    """A charge for holding a unit beside one that explains nearly all of its variance.

    A copy halves the ridge penalty on its original, which looks like a gain. The charge grows without bound
    as two units become the same, but a near copy can still enter if the small difference tracks the target.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        features = self._design.features
        self._means = features.mean(axis=1)
        squares = np.einsum("ij,ij->i", features, features)
        variances = squares - features.shape[1] * self._means**2
        self._variances = np.add.reduceat(variances * (variances > 1e-10 * squares), self._design.bounds[:-1])
        self._rows: dict[int, np.ndarray] = {}

    def of_kept(self) -> np.ndarray:
        """Each unit's charge for copying what is always kept, as a constant copies the intercept."""
        return self._beside(0, self._design.bounds[0])

    def of(self, units: Units) -> np.ndarray:
        """Every unit's charge beside each of these: (len(units), all units)."""
        for unit in units:
            if unit not in self._rows:
                self._rows[unit] = self._beside(*self._design.bounds[unit : unit + 2])
                self._rows[unit][unit] = 0
        return np.array([self._rows[unit] for unit in units]).reshape(len(units), len(self._variances))

    def _beside(self, start: int, stop: int) -> np.ndarray:
        features = self._design.features
        cross = (features[start:stop] - self._means[start:stop, None]) @ features.T
        own = cross[:, start:stop]
        slopes = np.linalg.solve(own + 1e-9 * features.shape[1] * np.eye(len(own)), cross)
        explained = np.add.reduceat((slopes * cross).sum(axis=0), self._design.bounds[:-1])
        shares = np.divide(explained, self._variances, out=np.ones_like(explained), where=self._variances > 0)
        return np.where(shares > _NEAR_COPY, _CHARGE / np.maximum(1 - shares, 1e-6), 0)
