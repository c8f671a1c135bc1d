"""A linear model's cross-validated scores, by the kernels."""

import numpy as np

from fs_automl.data.splits import Pairs, Splits, as_pairs
from fs_automl.data.target import Target
from fs_automl.metrics.batched import Truth
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import TableEncoder
from fs_automl.models.linear.folds import Folds, RidgeFolds, class_shares
from fs_automl.models.validation import Validation

_OF_SQUARED_ERRORS = {
    "r2": lambda errors, weights, spreads: 1 - errors / spreads,
    "neg_mean_squared_error": lambda errors, weights, spreads: -errors / weights,
    "neg_root_mean_squared_error": lambda errors, weights, spreads: -np.sqrt(errors / weights),
}
"""The scores that need only each split's sum of squared errors, and so no predictions."""


class LinearValidation(Validation):
    def __init__(
        self,
        folds: Folds,
        encoder: TableEncoder,
        target: Target,
        score: Score,
        splits: Splits,
        n_jobs: int | None,
    ) -> None:
        assert score.metric
        self._folds = folds
        self._encoder = encoder
        self._metric = score.metric
        self._name = score.name
        self._splits = splits
        self._n_rows = len(target.y)
        self._n_jobs = n_jobs
        self._truth = Truth.of(target, folds.tested, folds.split_of)
        self._split_weights = self._truth.per_split(self._truth.weights)
        self._targets_vary = bool(self._truth.spread.all())

    def scores(self, masks: np.ndarray) -> np.ndarray:
        masks = self._encoder.widened(masks)
        if isinstance(self._folds, RidgeFolds) and self._name in _OF_SQUARED_ERRORS and self._targets_vary:
            errors = self._folds.squared_errors(masks, self._n_jobs)
            return _OF_SQUARED_ERRORS[self._name](errors, self._split_weights, self._truth.spread).mean(
                axis=1
            )
        return self._folds.in_chunks(self._score, masks, self._n_jobs)

    def pairs(self) -> Pairs:
        return as_pairs(self._splits, self._n_rows)

    def _score(self, masks: np.ndarray) -> np.ndarray:
        scores = self._metric.score(self._truth, self._outputs(self._folds.predictions(masks)))
        # Equal counts tie, however they are summed.
        return scores.round(13) if self._metric.output == "label" else scores

    def _outputs(self, margins: np.ndarray) -> np.ndarray:
        """The predictions in the form that the metric takes."""
        output = self._metric.output
        if output in ("value", "margin"):
            return margins[:, 0]
        if output == "label":
            return (margins[:, 0] > 0).astype(np.intp) if margins.shape[1] == 1 else margins.argmax(axis=1)
        shares = class_shares(margins)
        return squared_errors(shares, self._truth.y) if output == "brier" else shares


def squared_errors(shares: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's Brier score, from probabilities of shape (masks, rows, classes)."""
    return 1 - 2 * shares[:, np.arange(len(y)), y] + np.einsum("mrc,mrc->mr", shares, shares)
