"""One model's score and predictions on an outer fold's test rows."""

import time
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from fs_automl.data.dataset import Dataset
from fs_automl.evaluation.design import is_in_time_order, jackknife_rows
from fs_automl.metrics.decision import predict
from fs_automl.metrics.limits import within_limits
from fs_automl.metrics.score import Score
from fs_automl.selection.selector import FeatureSelector

_SHUFFLES = 5
_MOST_CLASSES_TO_RANK = 20
_NO_GAIN_FROM_GUESSING = ("accuracy", "balanced_accuracy", "roc_auc", "neg_")
"""On these scores, random predictions are expected to do no better than a constant one."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A model that was fitted to a fold's training rows, with the rows that test it.

    Attributes
    ----------
    estimator : estimator
        It predicts from `X`.
    X : array-like
        The test rows as the estimator takes them.
    class_weights : ndarray or None
        What decides the predicted class, if the estimator does not.
    """

    estimator: Any
    X: Any
    class_weights: np.ndarray | None
    score: Score
    test: Dataset

    @classmethod
    def of(cls, selector: FeatureSelector, support: np.ndarray, train: Dataset, test: Dataset) -> "HeldOut":
        """Fit the selector's model to some columns. With none, the model is the constant guess."""
        score = selector.score_for(train)
        if not support.any():
            return cls(score.constant_model(train.target), np.arange(len(test))[:, None], None, score, test)
        model = selector.model(train, support)
        estimator = model.estimator_
        X = model.encoder_.transform(test.table.select(support))
        if _reads_only_predictions(score):
            estimator = _Predictions(estimator, X)
            X = np.arange(len(test))[:, None]
        return cls(estimator, X, model.class_weights_, score, test)

    def value(self) -> float:
        """The score on all test rows."""
        value = self.score.of_model(self.estimator, self.X, self.test.target, self.class_weights)
        return within_limits(value, self.score.name)

    def replicates(self) -> np.ndarray:
        """The score with one block of rows left out at a time. A user's own function gets none."""
        if not _reads_only_predictions(self.score):
            return np.empty(0)
        target = self.test.target
        with warnings.catch_warnings(action="ignore"):
            return np.array(
                [
                    self.score.of_model(self.estimator, self.X[rows], target.take(rows), self.class_weights)
                    for rows in jackknife_rows(self.test, self.score)
                ]
            )

    def shuffled_value(self) -> float | None:
        """The mean score against shuffled labels, where that could beat a constant guess."""
        if self.test.classes is None or self.score.name.startswith(_NO_GAIN_FROM_GUESSING):
            return None
        rng = np.random.default_rng(0)
        targets = [self.test.target.take(rng.permutation(len(self.test))) for _ in range(_SHUFFLES)]
        with warnings.catch_warnings(action="ignore"):
            scores = [self.score.of_model(self.estimator, self.X, one, self.class_weights) for one in targets]
        return float(np.mean(scores))

    def decision_weights(self) -> tuple[float, ...]:
        """`class_weights` with a place for every class, also for one that the training rows lack."""
        if self.class_weights is None or self.test.classes is None:
            return ()
        weights = np.zeros(len(self.test.classes))
        weights[self.test.target.positions(self.estimator.classes_)] = self.class_weights
        return tuple(weights.tolist())

    def predictions(self) -> pd.DataFrame:
        """A row for each test row, by its position in the user's table."""
        test = self.test
        predicted = np.ravel(predict(self.estimator, self.X, self.class_weights))
        columns = {"y_true": test.target.labels, "y_pred": predicted}
        if test.weights is not None:
            columns["weight"] = test.weights
        if test.classes is not None:
            columns |= self._class_scores(test.classes)
        return pd.DataFrame(columns, pd.Index(test.user_rows, name="row"))

    def _class_scores(self, classes: np.ndarray) -> dict[str, np.ndarray]:
        if hasattr(self.estimator, "predict_proba"):
            shares = np.zeros((len(self.test), len(classes)))
            shares[:, self.test.target.positions(self.estimator.classes_)] = self.estimator.predict_proba(
                self.X
            )
            return {f"proba_{label}": values for label, values in zip(classes, shares.T, strict=True)}
        if not hasattr(self.estimator, "decision_function"):
            return {}
        margins = self.estimator.decision_function(self.X).reshape(len(self.test), -1)
        labels = self.estimator.classes_[-margins.shape[1] :]
        if len(labels) != margins.shape[1]:  # It has a margin for each pair of classes.
            return {}
        return {f"decision_{label}": values for label, values in zip(labels, margins.T, strict=True)}


@dataclass(frozen=True, eq=False)
class Tested:
    """All that one fold's test rows show about a selection. The first three attributes are a `Fold`'s.

    Attributes
    ----------
    decision_weights : tuple of float
        The model's threshold, as `Score` takes it.
    seconds : float
        How long the model took to fit and to score.
    """

    scores: dict[str, float]
    further_scores: dict[str, float]
    replicates: dict[str, np.ndarray]
    predictions: pd.DataFrame
    decision_weights: tuple[float, ...]
    seconds: float


def evaluate_selection(
    selector: FeatureSelector, support: np.ndarray, data: Dataset, train: Dataset, test: Dataset
) -> Tested:
    """Score a selection and a constant guess on a fold of `data`."""
    started = time.monotonic()
    tuned = HeldOut.of(selector, support, train, test)
    scores = {"tuned": tuned.value()}
    seconds = time.monotonic() - started

    models = {"constant": HeldOut.of(selector, np.zeros_like(support), train, test)}
    if _reads_only_predictions(tuned.score):
        models |= _adjusted_models(tuned, data, train) if data.classes is None else _ranking_model(tuned)
    further = {name: model.value() for name, model in models.items()}
    scores["constant"] = further.pop("constant")
    if (shuffled := tuned.shuffled_value()) is not None:
        further["shuffled"] = shuffled
    replicates = {name: model.replicates() for name, model in ({"tuned": tuned} | models).items()}
    return Tested(scores, further, replicates, tuned.predictions(), tuned.decision_weights(), seconds)


def _ranking_model(tuned: HeldOut) -> dict[str, HeldOut]:
    """A classifier scored by ROC AUC, which shows a signal that is too weak to move a predicted class."""
    classes = tuned.test.classes
    assert classes is not None
    has_margin = len(classes) == 2 and hasattr(tuned.estimator, "decision_function")
    can_rank = has_margin or hasattr(tuned.estimator, "predict_proba")
    if not can_rank or len(classes) > _MOST_CLASSES_TO_RANK or not np.ptp(tuned.test.y):
        return {}
    score = Score("roc_auc" if len(classes) == 2 else "roc_auc_ovr")
    return {"auc": replace(tuned, score=score, class_weights=None)}


def _adjusted_models(tuned: HeldOut, data: Dataset, train: Dataset) -> dict[str, HeldOut]:
    """A regressor and a constant guess, with any outliers clipped and any drift of the level set aside."""
    steady = data.for_search()
    drifts = is_in_time_order(data)
    if steady is data and not drifts:
        return {}
    limits = steady.y.min(), steady.y.max()
    known = replace(train.target, y=train.y.clip(*limits))
    test = replace(tuned.test, target=replace(tuned.test.target, y=tuned.test.y.clip(*limits)))
    models = {}
    for name, estimator in {
        "adjusted": tuned.estimator,
        "adjusted_constant": tuned.score.constant_model(known),
    }.items():
        values = np.ravel(estimator.predict(tuned.X)).clip(*limits)
        if drifts:
            values = (values - values.mean() + test.y.mean()).clip(*limits)
        models[name] = replace(tuned, estimator=_GivenValues(values), test=test)
    return models


class _GivenValues(RegressorMixin, BaseEstimator):
    """A regressor that looks its predictions up. Its X holds the rows' numbers."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.values[X[:, 0]]


def _reads_only_predictions(score: Score) -> bool:
    """A user's own function may also read X, or look inside the estimator."""
    return isinstance(score.scoring, str) or score.name.startswith("make_scorer(")


def _offers(method: str) -> Any:
    return available_if(lambda predictions: hasattr(predictions.estimator, method))


class _Predictions:
    """Stands in for a fitted estimator, so that it predicts each row once. Its X holds the rows' numbers."""

    def __init__(self, estimator: Any, X: Any) -> None:
        self.estimator = estimator
        self._X = X
        self._outputs: dict[str, np.ndarray] = {}

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator.classes_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._output("predict", X)

    @_offers("predict_proba")
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._output("predict_proba", X)

    @_offers("decision_function")
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self._output("decision_function", X)

    def _output(self, method: str, X: np.ndarray) -> np.ndarray:
        if method not in self._outputs:
            self._outputs[method] = np.asarray(getattr(self.estimator, method)(self._X))
        return self._outputs[method][X[:, 0]]

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)
