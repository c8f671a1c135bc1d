"""A smooth loss to steer a search by: the squared error of each row's neighbours' votes."""

from dataclasses import replace

import numpy as np

from fs_automl.data.splits import Splits, fewest_training_rows
from fs_automl.metrics.batched import Output
from fs_automl.metrics.target import Target
from fs_automl.models.validation import CompiledScores

_BY_FREQUENCY = ("accuracy", "f1_micro", "f1_weighted", "recall_weighted", "neg_brier_score", "neg_log_loss")
_OUTER_RING = 10
_NEIGHBOUR_ERROR_SHARE = 0.4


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
    2k - 1 nearest vote with weights that fall by rank, which rounding_errors the edge of the k nearest. The loss adds
    the mean error of single neighbours, over those and ten more. That is linear in their labels, so noise
    averages out.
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
        self._y = target.y[self._scores.neighbours.tested]
        self._regression = target.classes is None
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
        (voted,) = self._scores.neighbours.predict_several(masks, self._vote)
        return self._errors(voted) * self._shares

    def _loss(self, masks: np.ndarray) -> np.ndarray:
        voted, neighbour_error = self._scores.neighbours.predict_several(
            masks, {**self._vote, "neighbour_error": 0}
        )
        errors = (1 - _NEIGHBOUR_ERROR_SHARE) * self._errors(voted) + _NEIGHBOUR_ERROR_SHARE * neighbour_error
        return (errors * self._shares).sum(axis=1)

    def _errors(self, voted: np.ndarray) -> np.ndarray:
        return (voted - self._y) ** 2 if self._regression else voted
