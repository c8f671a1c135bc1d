"""The classifier that ignores X, which any model must beat."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from fs_automl.data.target import Target


class ConstantClassifier(ClassifierMixin, BaseEstimator):
    """Like a fitted `DummyClassifier`, but with a `decision_function`, which some scorers need.

    Parameters
    ----------
    guess : int, default=None
        The position of the class that it predicts. None is the commonest.
    """

    classes_: np.ndarray
    shares_: np.ndarray
    guess_: int

    def __init__(self, guess: int | None = None) -> None:
        self.guess = guess

    @classmethod
    def of(cls, target: Target, guess: int | None = None) -> Self:
        """Fitted to these rows, whose classes' shares are its probabilities."""
        assert target.classes is not None
        totals = np.bincount(target.y, target.weights, len(target.classes))
        model = cls(guess)
        model.classes_ = target.classes
        model.shares_ = totals / totals.sum()
        model.guess_ = int(totals.argmax()) if guess is None else guess
        return model

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[np.full(len(X), self.guess_)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.tile(self.shares_, (len(X), 1))

    def decision_function(self, X: Any) -> np.ndarray:
        logs = np.log(self.predict_proba(X).clip(np.finfo(float).eps))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs
