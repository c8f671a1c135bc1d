"""Keeps a search from spending two places on a column and its copy."""

import numpy as np

from fs_automl.models.linear.design import Design, Units

_NEAR_COPY = 0.95
"""The share of a unit's variance that another must explain before there is any charge."""
_CHARGE = 0.2
"""This, over the share that is left unexplained, is the charge in units of deviance."""


class CopyCharges:
    """A charge for holding a unit beside one that explains nearly all of its variance.

    A copy halves the ridge penalty on its original, which looks like a gain. The charge grows without bound
    as two units become the same, but a near copy can still enter if the small difference tracks the target.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        self._totals = design.features.shape[1] * np.add.reduceat(design.variances, design.bounds[:-1])
        self._rows: dict[int, np.ndarray] = {}

    def of_kept(self) -> np.ndarray:
        """Each unit's charge for copying what is always kept, as a constant copies the intercept."""
        return self._beside(slice(0, self._design.bounds[0]))

    def of(self, units: Units) -> np.ndarray:
        """Every unit's charge beside each of these: (len(units), all units)."""
        for unit in units:
            if unit not in self._rows:
                self._rows[unit] = self._beside(self._design.span(unit))
                self._rows[unit][unit] = 0
        return np.array([self._rows[unit] for unit in units]).reshape(len(units), len(self._totals))

    def _beside(self, span: slice) -> np.ndarray:
        design = self._design
        cross = (design.features[span] - design.means[span, None]) @ design.features.T
        own = cross[:, span]
        # A category's levels add up to a constant, so its own block is singular.
        own = own + 1e-9 * (abs(own.trace()) or 1) * np.eye(len(own))
        slopes = cross / own if len(own) == 1 else np.linalg.solve(own, cross)
        explained = np.add.reduceat((slopes * cross).sum(axis=0), design.bounds[:-1])
        shares = np.divide(explained, self._totals, out=np.ones_like(explained), where=self._totals > 0)
        return np.where(shares > _NEAR_COPY, _CHARGE / np.maximum(1 - shares, 1e-6), 0)
