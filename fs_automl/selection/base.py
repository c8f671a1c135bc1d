"""What makes a selector a scikit-learn transformer."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fs_automl.data.table import Table
from fs_automl.selection.dataset import Dataset


class SelectorBase(SelectorMixin, BaseEstimator):
    """A subclass gives `dataset` and `fit_dataset`, which calls `_select`."""

    __metadata_request__fit: ClassVar[dict[str, bool | None]] = {"groups": True, "sample_weight": None}

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Select among the columns of X. Rows of one group stay on one side of every split.

        `params` may hold `sample_weight`. As in `GridSearchCV`, it is passed on to the score and to an
        estimator that takes it, so a weight of 2 is not the same as a repeated row.
        """
        self.fit_dataset(self.dataset(X, y, groups, **params))
        if not isinstance(X, Table):
            validate_data(self, X, skip_check_array=True)
        return self

    def dataset(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Dataset:
        """Check the data and every option, before any search."""
        raise NotImplementedError

    def fit_dataset(self, data: Dataset) -> Self:
        raise NotImplementedError

    def _select(self, data: Dataset, support: np.ndarray) -> None:
        self.support_ = support
        self.n_features_in_ = len(support)
        self.selected_features_ = [data.table.names[index] for index in np.flatnonzero(support)]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
