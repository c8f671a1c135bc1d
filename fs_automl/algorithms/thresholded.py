"""The papers' real-valued algorithms in their rivals' encoding: a feature is selected above 0.5 in [0, 1].

They serve to compare like with like. No sigmoid acts in them, so they are not offered by name.
"""

from fs_automl.algorithms.contract import Algorithm
from fs_automl.algorithms.hs_ssa import HybridSalpSwarm
from fs_automl.algorithms.iwccsca import ImprovedSineCosine
from fs_automl.algorithms.izoa import ImprovedZebra
from fs_automl.algorithms.registry import ALGORITHMS
from fs_automl.algorithms.scade import SineCosineEvolution


class ThresholdSalpSwarm(HybridSalpSwarm):
    encoding = "unit"


class ThresholdSineCosine(ImprovedSineCosine):
    encoding = "unit"


class ThresholdSineCosineEvolution(SineCosineEvolution):
    encoding = "unit"


class ThresholdZebra(ImprovedZebra):
    encoding = "unit"


THRESHOLDED: dict[str, Algorithm] = {
    "hs-ssa": ThresholdSalpSwarm(),
    "iwccsca": ThresholdSineCosine(),
    "scade": ThresholdSineCosineEvolution(),
    "izoa": ThresholdZebra(),
    "zoa": ThresholdZebra(**ALGORITHMS["zoa"].parameters()),
}
