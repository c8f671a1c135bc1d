"""Optimisers, one file each. They propose candidates and receive fitness, and never see data."""

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, SigmoidAlgorithm, parameter
from fs_automl.algorithms.registry import ALGORITHMS, algorithm_name, get_algorithm, register

__all__ = [
    "ALGORITHMS",
    "Algorithm",
    "Range",
    "Run",
    "Search",
    "SigmoidAlgorithm",
    "algorithm_name",
    "get_algorithm",
    "parameter",
    "register",
]
