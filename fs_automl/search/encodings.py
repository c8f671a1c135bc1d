"""How a position stands for a mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Algorithm, Floats, SigmoidAlgorithm
from fs_automl.algorithms.transfer import S_SHAPED, Transfer
from fs_automl.compiling import compiled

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
    relative: bool = False
    """Before the transfer, each position is scaled so that its mean magnitude is `high`."""

    @classmethod
    def of(cls, algorithm: Algorithm, dimensions: int) -> "Encoding":
        if isinstance(algorithm, SigmoidAlgorithm) and algorithm.encoding.endswith("sigmoid"):
            bound = algorithm.box_scale * algorithm.half_width(max(1, dimensions))
            transfer = S_SHAPED[algorithm.transfer]
            relative = algorithm.encoding == "relative-sigmoid"
            if algorithm.encoding == "unit-sigmoid":
                return cls(0, 1, 0.5, snaps=True, transfer=lambda x: transfer(2 * bound * x - bound))
            return cls(-bound, bound, 0, snaps=True, transfer=transfer, relative=relative)
        return {
            "unit": cls(0, 1, 0.5),
            "unit-0.6": cls(0, 1, 0.6),
            "centred": cls(-1, 1, 0),
            "bits": cls(0, 1, 0.5, snaps=True),
        }[algorithm.encoding]

    def decode(self, positions: Floats, rng: np.random.Generator) -> Masks:
        if self.relative:
            positions = positions * (self.high / (np.abs(positions).mean(axis=1, keepdims=True) + 1e-300))
        if self.transfer:
            return rng.random(positions.shape) < self.transfer(positions)
        return positions > self.threshold

    def snap(self, positions: Floats, masks: Masks) -> None:
        """Make positions agree with the masks that are scored, which sampling or repair may have changed."""
        _snap(positions, masks, float(self.low), float(self.high), float(self.threshold), self.snaps)

    def start(self, positions: Floats, share: float, rng: np.random.Generator) -> Masks:
        """Select a share of the population's coordinates: the highest, with ties broken at random."""
        jittered = positions + 1e-9 * rng.random(positions.shape)
        return jittered >= np.quantile(jittered, 1 - share)


@compiled
def _snap(
    positions: Floats, masks: Masks, low: float, high: float, threshold: float, to_corner: bool
) -> None:
    for row in range(len(masks)):
        for j in range(masks.shape[1]):
            x = positions[row, j]
            selected = masks[row, j]
            if to_corner:
                x = high if selected else low
            elif (x > threshold) != selected:
                x = min(max(2 * threshold - x, low), high)
                x = high if selected and not x > threshold else x
            positions[row, j] = x
