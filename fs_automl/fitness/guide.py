"""A smooth loss to steer a search by: the squared error of each row's neighbours' votes."""

from dataclasses import replace

import numpy as np

from fs_automl.fitness.metrics import Output
from fs_automl.fitness.splits import Splits, fewest_training_rows
from fs_automl.fitness.target import Target
from fs_automl.fitness.validation import CompiledScores

_BY_FREQUENCY = ("accuracy", "f1_micro", "f1_weighted", "recall_weighted", "neg_brier_score", "neg_log_loss")
_OUTER_RING, _DISSENT_SHARE = 10, 0.4


def weighs_classes_alike(target: Target) -> bool:
    """Whether a rare class matters to the score beyond its share of the rows."""
    return target.classes is not None and target.scoring not in _BY_FREQUENCY


def row_weights(target: Target, fewest: int) -> np.ndarray:
    """What each row matters to the score. A class of under `fewest` rows counts as one of that many."""
    weights = np.ones(len(target.y)) if target.weights is None else target.weights
    if not weighs_classes_alike(target):
        return weights
    return weights / np.maximum(np.bincount(target.y, weights), fewest * weights.mean())[target.y]


class Guide:
    """Brier score, or squared error in regression, as a share of a constant guess's.

    Accuracy changes only when a vote flips, so a search fits those few rows. Here every row counts, and the
    2k - 1 nearest vote with weights that fall by rank, which blurs the edge of the k nearest. The loss adds
    the dissent of those and of ten more, which is linear in their labels, so that noise averages out.
    """

    def __init__(
        self, X: np.ndarray, target: Target, splits: Splits, k: int, seed: int, n_jobs: int | None
    ) -> None:
        weights = row_weights(target, k)
        if target.classes is None:
            constant = np.cov(target.y, aweights=weights, ddof=0)
        else:
            constant = 1 - ((np.bincount(target.y, weights) / weights.sum()) ** 2).sum()
        scoring = "neg_mean_squared_error" if target.classes is None else "neg_brier_score"
        room = min(max(k, len(X) // 4), fewest_training_rows(splits, len(X)))
        ring = min(2 * k - 1 + _OUTER_RING, room)
        self._vote: dict[Output, int] = {"value" if target.classes is None else "brier": min(2 * k - 1, room)}
        self._scores = CompiledScores(
            X, replace(target, weights=None, scoring=scoring), splits, ring, "rank", seed, n_jobs
        )
        self._y, self._regression = target.y[self._scores.neighbours.tested], target.classes is None
        weights = weights[self._scores.neighbours.tested]
        self._shares = weights / weights.sum() / (constant or 1)
        self.rows = min(len(X), weights.sum() ** 2 / (weights**2).sum())
        """The effective number of rows."""

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        return self._scores.in_chunks(self._loss, masks)

    def parts(self, masks: np.ndarray) -> np.ndarray:
        """Each test row's part in the squared error of each mask's votes."""
        return self._scores.in_chunks(self._parts, masks)

    def _parts(self, masks: np.ndarray) -> np.ndarray:
        (voted,) = self._scores.neighbours.poll(masks, self._vote)
        return self._errors(voted) * self._shares

    def _loss(self, masks: np.ndarray) -> np.ndarray:
        voted, dissent = self._scores.neighbours.poll(masks, {**self._vote, "dissent": 0})
        errors = (1 - _DISSENT_SHARE) * self._errors(voted) + _DISSENT_SHARE * dissent
        return (errors * self._shares).sum(axis=1)

    def _errors(self, voted: np.ndarray) -> np.ndarray:
        return (voted - self._y) ** 2 if self._regression else voted
