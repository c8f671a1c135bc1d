"""The model that is delivered: it predicts from the raw table, and needs only the selected columns."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from fs_automl.data.table import Table
from fs_automl.metrics.decision import predict
from fs_automl.models.encoder import TableEncoder
from fs_automl.models.family import Fitted

FORMAT = 1


def _offers(method: str) -> Any:
    return available_if(lambda model: hasattr(model.estimator_, method))


class SelectedModel(BaseEstimator):
    """Imputing, encoding, scaling and an estimator, fitted on the selected columns.

    A data frame is read by name. An array has either the selected columns or all the original ones.

    Attributes
    ----------
    selected_features_ : the names of the columns that it needs
    support_ : which of the original columns those are
    encoder_, estimator_ : the fitted steps
    class_weights_ : what `predict` multiplies the probabilities by, or None if the estimator decides itself
    """

    support_: np.ndarray
    selected_features_: list[str]
    encoder_: TableEncoder
    estimator_: Any
    class_weights_: np.ndarray | None = None

    @classmethod
    def of(cls, fitted: Fitted, table: Table, support: np.ndarray) -> Self:
        """`fitted` is a family's model of the columns of `table` that are in `support`."""
        model = cls()
        model.support_ = support.copy()
        model.selected_features_ = table.select(support).names
        model.encoder_, model.estimator_ = fitted
        return model

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def predict(self, X: Any) -> np.ndarray:
        return predict(self.estimator_, self._encode(X), self.class_weights_)

    @_offers("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(self._encode(X))

    @_offers("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(self._encode(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for regression."""
        if self.class_weights_ is not None:
            return accuracy_score(y, self.predict(X), sample_weight=sample_weight)
        return self.estimator_.score(self._encode(X), y, sample_weight=sample_weight)

    def _encode(self, X: Any) -> np.ndarray:
        if not hasattr(X, "columns"):
            X = X.tocsc() if hasattr(X, "tocsc") else X if hasattr(X, "shape") else np.array(X, object)
            if X.shape[1:] == self.support_.shape:
                X = X.select(self.support_) if isinstance(X, Table) else X[:, self.support_]
        return self.encoder_.transform(X)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (found := state.pop("format")) > FORMAT:
            raise ValueError(f"The model has format {found}, and this fs_automl reads {FORMAT}: upgrade it.")
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = get_tags(self.estimator_)
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags
