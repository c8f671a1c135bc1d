"""A search's progress by the user's score, whatever loss steered it."""

import numpy as np

from fs_automl.search.driver import Outcome
from fs_automl.search.subsets import weighted_fitness
from fs_automl.selection.losses import MaskLosses

_POINTS = 16
_POINTS_WITH_REFITS = 2


def milestones(outcome: Outcome, refits: bool) -> tuple[np.ndarray, np.ndarray]:
    """The evaluations and masks of some of those that led, and last of the solution."""
    earlier = [(step, mask) for step, mask in outcome.incumbents if step < outcome.n_evaluations]
    count = min(len(earlier), _POINTS_WITH_REFITS if refits else _POINTS)
    if outcome.stopped_by == "time_limit" and refits:
        count = 0
    chosen = [earlier[index] for index in np.linspace(0, len(earlier) - 1, count).round().astype(int)]
    steps, masks = zip(*chosen, (outcome.n_evaluations, outcome.solution), strict=True)
    return np.array(steps), np.array(masks)


def convergence_of(steps: np.ndarray, masks: np.ndarray, losses: MaskLosses, alpha: float) -> np.ndarray:
    """Rows of (evaluations, fitness, score, size)."""
    scope = losses.scope
    scores = losses.scores(masks)
    fitness = weighted_fitness(scope.score.loss(scores, scope.data), scope.constraints.share(masks), alpha)
    return np.column_stack([steps, fitness, scores, masks.sum(axis=1)])
