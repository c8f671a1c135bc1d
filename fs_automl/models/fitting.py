"""Fitting a scikit-learn estimator to a target."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fs_automl.data.target import Target

_SEEDED_BY_DEFAULT = {"lightgbm", "xgboost"}
"""To these libraries, a `random_state` of None is a fixed seed."""
_PASSING_ON = ("SearchCV", "TransformedTargetRegressor", "RFE", "SelfTrainingClassifier")
"""The ends of the names of wrappers that hand their fit parameters to the estimator inside."""


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def libraries_of(estimator: Any) -> set[str]:
    """The packages that define its class and that class's parents."""
    return {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}


def parts_of(estimator: Any) -> Iterator[Any]:
    """The estimator, and every estimator within it."""
    yield estimator
    yield from filter(is_estimator, estimator.get_params().values())


def wrapped_by(estimator: Any) -> Any:
    """The last step of a pipeline, or the estimator inside a search or another wrapper. Else None."""
    if isinstance(estimator, Pipeline):
        return estimator.steps[-1][1]
    inner = (getattr(estimator, name, None) for name in ("estimator", "regressor"))
    return next(filter(is_estimator, inner), None)


def unfitted(estimator: Any) -> Any:
    try:
        return clone(estimator)
    except RuntimeError:  # CatBoost copies the lists among its parameters, which `clone` takes for a fault.
        return copy.deepcopy(estimator)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which all randomness that was left open follows the seed."""
    parameters = estimator.get_params()
    changes: dict[str, Any] = {}
    for name, value in parameters.items():
        if name.endswith("random_state") and value is None:
            owner = parameters.get(name.rpartition("__")[0], estimator)
            if not libraries_of(owner) & _SEEDED_BY_DEFAULT:
                changes[name] = seed
        elif _is_unseeded_splitter(value):
            changes[name] = copy.copy(value)
            changes[name].random_state = seed
    return unfitted(estimator).set_params(**changes)


def weight_keyword(estimator: Any) -> str | None:
    """How `fit` takes sample weights without metadata routing, or None if it does not."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if type(estimator).__name__.endswith(_PASSING_ON):
        inner = wrapped_by(estimator)
        return "sample_weight" if inner is None else weight_keyword(inner)
    voters = [voter for _, voter in getattr(estimator, "estimators", ()) if voter != "drop"]
    if voters and all(weight_keyword(voter) == "sample_weight" for voter in voters):
        return "sample_weight"
    return None


def takes_gaps(estimator: Any) -> bool:
    """Whether its tags say so. A pipeline's never do."""
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan


def takes_weights(estimator: Any) -> bool:
    return bool(weight_keyword(estimator) or _requested(estimator, ["sample_weight"]))


def fit_copy(
    estimator: Any,
    X: Any,
    target: Target,
    groups: np.ndarray | None = None,
    params: Mapping[str, Any] | None = None,
) -> Any:
    """Fit a copy of an unfitted estimator. It gets the weights and the groups if it takes them.

    Metadata routing is used if the estimator's parts have made requests, whatever the global setting is,
    since that does not reach every worker.
    """
    params = params or {}
    if target.classes is not None and not np.ptp(target.y):  # A tiny class may miss a training part.
        return DummyClassifier().fit(X, target.labels)
    metadata = {"sample_weight": target.weights, "groups": groups}
    metadata = {name: value for name, value in metadata.items() if value is not None}
    # `clone` would cost a tenth of a small fit.
    fresh = copy.deepcopy(estimator)
    if not metadata and not params:
        return fresh.fit(X, target.labels)

    requested = _requested(estimator, [*metadata, *params])
    if requested - {"groups"} and requested >= params.keys():
        routed = {name: value for name, value in metadata.items() if name in requested}
        # Only some of the parts may have made requests.
        with suppress(UnsetMetadataPassedError), config_context(enable_metadata_routing=True):
            return fresh.fit(X, target.labels, **routed | dict(params))
    keywords = {"sample_weight": weight_keyword(estimator), "groups": _groups_keyword(estimator)}
    by_keyword = {keyword: value for name, value in metadata.items() if (keyword := keywords[name])}
    with config_context(enable_metadata_routing=False):
        return fresh.fit(X, target.labels, **by_keyword | dict(params))


def _requested(estimator: Any, names: list[str]) -> set[str]:
    """Those of the names that metadata routing would hand to a part of a composite estimator."""
    try:
        routing = get_routing_for_object(estimator)
    except NotImplementedError:
        return set()
    return routing.consumes("fit", names) if isinstance(routing, MetadataRouter) else set()


def _groups_keyword(estimator: Any) -> str | None:
    """How `fit` takes the groups, if a splitter inside the estimator needs them."""
    if get_routing_for_object(getattr(estimator, "cv", None)).consumes("split", ["groups"]):
        return "groups"
    if not isinstance(estimator, Pipeline):
        return None
    name, last = estimator.steps[-1]
    return (inner := _groups_keyword(last)) and f"{name}__{inner}"


def _is_unseeded_splitter(value: Any) -> bool:
    is_splitter = hasattr(value, "get_n_splits")
    return is_splitter and getattr(value, "random_state", 0) is None and getattr(value, "shuffle", True)
