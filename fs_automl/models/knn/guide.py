"""The KNN's smooth loss: the squared error of each row's neighbours' votes."""

from dataclasses import replace

import numpy as np

from fs_automl.data.splits import Splits, fewest_training_rows
from fs_automl.data.target import Target
from fs_automl.metrics.batched import METRICS, Output
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import Encoded
from fs_automl.models.guide import Guide
from fs_automl.models.knn.scores import KnnValidation

_FURTHER_NEIGHBOURS = 10
_NEIGHBOUR_ERROR_SHARE = 0.4


class KnnGuide(Guide):
    """Brier score, or squared error in regression, as a share of a constant guess's.

    Accuracy changes only when a vote flips, so a search fits those few rows. Here every row counts, and the
    2k - 1 nearest vote with weights that fall by rank, which softens the edge of the k nearest. `losses` adds
    the mean error of single neighbours, over those and ten more. That is linear in their labels, so noise
    averages out.
    """

    def __init__(
        self,
        table: Encoded,
        target: Target,
        score: Score,
        splits: Splits,
        k: int,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        n_rows = len(target.y)
        weights = score.row_weights(target, k)
        self._regression = target.classes is None
        if self._regression:
            constant = np.cov(target.y, aweights=weights, ddof=0)
        else:
            constant = 1 - ((np.bincount(target.y, weights) / weights.sum()) ** 2).sum()
        metric = METRICS["neg_mean_squared_error" if self._regression else "neg_brier_score"]
        room = min(max(k, n_rows // 4), fewest_training_rows(splits, n_rows))
        nearest = min(2 * k - 1 + _FURTHER_NEIGHBOURS, room)
        self._vote: dict[Output, int] = {metric.output: min(2 * k - 1, room)}
        self._validation = KnnValidation(
            table, replace(target, weights=None), metric, splits, nearest, "rank", seed, n_jobs
        )
        self._neighbours = self._validation.neighbours
        self._y = target.y[self._neighbours.tested]
        weights = weights[self._neighbours.tested]
        self._shares = weights / weights.sum() / (constant or 1)
        self.rows = min(n_rows, weights.sum() ** 2 / (weights**2).sum())

    def losses(self, masks: np.ndarray) -> np.ndarray:
        return self._validation.in_chunks(self._losses, masks)

    def row_losses(self, masks: np.ndarray) -> np.ndarray:
        """Of the votes alone, since those are what the model predicts by."""
        return self._validation.in_chunks(self._row_losses, masks)

    def _row_losses(self, masks: np.ndarray) -> np.ndarray:
        (voted,) = self._neighbours.predict_several(masks, self._vote)
        return self._errors(voted) * self._shares

    def _losses(self, masks: np.ndarray) -> np.ndarray:
        voted, single = self._neighbours.predict_several(masks, {**self._vote, "neighbour_error": 0})
        errors = (1 - _NEIGHBOUR_ERROR_SHARE) * self._errors(voted) + _NEIGHBOUR_ERROR_SHARE * single
        return (errors * self._shares).sum(axis=1)

    def _errors(self, voted: np.ndarray) -> np.ndarray:
        return (voted - self._y) ** 2 if self._regression else voted
