"""The model that is delivered: it predicts from the raw table, and needs only the selected columns."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fs_automl.autologging import without_autologging
from fs_automl.checks import seed_of
from fs_automl.data.columns import Columns
from fs_automl.data.containers import as_container, as_pandas, has_labels, part_of
from fs_automl.data.dataset import Dataset
from fs_automl.data.table import Table, as_table, names_of
from fs_automl.data.target import Target
from fs_automl.metrics.decision import predict
from fs_automl.metrics.score import Score
from fs_automl.models.delivery import fit_constant, fit_model
from fs_automl.models.estimator.fit_params import with_tables
from fs_automl.models.family import Family, ModelOptions
from fs_automl.models.fitting import unfitted
from fs_automl.models.inputs import EveryColumn
from fs_automl.models.registry import NAMES, family_of
from fs_automl.selection.coefficients import linear_terms
from fs_automl.selection.requests import answer, from_tensors

FORMAT = 2


def _offers(method: str) -> Any:
    return available_if(lambda model: hasattr(getattr(model, "estimator_", model.estimator), method))


class SelectedModel(BaseEstimator):
    """An estimator on the selected columns of a table, with whatever preparation it needs.

    `tune` and `FeatureSelector.model` give one that is fitted. To fit it again keeps the columns and the
    parameters, and searches nothing. A frame is read by name. An array has either the selected columns or
    all the original ones. With no column at all, the model is a constant guess.

    Parameters
    ----------
    estimator : estimator
        Unfitted. Any setting of it that refers to columns refers to `features`.
    features : list
        The labels of the selected columns.
    support : ndarray of bool, default=None
        Which of the original columns those are. It is needed to take an array of all of them.
    family : str, default=None
        The name by which the model was asked for, such as "linear". None is for a user's own estimator.
    task : {"classification", "regression"}, default=None
        None leaves it to `estimator`.
    scale : str or None, default="auto"
        As in `FeatureSelector`.
    scoring : str, default=None
        The score that a named classifier's threshold is to suit.
    pos_label : label, default=None
        The class that `scoring` is about.
    random_state : int, default=None
        The seed of the estimator.

    Attributes
    ----------
    selected_features_ : list
        The labels of the columns that it needs.
    support_ : ndarray of bool
        Which of the original columns those are.
    encoder_ : transformer
        Its `transform` makes the estimator's inputs of a table.
    estimator_ : estimator
        The fitted estimator.
    classes_ : ndarray
        A classifier's labels, in the order of the columns of `predict_proba`.
    class_weights_ : ndarray or None
        What `predict` multiplies the probabilities by. None if the estimator decides itself.
    coef_ : Series, or DataFrame with a row for each of three or more classes
        A linear model's coefficients by name, in the columns' own units. A level of a text column is named
        "town=Oslo". "age is missing" takes the place of age's own term in a row that lacks it.
    intercept_ : float, or Series
        What goes with `coef_`.
    n_features_in_ : int
        The number of selected columns.
    feature_names_in_ : ndarray
        Their names, if they came from a frame and all are strings.
    dtypes_ : dict
        The dtype of each column of a frame, as text, by the column's name.
    texts_with_gaps_ : list of str
        The text columns that had a missing value in `fit`.
    """

    def __init__(
        self,
        estimator: Any,
        features: Sequence[Hashable],
        *,
        support: np.ndarray | None = None,
        family: str | None = None,
        task: str | None = None,
        scale: str | None = "auto",
        scoring: str | None = None,
        pos_label: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.features = features
        self.support = support
        self.family = family
        self.task = task
        self.scale = scale
        self.scoring = scoring
        self.pos_label = pos_label
        self.random_state = random_state

    @classmethod
    def fitted_by(cls, family: Family, data: Dataset, support: np.ndarray, score: Score, seed: int) -> Self:
        """A family's model of the columns of `data` that are in `support`, fitted to its rows."""
        selected = data.select(support)
        alone = family.standalone(selected) if support.any() else family
        chosen = set(selected.table.names)
        is_binary = data.classes is not None and len(data.classes) == 2
        model = cls(
            unfitted(alone.estimator),
            selected.table.labels,
            support=np.array([name in chosen for name in names_of(data.user_columns)]),
            family=family.name if family.named and family.name in NAMES else None,
            task="regression" if data.classes is None else "classification",
            scale=alone.scale,
            # A scorer of the user's own may hold data, and no stored model should.
            scoring=score.scoring if isinstance(score.scoring, str) else None,
            pos_label=np.asarray(data.classes).tolist()[data.target.positive] if is_binary else None,
            random_state=seed,
        )
        if not support.any():
            return model._fit_constant(data.target, score)
        return model._fit_dataset(family, selected, score, seed)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit the same model, on the same columns, to these rows.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix
            A table with at least the selected columns.
        y : array-like of shape (n_samples,)
            The labels, or the numbers to predict.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.
        **params : dict
            May hold `groups`. Any other goes to the `fit` of `estimator`.

        Returns
        -------
        self : object
            The fitted model.
        """
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        self.support_ = self._given_support()
        regression = is_regressor(self)
        if not len(self.features):
            target = Target.of(y, len(y), regression, sample_weight, self.pos_label)
            return self._fit_constant(target, Score.of(self.scoring, target))

        table = self._table_to_fit(X)
        groups = params.pop("groups", None)
        params = with_tables(params, self._narrowed)
        # With a `cv`, no row is left out as a copy of others.
        data = Dataset.of(
            table, y, groups, sample_weight, regression=regression, cv=5, pos_label=self.pos_label
        )
        data = data.with_fit_params(params, table.X)
        score = Score.of(self.scoring, data.target)
        family = family_of(self.family or self.estimator, ModelOptions(regression, score, self.scale))
        family = replace(family, estimator=self.estimator).for_data(data, lambda: EveryColumn(data.n_columns))
        score = score.for_named_model(data.target) if family.named else score
        return self._fit_dataset(family, data, score, seed_of(self.random_state))

    def predict(self, X: Any) -> np.ndarray:
        """The label or the number for each row of X."""
        inputs = self._inputs(X)
        return np.ravel(predict(self.estimator_, inputs, self.class_weights_))

    @_offers("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_` for each row of X."""
        inputs = self._inputs(X)
        return self.estimator_.predict_proba(inputs)

    @_offers("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        """The estimator's margins for the rows of X."""
        inputs = self._inputs(X)
        return self.estimator_.decision_function(inputs)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict` on these rows, or its R² for regression."""
        metric = r2_score if is_regressor(self) else accuracy_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def __call__(self, X: Any, params: Mapping[str, Any] | None = None) -> Any:
        """Answer a request to the served model.

        Parameters
        ----------
        X : DataFrame, array, sparse matrix or dict of columns
            The rows, which may have come as CSV or JSON.
        params : mapping, default=None
            Its "predict_method" is "predict", "predict_proba" or "decision_function".

        Returns
        -------
        answer : ndarray or DataFrame
            That method's result. Probabilities are a frame with a column for each class.
        """
        X = from_tensors(X)
        # JSON without names gives a frame that is numbered from 0.
        is_numbered = (
            isinstance(X, pd.DataFrame) and isinstance(X.columns, pd.RangeIndex) and not X.columns.start
        )
        X = self._narrowed(X, by_position=is_numbered and X.shape[1] == len(self.support_))
        return answer(self, X, (params or {}).get("predict_method", "predict"))

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    @property
    def coef_(self) -> pd.Series | pd.DataFrame:
        return linear_terms(self.encoder_, self.estimator_, self.selected_features_)[0]

    @property
    def intercept_(self) -> float | pd.Series:
        return linear_terms(self.encoder_, self.estimator_, self.selected_features_)[1]

    def _given_support(self) -> np.ndarray:
        return np.ones(len(self.features), bool) if self.support is None else np.array(self.support, bool)

    def _fit_dataset(self, family: Family, data: Dataset, score: Score, seed: int) -> Self:
        with without_autologging():
            (self.encoder_, self.estimator_), self.class_weights_ = fit_model(family, data, score, seed)
        self._record_columns()
        table = data.table
        first = table.take([0]).X
        is_frame = isinstance(first, pd.DataFrame)
        if (is_frame or not self._is_of_array()) and all(isinstance(label, str) for label in self.features):
            self.feature_names_in_ = np.array(self.features, object)
        self.dtypes_ = dict(zip(table.names, map(str, first.dtypes), strict=True)) if is_frame else {}
        texts = [index for index, kind in enumerate(table.kinds) if kind == "text"]
        self.texts_with_gaps_ = [table.names[i] for i in texts if np.isnan(table.select([i]).values).any()]
        return self

    def _fit_constant(self, target: Target, score: Score) -> Self:
        self.encoder_, self.estimator_ = fit_constant(target, score)
        self.class_weights_ = None
        self._record_columns()
        return self

    def _record_columns(self) -> None:
        self.selected_features_ = list(self.features)
        self.support_ = self._given_support()
        self.n_features_in_ = len(self.features)
        self.dtypes_ = {}
        self.texts_with_gaps_ = []

    def _table_to_fit(self, X: Any) -> Table:
        X = self._narrowed(X)
        names = names_of(self.features)
        if has_labels(X):
            frame = as_pandas(X)
            return as_table(frame.iloc[:, Columns(names_of(frame.columns)).positions("features", names)])
        table = as_table(X)
        if table.shape[1] != len(names):
            raise ValueError(f"X has {table.shape[1]} features, but the model is expecting {len(names)}.")
        return replace(table, labels=list(self.features), names=names)

    def _inputs(self, X: Any) -> Any:
        check_is_fitted(self, "estimator_")
        return self.encoder_.transform(self._narrowed(X))

    def _narrowed(self, X: Any, by_position: bool = False) -> Any:
        """Without the other columns, if X is read by position. An encoder picks a frame's by name."""
        if isinstance(X, Table) or not len(self.features):
            return X
        if not has_labels(X):
            X = as_container(X)[0]
            return part_of(X, None, np.flatnonzero(self.support_)) if X.shape[1] == len(self.support_) else X
        if hasattr(self, "feature_names_in_"):
            return X
        X = as_pandas(X)
        names = [str(label) for label in X.columns]
        if self._is_of_array():
            # Names such as x3 and 3 say which of an array's columns they are. Others say nothing.
            says_nothing = not any(re.fullmatch(r"x?\d+", name) for name in names)
            by_position = says_nothing or names == [str(position) for position in range(len(names))]
        if not by_position or len(names) not in (len(self.support_), len(self.features)):
            return X
        X = X.iloc[:, self.support_] if len(names) == len(self.support_) else X
        return X.set_axis(pd.Index(self.features, tupleize_cols=False), axis=1)

    def _is_of_array(self) -> bool:
        return list(self.features) == [f"x{position}" for position in np.flatnonzero(self.support_)]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (found := state.pop("format")) > FORMAT:
            raise ValueError(f"The model has format {found}, and this fs_automl reads {FORMAT}: upgrade it.")
        super().__setstate__(state)
        if found == 1:
            self._upgrade()

    def _upgrade(self) -> None:
        """A model of format 1 had only its fitted parts. They tell how to fit it again."""
        estimator = unfitted(self.estimator_)
        task = "classification" if hasattr(self.estimator_, "classes_") else "regression"
        SelectedModel.__init__(
            self,
            estimator,
            self.selected_features_,
            support=self.support_,
            task=task,
            scale=self.encoder_.scale,
        )
        self._record_columns()
        self.class_weights_ = None
        self.texts_with_gaps_ = names_of(self.features)  # It is not known which had none.
        if not self._is_of_array():
            self.feature_names_in_ = np.array(self.features, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.task == "regression" or (self.task is None and is_regressor(self.estimator)):
            tags.estimator_type = "regressor"
            tags.regressor_tags = RegressorTags()
        else:
            tags.estimator_type = "classifier"
            tags.classifier_tags = ClassifierTags()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        return tags
