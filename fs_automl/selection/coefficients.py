"""A linear model's coefficients, by name and in the columns' own units."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from fs_automl.models.encoder import TableEncoder

_SCALERS = (MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler)


def linear_terms(encoder: Any, estimator: Any, labels: Sequence[Hashable]) -> tuple[Any, Any]:
    """The coefficients and the intercept. A model that has none raises AttributeError, as `hasattr` needs."""
    coefficients, intercepts = _of_inputs(estimator)
    names = list(labels)
    if isinstance(encoder, TableEncoder):
        names, coefficients, intercepts = _decoded(encoder, labels, coefficients, intercepts)
    index = pd.Index(names, tupleize_cols=False)
    if len(coefficients) == 1:
        return pd.Series(coefficients[0], index), float(intercepts[0])
    return pd.DataFrame(coefficients, estimator.classes_, index), pd.Series(intercepts, estimator.classes_)


def _of_inputs(estimator: Any) -> tuple[np.ndarray, np.ndarray]:
    """A row of coefficients and an intercept for each output, through searches and scalers."""
    if hasattr(estimator, "best_estimator_"):
        return _of_inputs(estimator.best_estimator_)
    if isinstance(estimator, Pipeline):
        coefficients, intercepts = _of_inputs(estimator[-1])
        for _, step in reversed(estimator.steps[:-1]):
            if not isinstance(step, _SCALERS):
                raise AttributeError(f"The pipeline's step {step!r} hides the columns' own units.")
            scales = 1 if step.scale_ is None else step.scale_
            zeros = pd.DataFrame(
                np.zeros((1, step.n_features_in_)), columns=getattr(step, "feature_names_in_", None)
            )
            intercepts = intercepts + coefficients @ np.asarray(step.transform(zeros))[0]
            coefficients = coefficients * scales if isinstance(step, MinMaxScaler) else coefficients / scales
        return coefficients, intercepts
    coefficients = estimator.coef_
    coefficients = np.atleast_2d(coefficients.toarray() if sparse.issparse(coefficients) else coefficients)
    if hasattr(estimator, "support_vectors_") and len(coefficients) > 1:
        raise AttributeError("The coefficients of this model are for pairs of classes.")
    if hasattr(estimator, "x_loadings_"):  # The intercept of PLS is for centred columns.
        zeros = pd.DataFrame(
            np.zeros_like(coefficients), columns=getattr(estimator, "feature_names_in_", None)
        )
        return coefficients, np.ravel(estimator.predict(zeros))
    return coefficients, np.broadcast_to(estimator.intercept_, len(coefficients))


def _decoded(
    encoder: TableEncoder, labels: Sequence[Hashable], coefficients: np.ndarray, intercepts: np.ndarray
) -> tuple[list[Hashable], np.ndarray, np.ndarray]:
    """From the terms of the encoder's matrix to those of the table."""
    if encoder.scale and encoder.knots_:
        raise AttributeError(
            'A heavy tail was replaced by ranks, which have no units. Give scale="standard".'
        )
    names: list[Hashable] = []
    own = np.array(coefficients, float)
    marks = dict(zip(encoder.gaps_.tolist(), encoder.gap_marks_, strict=True))
    for column, start in enumerate(np.searchsorted(encoder.owners_, np.arange(len(labels)))):
        name = encoder.names_[column]
        if (levels := encoder.levels_[column]) is not None:
            # One column stands for the second of two levels.
            width = np.searchsorted(encoder.owners_, column + 1) - start
            names += [f"{name}={level}" for level in levels[-width:]] or [name]
            continue
        names.append(labels[column])
        if encoder.scale:
            own[:, start] /= encoder.spans_[column]
            intercepts = intercepts - own[:, start] * encoder.lows_[column]
        if column in marks:
            names.append(f"{name} is missing")
            own[:, start + 1] = own[:, start + 1] * marks[column] + own[:, start] * encoder.medians_[column]
    return names, own, intercepts
