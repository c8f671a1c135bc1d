"""How a position stands for a mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Algorithm, Floats, SigmoidAlgorithm
from fs_automl.algorithms.transfer import S_SHAPED, Transfer

Masks = NDArray[np.bool_]


@dataclass(frozen=True)
class Encoding:
    low: float
    high: float
    threshold: float
    snaps: bool = False
    """After decoding, the position becomes the corner of the box that its mask is."""
    transfer: Transfer | None = None
    """A bit's probability given its coordinate. Without one, a bit is on above the threshold."""

    @classmethod
    def of(cls, algorithm: Algorithm, dimensions: int) -> "Encoding":
        if isinstance(algorithm, SigmoidAlgorithm):
            bound = algorithm.half_width(dimensions)
            return cls(-bound, bound, 0, snaps=True, transfer=S_SHAPED[algorithm.transfer])
        return {
            "unit": cls(0, 1, 0.5),
            "unit-0.6": cls(0, 1, 0.6),
            "centred": cls(-1, 1, 0),
            "bits": cls(0, 1, 0.5, snaps=True),
        }[algorithm.encoding]

    def decode(self, positions: Floats, rng: np.random.Generator) -> Masks:
        if self.transfer:
            return rng.random(positions.shape) < self.transfer(positions)
        return positions > self.threshold

    def snap(self, positions: Floats, masks: Masks) -> None:
        """Make positions agree with the masks that are scored, which sampling or repair may have changed."""
        if self.snaps:
            np.multiply(masks, self.high - self.low, out=positions)
            positions += self.low
        elif (wrong := (positions > self.threshold) != masks).any():
            mirrored = (2 * self.threshold - positions[wrong]).clip(self.low, self.high)
            positions[wrong] = np.where(mirrored == self.threshold, self.high, mirrored)

    def start(self, positions: Floats, share: float, rng: np.random.Generator) -> Masks:
        """Select a share of the population's coordinates: the highest, with ties broken at random."""
        jittered = positions + 1e-9 * rng.random(positions.shape)
        return jittered >= np.quantile(jittered, 1 - share)
