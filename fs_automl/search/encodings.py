"""How a position stands for a mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fs_automl.algorithms.contract import Algorithm, Floats

Masks = NDArray[np.bool_]


@dataclass(frozen=True)
class Encoding:
    low: float
    high: float
    sampled: bool = False
    """A bit is drawn from the sigmoid of its coordinate, instead of being on in the upper half of the box."""
    snaps: bool = False
    """After decoding, the position becomes the corner of the box that its mask is."""

    @classmethod
    def of(cls, algorithm: Algorithm, dimensions: int) -> "Encoding":
        if algorithm.encoding == "sigmoid":
            bound = algorithm.half_width(dimensions)
            return cls(-bound, bound, sampled=True, snaps=True)
        return {"unit": cls(0, 1), "centred": cls(-1, 1), "bits": cls(0, 1, snaps=True)}[algorithm.encoding]

    def decode(self, positions: Floats, rng: np.random.Generator) -> Masks:
        if self.sampled:
            return rng.random(positions.shape) < expit(positions)
        return positions > (self.low + self.high) / 2

    def snap(self, positions: Floats, masks: Masks) -> None:
        if self.snaps:
            np.multiply(masks, self.high - self.low, out=positions)
            positions += self.low

    def start(self, positions: Floats, share: float) -> Masks:
        """Select the population's highest coordinates, mirroring those on the wrong side of the middle."""
        masks = positions >= np.quantile(positions, 1 - share)
        middle = (self.low + self.high) / 2
        positions[:] = middle + np.abs(positions - middle) * np.where(masks, 1, -1)
        return masks
