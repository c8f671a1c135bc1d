"""The model that is scored on unseen rows and delivered: a family's fit, made to suit the score."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fs_automl.data.containers import as_container
from fs_automl.data.dataset import Dataset
from fs_automl.data.outliers import without_sentinels
from fs_automl.data.table import Table
from fs_automl.data.target import Target
from fs_automl.metrics.decision import class_weights
from fs_automl.metrics.score import Score
from fs_automl.models.family import Family, Fitted

_FOLDS = 3
_MOST_TEST_ROWS = 10_000


class NoColumns(BaseEstimator):
    """The encoder of a constant guess, which needs to know only how many rows there are."""

    def transform(self, X: Any) -> np.ndarray:
        n_rows = len(X) if isinstance(X, Table) else as_container(X)[0].shape[0]
        return np.zeros((n_rows, 1))


def fit_constant(target: Target, score: Score) -> Fitted:
    """The model of no columns."""
    return Fitted(NoColumns(), score.constant_model(target))


def fit_model(family: Family, data: Dataset, score: Score, seed: int) -> tuple[Fitted, np.ndarray | None]:
    """Fit a model to all columns of `data`. With none, it is a constant guess.

    Returns
    -------
    fitted : Fitted
        The encoder and the estimator. A user's own estimator is just as if it were fitted by hand.
    class_weights : ndarray or None
        For `fs_automl.metrics.decision.predict`. They are None where the estimator decides itself.
    """
    if not data.n_columns:
        return fit_constant(data.target, score), None
    if score.is_for_named_model and data.classes is None:
        data = replace(data, target=replace(data.target, y=without_sentinels(data.y)))
    fitted = family.fit(data, score, seed)
    if not score.exponents or data.classes is None or not hasattr(fitted.estimator, "predict_proba"):
        return fitted, None
    exponent = score.exponents[0] if len(score.exponents) == 1 else _best_exponent(family, data, score, seed)
    weights = class_weights(data.y, data.weights, len(data.classes), exponent)
    return fitted, weights[data.target.positions(fitted.estimator.classes_)]


def held_out_scores(
    family: Family, train: Dataset, test: Dataset, scores: list[Score], seed: int
) -> list[float]:
    """Each score, on `test`, of the model that is made for the first one."""
    (encoder, estimator), weights = fit_model(family, train, scores[0], seed)
    X = encoder.transform(test.table)
    return [score.of_model(estimator, X, test.target, weights) for score in scores]


def _best_exponent(family: Family, data: Dataset, score: Score, seed: int) -> float:
    scores = []
    for train, test in data.splitter.held_out(_FOLDS, seed):
        known = data.take(train)
        unseen = data.take(np.sort(np.random.default_rng(seed).permutation(test)[:_MOST_TEST_ROWS]))
        fitted = family.fit(known, score, seed)
        X = fitted.encoder.transform(unseen.table)
        scores.append(score.of_thresholds(fitted.estimator, X, unseen.target, data.target))
    return score.exponents[int(np.nansum(scores, axis=0).argmax())]
