"""What makes a selector a scikit-learn transformer."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fs_automl.autologging import without_autologging
from fs_automl.data.dataset import Dataset
from fs_automl.selection.task import wants_regression
from fs_automl.selection.transforming import FrameSelectorMixin


class SelectorBase(FrameSelectorMixin, BaseEstimator):
    """A subclass gives `check` and `fit_dataset`, which calls `_select`."""

    __metadata_request__fit: ClassVar[dict[str, bool | None]] = {
        "groups": True,
        "sample_weight": None,
        "order_by": None,
    }

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Select among the columns of X.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (n_samples, n_features)
            The table. It may hold text, dates and missing values.
        y : array-like of shape (n_samples,)
            The labels, or the numbers to predict.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay on one side of every split.
        **params : dict
            May hold `sample_weight`. As in `GridSearchCV`, it is passed on to the score and to an estimator
            that takes it, so a weight of 2 is not the same as a repeated row. May also hold `order_by`, a
            column's name or a time for each row: every split then tests on later rows than it trains on.
            Any other goes to the `fit` of `estimator`, limited to the rows and columns at hand.

        Returns
        -------
        self : object
            The fitted selector.
        """
        with without_autologging():
            self.fit_dataset(self.dataset(X, y, groups, **params))
        self._record_columns(X)
        return self

    def dataset(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        order_by: Any = None,
        **fit_params: Any,
    ) -> Dataset:
        """The arguments of `fit` as one object, checked against every option."""
        regression = wants_regression(self.estimator, self.task, self.scoring)
        data = Dataset.of(
            X,
            y,
            groups,
            sample_weight,
            regression=regression,
            cv=self.cv,
            order_by=order_by,
            pos_label=self.pos_label,
        ).with_fit_params(fit_params, X)
        self.check(data)
        return data

    def check(self, data: Dataset) -> None:
        """Refuse, before any search, an option that is wrong or does not suit the data."""
        raise NotImplementedError

    def fit_dataset(self, data: Dataset) -> Self:
        raise NotImplementedError

    def _select(self, data: Dataset, support: np.ndarray) -> None:
        self.support_ = support
        self.n_features_in_ = len(support)
        self.selected_features_ = [data.table.labels[index] for index in np.flatnonzero(support)]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An option that a stored selector predates takes its default."""
        super().__setstate__(type(self)().get_params(deep=False) | state)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
