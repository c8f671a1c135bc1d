"""Binary grey wolf optimiser."""

from dataclasses import dataclass

from fs_automl.algorithms.contract import Floats, Run
from fs_automl.algorithms.gwo import GreyWolf
from fs_automl.algorithms.transfer import steep_sigmoid


@dataclass(frozen=True, kw_only=True)
class BinaryGreyWolf(GreyWolf):
    """The grey wolves' move gives the chance that each bit is on."""

    source = "Too's Binary-Grey-Wolf-Optimization-for-Feature-Selection"
    encoding = "bits"
    continuous = False

    def move(self, run: Run, pack: Floats, leaders: Floats) -> Floats:
        chance = steep_sigmoid(super().move(run, pack, leaders))
        return (run.rng.random(pack.shape) <= chance).astype(float)
