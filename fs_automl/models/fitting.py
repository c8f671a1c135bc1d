"""Fitting a scikit-learn estimator to a target."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fs_automl.data.target import Target


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` that was left open is the seed."""
    parameters = estimator.get_params()
    unseeded = [name for name, value in parameters.items() if name.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


def weight_keyword(estimator: Any) -> str | None:
    """How `fit` takes sample weights. An estimator that takes none is only scored with them."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    passes_on = hasattr(estimator, "regressor") and has_fit_parameter(estimator.regressor, "sample_weight")
    return "sample_weight" if passes_on or has_fit_parameter(estimator, "sample_weight") else None


def fit_copy(estimator: Any, X: Any, target: Target) -> Any:
    if target.classes is not None and not np.ptp(target.y):  # a tiny class may miss a training part
        estimator = DummyClassifier()
    keyword = None if target.weights is None else weight_keyword(estimator)
    fresh = copy.deepcopy(estimator)  # it is unfitted already, and `clone` would cost a tenth of a small fit
    return fresh.fit(X, target.labels, **({keyword: target.weights} if keyword else {}))
