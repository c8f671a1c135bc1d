"""Algorithms by name. A variant is a parameter set of another algorithm."""

import re
from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points
from typing import Any

from fs_automl.algorithms.abba import AdaptiveBinaryBat
from fs_automl.algorithms.auto import Auto
from fs_automl.algorithms.bepo import BinaryEmperorPenguin
from fs_automl.algorithms.bgwo import BinaryGreyWolf
from fs_automl.algorithms.bgwopso import BinaryWolfSwarm
from fs_automl.algorithms.bpso import BinaryParticleSwarm
from fs_automl.algorithms.contract import Algorithm
from fs_automl.algorithms.cso import CompetitiveSwarm
from fs_automl.algorithms.dbo import DungBeetle
from fs_automl.algorithms.dssa import DynamicSalpSwarm
from fs_automl.algorithms.ga import Genetic
from fs_automl.algorithms.goa import Grasshopper
from fs_automl.algorithms.gwo import GreyWolf
from fs_automl.algorithms.hbbepso import BatParticleSwarm
from fs_automl.algorithms.hho import HarrisHawks
from fs_automl.algorithms.hs_ssa import HybridSalpSwarm
from fs_automl.algorithms.iwccsca import ImprovedSineCosine
from fs_automl.algorithms.izoa import ImprovedZebra
from fs_automl.algorithms.lrgoa import LearningGrasshopper
from fs_automl.algorithms.lssca import LogisticSineCosine
from fs_automl.algorithms.mbo import MonarchButterfly
from fs_automl.algorithms.psca import ParabolicSineCosine
from fs_automl.algorithms.pso import ParticleSwarm
from fs_automl.algorithms.pso_4_2 import MixedStartSwarm
from fs_automl.algorithms.random_search import RandomSearch
from fs_automl.algorithms.sboa import SigmoidButterfly
from fs_automl.algorithms.scade import SineCosineEvolution
from fs_automl.algorithms.sfe import SimpleFastEfficient
from fs_automl.algorithms.ssa import SalpSwarm
from fs_automl.algorithms.ssarm_sca import ReplacingSalpSwarm
from fs_automl.algorithms.tso import TransientSearch
from fs_automl.algorithms.woa import Whale

ALGORITHMS: dict[str, Algorithm] = {
    "auto": Auto(),
    "hs-ssa": HybridSalpSwarm(),
    "abba": AdaptiveBinaryBat(),
    "lrgoa": LearningGrasshopper(),
    "iwccsca": ImprovedSineCosine(),
    "izoa": ImprovedZebra(),
    "random": RandomSearch(),
    # The five papers' bases and ablations
    "ssa": SalpSwarm(),
    "tso": TransientSearch(),
    "bba": AdaptiveBinaryBat(eta=0.0, reference="best"),
    "abba-1": AdaptiveBinaryBat(reference="best"),
    "goa": Grasshopper(),
    "bgoa": LearningGrasshopper(tent_start=False, automata=False, refraction=False),
    "sca": ImprovedSineCosine(curve=False, inertia=False, mutation=False),
    "c-sca": ImprovedSineCosine(inertia=False, mutation=False),
    "i-sca": ImprovedSineCosine(curve=False, mutation=False),
    "cc-sca": ImprovedSineCosine(curve=False, inertia=False),
    "zoa": ImprovedZebra(weight_rate=0.0, henon_start=False, golden_sine=False),
    # Their rivals
    "pso": ParticleSwarm(),
    "bpso": BinaryParticleSwarm(),
    "pso-4-2": MixedStartSwarm(),
    "ga": Genetic(),
    "gwo": GreyWolf(),
    "bgwo": BinaryGreyWolf(),
    "bgwopso": BinaryWolfSwarm(),
    "woa": Whale(),
    "hho": HarrisHawks(),
    "dbo": DungBeetle(),
    "dssa": DynamicSalpSwarm(),
    "ssarm-sca": ReplacingSalpSwarm(),
    "scade": SineCosineEvolution(),
    "mbo": MonarchButterfly(),
    "sboa": SigmoidButterfly(),
    "psca": ParabolicSineCosine(),
    "lssca": LogisticSineCosine(),
    "bepo-v4": BinaryEmperorPenguin(),
    "hbbepso": BatParticleSwarm(),
    # For very wide tables
    "sfe": SimpleFastEfficient(),
    "cso": CompetitiveSwarm(),
}
_BUILT_IN = frozenset(ALGORITHMS)

PAPER_ALGORITHMS = ("hs-ssa", "abba", "lrgoa", "iwccsca", "izoa")
"""The algorithms that the five papers propose."""
APPROXIMATIONS = ("dssa", "ssarm-sca", "sboa", "psca", "lssca", "bepo-v4", "hbbepso")
"""Rivals whose articles were not available, so that their rules rest on abstracts and third parties."""


def _spelling(name: str) -> str:
    return re.sub(r"[-_\s()]", "", str(name)).lower()


def _registered(name: str) -> str | None:
    if isinstance(name, str) and name in ALGORITHMS:
        return name
    return next((known for known in ALGORITHMS if _spelling(known) == _spelling(name)), None)


def algorithm_name(algo: str | Algorithm) -> str:
    """The registry's spelling of a name. An instance goes by its registered name, or else by its class."""
    if isinstance(algo, Algorithm):
        return next((name for name, known in ALGORITHMS.items() if known == algo), type(algo).__name__)
    if isinstance(algo, type):
        raise ValueError(f"algo takes a name or an instance: write {algo.__name__}() for the class.")
    if name := _registered(algo):
        return name
    register_installed()
    if name := _registered(algo):
        return name
    raise ValueError(f"Unknown algorithm {algo!r}. Choose from: {', '.join(ALGORITHMS)}.")


def get_algorithm(algo: str | Algorithm, parameters: Mapping[str, Any] | None = None) -> Algorithm:
    """Look up an algorithm.

    Parameters
    ----------
    algo : str or Algorithm
        A registered name, in which case and punctuation do not matter, or an instance.
    parameters : dict, default=None
        Values to replace its own.

    Returns
    -------
    algorithm : Algorithm
    """
    algorithm = algo if isinstance(algo, Algorithm) else ALGORITHMS[algorithm_name(algo)]
    return algorithm if parameters is None else algorithm.with_parameters(parameters)


def caveats(names: Iterable[str]) -> list[str]:
    """Sentences that name the reconstructions and the approximations among these algorithms."""
    built_in = [name for name in dict.fromkeys(names) if name in _BUILT_IN]
    approximated = [name for name in built_in if name in APPROXIMATIONS]
    reconstructed = [name for name in built_in if ALGORITHMS[name].reconstructed and name not in approximated]
    kinds = {
        "Reconstructed from incomplete papers": reconstructed,
        "Approximated without their articles": approximated,
    }
    return [f"{kind}: {', '.join(found)}." for kind, found in kinds.items() if found]


def register(name: str, algorithm: Algorithm) -> None:
    """Make an algorithm of your own available by name to the selector, tuning and comparison.

    Parameters
    ----------
    name : str
        Letters, digits, ".", "-" and "_". A built-in name cannot be taken.
    algorithm : Algorithm
        An instance, whose parameters become the defaults under this name.
    """
    if not isinstance(algorithm, Algorithm):
        raise TypeError(f"register takes an instance of an Algorithm subclass, not {algorithm!r}.")
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9][\w.-]*", name)):
        raise ValueError(f"An algorithm's name takes letters, digits, '.', '-' and '_', not {name!r}.")
    if (taken := _registered(name)) and (taken in _BUILT_IN or taken != name):
        raise ValueError(f"The name {name!r} is taken by {taken!r}.")
    ALGORITHMS[name] = algorithm


def register_installed() -> None:
    """Register the classes that installed packages offer, which reach the CLI and every process."""
    for offer in entry_points(group="fs_automl.algorithms"):
        if not _registered(offer.name):
            register(offer.name, offer.load()())
