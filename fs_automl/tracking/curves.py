"""A search's progress as curves. Each ends at the figure that it is named after."""

from collections.abc import Sequence
from math import isclose

import numpy as np

from fs_automl.algorithms.contract import Floats
from fs_automl.search.driver import best_after
from fs_automl.tuning.trials import Search

Curve = tuple[Floats, Floats]
"""Counts of evaluations, and the value at each."""


def search_curves(search: Search) -> dict[str, Curve]:
    """The metrics that show a search. Fitness depends on `alpha`, but the other two have one scale."""
    curves = {"best_fitness": fitness_curve([search])}
    if search.convergence is not None:
        evaluations, _, scores, sizes = search.convergence.T
        curves["search_score_by_evaluations"] = (evaluations, scores)
        curves["n_selected_by_evaluations"] = (evaluations, sizes)
    return curves


def fitness_curve(searches: Sequence[Search], points: int = 100) -> Curve:
    """The mean fitness of the masks that led these searches, at no more than this many points."""
    histories = [_fitness_history(search) for search in searches]
    steps = common_steps(histories, points)
    return steps, np.mean([best_after(history, steps) for history in histories], axis=0)


def common_steps(histories: Sequence[Floats], points: int) -> Floats:
    """Evenly spaced counts of evaluations, from when all histories have begun until all have ended."""
    first = max(history[0, 0] for history in histories)
    last = max(history[-1, 0] for history in histories)
    return np.unique(np.linspace(first, last, points).round())


def _fitness_history(search: Search) -> Floats:
    """The search's own history is of another loss where a guide steered it, or a vote chose the subset."""
    if isclose(search.history[-1, 1], search.fitness, rel_tol=1e-9):
        return search.history
    if search.convergence is not None:
        return search.convergence[:, :2]
    return np.array([[search.n_evaluations, search.fitness]])
