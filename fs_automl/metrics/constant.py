"""The classifier that ignores X, which any model must beat."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from fs_automl.data.target import Target


class ConstantClassifier(ClassifierMixin, BaseEstimator):
    """Like a fitted `DummyClassifier`, but with a `decision_function`, which some scorers need.

    Parameters
    ----------
    target : Target
        The training rows, whose classes' shares are its probabilities.
    guess : int, default=None
        The position of the class that it predicts. None is the commonest.
    """

    def __init__(self, target: Target, guess: int | None = None) -> None:
        assert target.classes is not None
        totals = np.bincount(target.y, target.weights, len(target.classes))
        self.target = target
        self.guess = int(totals.argmax()) if guess is None else guess
        self.classes_ = target.classes
        self.shares_ = totals / totals.sum()

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[np.full(len(X), self.guess)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.tile(self.shares_, (len(X), 1))

    def decision_function(self, X: Any) -> np.ndarray:
        logs = np.log(self.predict_proba(X).clip(np.finfo(float).eps))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs
