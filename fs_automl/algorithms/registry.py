"""Algorithms by name. A variant is a parameter set of another algorithm."""

import re
from typing import Any

from fs_automl.algorithms.abba import AdaptiveBinaryBat
from fs_automl.algorithms.contract import Algorithm
from fs_automl.algorithms.goa import Grasshopper
from fs_automl.algorithms.hs_ssa import HybridSalpSwarm
from fs_automl.algorithms.iwccsca import ImprovedSineCosine
from fs_automl.algorithms.izoa import ImprovedZebra
from fs_automl.algorithms.lrgoa import LearningGrasshopper
from fs_automl.algorithms.random_search import RandomSearch
from fs_automl.algorithms.ssa import SalpSwarm
from fs_automl.algorithms.tso import TransientSearch

ALGORITHMS: dict[str, Algorithm] = {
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
}


def _spelling(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


def algorithm_name(algo: str | Algorithm) -> str:
    """The registry's spelling of a name. An instance goes by its registered name, or else by its class."""
    if isinstance(algo, Algorithm):
        return next((name for name, known in ALGORITHMS.items() if known == algo), type(algo).__name__)
    for name in ALGORITHMS:
        if _spelling(name) == _spelling(str(algo)):
            return name
    raise ValueError(f"Unknown algorithm {algo!r}. Choose from: {', '.join(ALGORITHMS)}.")


def get_algorithm(algo: str | Algorithm, parameters: dict[str, Any] | None = None) -> Algorithm:
    algorithm = algo if isinstance(algo, Algorithm) else ALGORITHMS[algorithm_name(algo)]
    return algorithm.with_parameters(parameters or {})


def register(name: str, algorithm: Algorithm) -> None:
    """Make an algorithm of your own available by name to the selector, tuning and comparison."""
    if not isinstance(algorithm, Algorithm):
        raise TypeError(f"register takes an instance of an Algorithm subclass, not {algorithm!r}.")
    for taken, known in ALGORITHMS.items():
        built_in = type(known).__module__.startswith(f"{__package__}.")
        if _spelling(taken) == _spelling(name) and (built_in or taken != name):
            raise ValueError(f"The name {name!r} is taken by {taken!r}.")
    ALGORITHMS[name] = algorithm
