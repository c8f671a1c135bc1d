"""Applies a selection to a table, and keeps the table's labels and dtypes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import validate_data

from fs_automl.data.containers import is_number_dtype, is_sparse_dtype


class FrameSelectorMixin(SelectorMixin):
    """scikit-learn's mixin makes one array of every frame, and knows only names that are text."""

    def transform(self, X: Any) -> Any:
        """Reduce X to the selected columns.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (n_samples, n_features)
            A table with the columns that `fit` saw, in the same order.

        Returns
        -------
        X_selected : DataFrame, array or sparse matrix of shape (n_samples, n_selected)
            As in scikit-learn, a frame of plain numbers gives an array unless `set_output` asks for a frame.
            Any other pandas or Polars frame gives a frame of its own kind, with its dtypes.
        """
        if not hasattr(X, "columns"):
            return super().transform(X)
        support = self.get_support()
        labels = getattr(self, "feature_labels_in_", None)
        if labels is not None and list(X.columns) != labels:
            raise ValueError("X must have the columns that were seen in fit, in the same order.")
        if _holds_plain_numbers(X):
            return super().transform(_checkable(X))
        validate_data(self, _checkable(X), skip_check_array=True, reset=False)
        positions = np.flatnonzero(support).tolist()
        return X.iloc[:, positions] if isinstance(X, pd.DataFrame) else X[:, positions]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the selected columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of all columns. None stands for the labels that `fit` saw, or x0, x1, ...

        Returns
        -------
        names : ndarray of objects
            The names of the selected ones.
        """
        labels = getattr(self, "feature_labels_in_", None)
        if labels is None or input_features is not None:
            return super().get_feature_names_out(input_features)
        return np.fromiter(labels, object)[self.get_support()]

    def _record_columns(self, X: Any) -> None:
        """Note the columns of the X that is fitted. Labels 0, 1, 2, ... count as none, as in scikit-learn."""
        validate_data(self, _checkable(X), skip_check_array=True)
        if _checkable(X) is not X and X.columns.tolist() != list(range(X.shape[1])):
            self.feature_labels_in_ = X.columns.tolist()
        elif hasattr(self, "feature_labels_in_"):
            del self.feature_labels_in_


def _checkable(X: Any) -> Any:
    """X without labels that are not all text, since scikit-learn refuses a mixture."""
    if isinstance(X, pd.DataFrame) and not all(isinstance(label, str) for label in X.columns.tolist()):
        return X.set_axis(range(X.shape[1]), axis=1)
    return X


def _holds_plain_numbers(frame: Any) -> bool:
    """Whether scikit-learn's users expect an array or a sparse matrix of this frame."""
    dtypes = set(getattr(frame, "dtypes", ()))
    if isinstance(frame, pd.DataFrame):
        return all(map(is_number_dtype, dtypes)) or all(map(is_sparse_dtype, dtypes))
    if not all(hasattr(dtype, "is_float") for dtype in dtypes):
        return True  # Only Polars' frames are known beside pandas'.
    return len(dtypes) <= 1 and all(dtype.is_float() or dtype.is_integer() for dtype in dtypes)
