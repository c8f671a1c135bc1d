"""Which of scikit-learn's estimators the kernels compute, and which they only resemble."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline

_LINEAR_MODULES = ("sklearn.linear_model", "sklearn.cross_decomposition")
_LINEAR_NAMES = {"LinearSVC", "LinearSVR", "LinearDiscriminantAnalysis"}
_BENDING_NAMES = {
    "PolynomialFeatures",
    "SplineTransformer",
    "KBinsDiscretizer",
    "KernelPCA",
    "RandomTreesEmbedding",
}
_WRAPPER_NAMES = {
    "CalibratedClassifierCV",
    "FixedThresholdClassifier",
    "GridSearchCV",
    "HalvingGridSearchCV",
    "HalvingRandomSearchCV",
    "OneVsOneClassifier",
    "OneVsRestClassifier",
    "RandomizedSearchCV",
    "TunedThresholdClassifierCV",
}


def is_plain(estimator: Any) -> bool:
    """Whether it is a model with a free intercept and a ridge penalty alone, solved to its optimum."""
    if type(estimator) is Ridge:
        return (
            _is_positive(estimator.alpha)
            and estimator.fit_intercept
            and not estimator.positive
            and estimator.solver in ("auto", "cholesky", "svd")
        )
    return (
        type(estimator) is LogisticRegression
        and _is_positive(estimator.C)
        and estimator.fit_intercept
        and not estimator.l1_ratio
        and getattr(estimator, "penalty", "l2") in ("l2", "deprecated")
        and estimator.class_weight is None
        and estimator.solver in ("lbfgs", "newton-cg", "newton-cholesky")
        and estimator.tol <= 1e-4
    )


def is_linear(estimator: Any) -> bool:
    """Whether its prediction rests on a weighted sum of the columns, also inside a pipeline or a search."""
    if isinstance(estimator, Pipeline):
        parts = estimator.get_params().values()
        return is_linear(estimator.steps[-1][1]) and not any(map(_bends, parts))
    name = type(estimator).__name__
    if name == "TransformedTargetRegressor":
        return estimator.regressor is None or is_linear(estimator.regressor)
    if name in _WRAPPER_NAMES:
        return is_linear(estimator.estimator)
    return (
        name in _LINEAR_NAMES
        or getattr(estimator, "kernel", None) == "linear"
        or any(kind.__module__.startswith(_LINEAR_MODULES) for kind in type(estimator).__mro__)
    )


def _bends(step: Any) -> bool:
    """Whether a step lets a linear model fit curves or interactions."""
    return type(step).__name__ in _BENDING_NAMES or type(step).__module__ == "sklearn.kernel_approximation"


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf
