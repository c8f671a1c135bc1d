"""Any labels for a classifier that takes only 0, 1, 2 and so on, as XGBoost's does."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if


def _offers(method: str) -> Any:
    return available_if(lambda model: hasattr(model.estimator, method))


class RelabelledClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that was fitted on the positions of the labels, and predicts the labels.

    Parameters
    ----------
    estimator : classifier
        The fitted classifier.
    classes : ndarray
        The label at each position.
    """

    def __init__(self, estimator: Any, classes: np.ndarray) -> None:
        self.estimator = estimator
        self.classes = classes

    @property
    def classes_(self) -> np.ndarray:
        return self.classes

    def predict(self, X: Any) -> np.ndarray:
        return self.classes[np.ravel(self.estimator.predict(X)).astype(np.intp)]

    @_offers("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(X)

    @_offers("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator.decision_function(X)
