"""The model whose score a subset gets: by name, or any scikit-learn estimator."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fs_automl.checks import check_choice, check_integer
from fs_automl.metrics.target import Target

NAMES = ("knn", "svm", "linear", "forest", "boosting")
_BALANCED_SCORES = ("balanced_accuracy", "recall_macro")


def wants_regression(estimator: Any, task: str | None) -> bool | None:
    """Whether the task or the estimator calls for regression. None leaves it to scoring and labels."""
    check_choice("task", task, (None, "classification", "regression"))
    if estimator is None or isinstance(estimator, str):
        return None if task is None else task == "regression"
    if not hasattr(estimator, "fit") or isinstance(estimator, type):
        raise ValueError(f"estimator must be one of {', '.join(NAMES)} or an estimator, not {estimator!r}.")
    own = "regression" if is_regressor(estimator) else "classification" if is_classifier(estimator) else task
    if task not in (None, own):
        raise ValueError(f"task is {task!r}, but the estimator is for {own}.")
    return wants_regression(None, own)


def make_learner(estimator: Any, target: Target, n_neighbors: int, weights: str, seed: int) -> Any:
    """An unfitted estimator of our own, with every open `random_state` seeded."""
    check_integer("n_neighbors", n_neighbors, 1)
    check_choice("weights", weights, ("uniform", "distance"))
    name = "knn" if estimator is None else estimator.lower() if isinstance(estimator, str) else None
    if name == "knn":
        kind = KNeighborsRegressor if target.classes is None else KNeighborsClassifier
        return kind(n_neighbors, weights=weights)
    learner = clone(estimator) if name is None else _named(name, target)
    unseeded = [
        key for key, value in learner.get_params().items() if key.endswith("random_state") and value is None
    ]
    return learner.set_params(**dict.fromkeys(unseeded, seed))


def is_plain_knn(learner: Any) -> bool:
    """Whether the kernels compute what this estimator does."""
    return (
        type(learner) in (KNeighborsClassifier, KNeighborsRegressor)
        and (learner.metric in ("euclidean", "l2") or (learner.metric == "minkowski" and learner.p == 2))
        and learner.weights in ("uniform", "distance")
        and not learner.metric_params
    )


def weight_keyword(learner: Any) -> str | None:
    """How `fit` takes sample weights. An estimator that takes none, such as KNN, is only scored with them."""
    if isinstance(learner, Pipeline):
        name, last = learner.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    passes_on = hasattr(learner, "regressor") and has_fit_parameter(learner.regressor, "sample_weight")
    return "sample_weight" if passes_on or has_fit_parameter(learner, "sample_weight") else None


def fit_learner(learner: Any, X: np.ndarray, target: Target) -> Any:
    if target.classes is not None and not np.ptp(target.y):  # a tiny class may miss a training part
        learner = DummyClassifier()
    keyword = None if target.weights is None else weight_keyword(learner)
    fresh = copy.deepcopy(learner)  # it is unfitted already, and `clone` would cost a tenth of a small fit
    return fresh.fit(X, target.labels, **({keyword: target.weights} if keyword else {}))


def _named(name: str, target: Target) -> Any:
    # Imported here, since the default KNN needs none of them and every worker process would pay.
    from sklearn import compose, ensemble, linear_model, preprocessing, svm

    check_choice("estimator", name, NAMES)
    if target.classes is None:
        return {
            "svm": compose.TransformedTargetRegressor(svm.SVR(), transformer=preprocessing.StandardScaler()),
            "linear": linear_model.Ridge(0.1),
            "forest": ensemble.RandomForestRegressor(max_features=1 / 3),
            "boosting": ensemble.HistGradientBoostingRegressor(),
        }[name]
    return {
        "svm": svm.SVC(),
        "linear": linear_model.LogisticRegression(C=10, max_iter=1000),
        "forest": ensemble.RandomForestClassifier(),
        "boosting": ensemble.HistGradientBoostingClassifier(),
    }[name].set_params(class_weight="balanced" if target.scoring in _BALANCED_SCORES else None)
