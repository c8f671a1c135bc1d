"""The smooth loss that steers a search for a linear model."""

from functools import cached_property

import numpy as np
from scipy import sparse

from fs_automl.data.splits import Splits
from fs_automl.data.target import Target
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import Encoded
from fs_automl.models.guide import Guide, PathRequest
from fs_automl.models.linear.folds import Folds, RidgeFolds, class_shares, rough_folds
from fs_automl.models.linear.path import best_subsets
from fs_automl.models.linear.validation import squared_errors

_FEWEST_IN_CLASS = 5


class LinearGuide(Guide):
    """The squared error of the model's values or probabilities, as a share of a constant guess's.

    Where the score weighs classes alike, so does the loss. The probabilities are then moved to equally
    frequent classes first, as a decision threshold would do, so that no miscalibration is rewarded.
    """

    def __init__(
        self, table: Encoded, target: Target, score: Score, splits: Splits, penalty: float, n_jobs: int | None
    ) -> None:
        self._encoder, X = table
        self._X = X.toarray() if sparse.issparse(X) else X
        self._target = target
        self._splits = splits
        self._penalty = penalty
        self._n_jobs = n_jobs
        self._weights = np.ones(len(target.y)) if target.weights is None else target.weights
        self._loss_weights = weights = score.row_weights(target, _FEWEST_IN_CLASS)
        self.rows = weights.sum() ** 2 / (weights**2).sum()

    def losses(self, masks: np.ndarray) -> np.ndarray:
        if isinstance(self._folds, RidgeFolds):
            errors = self._folds.squared_errors(self._encoder.widened(masks), self._n_jobs)
            return errors.sum(axis=1) / self._constant_loss
        return self._folds.in_chunks(
            lambda chunk: self._row_losses(chunk).sum(axis=1), self._encoder.widened(masks), self._n_jobs
        )

    def row_losses(self, masks: np.ndarray) -> np.ndarray:
        return self._folds.in_chunks(self._row_losses, self._encoder.widened(masks), self._n_jobs)

    def path(self, request: PathRequest) -> np.ndarray:
        return best_subsets(self._X, self._encoder.owners_, self._target.y, self._weights, request)

    @cached_property
    def _folds(self) -> Folds:
        return rough_folds(self._X, self._target, self._splits, self._penalty)

    @cached_property
    def _constant_loss(self) -> float:
        """A constant guess's weighted loss over as much weight as is tested."""
        y = self._target.y
        weights = self._loss_weights
        if self._target.classes is None:
            loss = np.cov(y, aweights=weights, ddof=0)
        else:
            loss = 1 - ((np.bincount(y, weights) / weights.sum()) ** 2).sum()
        return float((loss or 1) * weights[self._folds.tested].sum())

    @cached_property
    def _shifts(self) -> np.ndarray:
        """What moves each output's margin from the classes' true shares to those that the loss gives them."""
        assert self._target.classes is not None
        true, weighted = (
            np.bincount(self._target.y, weights, len(self._target.classes))
            for weights in (self._weights, self._loss_weights)
        )
        shifts = np.log(np.divide(weighted, true, out=np.ones_like(true), where=true > 0))
        return np.diff(shifts) if len(shifts) == 2 else shifts

    def _row_losses(self, masks: np.ndarray) -> np.ndarray:
        predictions = self._folds.predictions(masks)
        y = self._target.y[self._folds.tested]
        if self._target.classes is None:
            errors = (predictions[:, 0] - y) ** 2
        else:
            errors = squared_errors(class_shares(predictions + self._shifts[:, None]), y)
        return errors * (self._loss_weights[self._folds.tested] / self._constant_loss)
