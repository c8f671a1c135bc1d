"""How probabilities become a predicted class, so that the prediction suits the score.

A model's probabilities stay true to the base rate. The prediction is the class with the greatest

    probability / share ** exponent,

where `share` is the class's share of the training rows. An exponent of 0 takes the likeliest class, which is
best for accuracy. An exponent of 1 is best for balanced accuracy: with two classes, it is a threshold at the
base rate. For a score such as F1, the best exponent lies between, and is chosen by cross-validation.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from fs_automl.metrics.batched import Metric, Truth

Rules = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
"""From class codes, row weights and the number of classes to rows of `class_weights` to choose among."""

UNEQUAL_CLASSES = 2
"""The threshold moves only if the commonest class has more than this many times the rows of the rarest."""
_EXPONENTS = {
    **dict.fromkeys(("accuracy", "f1_micro", "precision_micro", "recall_micro", "recall_weighted"), 0.0),
    **dict.fromkeys(("neg_brier_score", "neg_log_loss", "d2_brier_score", "d2_log_loss_score"), 0.0),
    **dict.fromkeys(("balanced_accuracy", "recall_macro", "roc_auc", "roc_auc_ovr", "roc_auc_ovo"), 1.0),
    "average_precision": 0.75,
}
_CANDIDATES = (0.5, 0.75, 0.25, 1.0, 0.0)
"""The first of equally good ones is taken, so the middle comes first."""
_TIE_BREAK = 1e-9


def exponents_for(scoring: Any, y: np.ndarray, weights: np.ndarray | None) -> tuple[float, ...]:
    """The exponent that suits a score on these class codes, or those to choose among."""
    totals = np.bincount(y, weights)
    if totals.max() <= UNEQUAL_CLASSES * totals[totals > 0].min():
        return (0.0,)
    return (_EXPONENTS[scoring],) if isinstance(scoring, str) and scoring in _EXPONENTS else _CANDIDATES


def class_weights(y: np.ndarray, weights: np.ndarray | None, n_classes: int, exponent: float) -> np.ndarray:
    """What each class's probability is multiplied by.

    A tie goes to the commoner class, and then to the one that occurs first, so spelling plays no part.
    """
    totals = np.bincount(y, weights, n_classes)
    first_row = np.full(n_classes, len(y))
    np.minimum.at(first_row, y, np.arange(len(y)))
    preference = np.lexsort((-first_row, totals)).argsort()
    shares = np.where(totals > 0, totals / totals.sum(), 1)
    return shares**-exponent * (1 + _TIE_BREAK * preference)


def predict(estimator: Any, X: Any, weights: np.ndarray | None) -> np.ndarray:
    """Predict by `class_weights`, one for each of the estimator's classes. With None, it decides itself."""
    if weights is None:
        return estimator.predict(X)
    return estimator.classes_[(estimator.predict_proba(X) * weights).argmax(axis=1)]


class Thresholded:
    """A fitted classifier whose `predict` goes by class weights, for a scorer to call."""

    def __init__(self, estimator: Any, weights: np.ndarray) -> None:
        self._estimator = estimator
        self._weights = weights

    def predict(self, X: Any) -> np.ndarray:
        return predict(self._estimator, X, self._weights)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._estimator, name)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._estimator)


def thresholded(metric: Metric, rules: Rules) -> Metric:
    """A metric of predicted classes as one of probabilities, with the best of the rules for each mask."""
    return Metric("shares", partial(_best_score, metric, rules), metric.binary)


def _best_score(metric: Metric, rules: Rules, truth: Truth, shares: np.ndarray) -> np.ndarray:
    scores = []
    for weights in rules(truth.y, truth.weights, truth.n_classes):
        if truth.n_classes == 2:  # This is several times quicker than argmax over so short an axis.
            labels = (shares[..., 1] * weights[1] > shares[..., 0] * weights[0]).astype(np.intp)
        else:
            labels = (shares * weights).argmax(axis=-1)
        scores.append(metric.score(truth, labels))
    return np.max(scores, axis=0).round(13)  # Equal counts tie, however they are summed.
