"""Which of users' estimators are made of trees. No library is imported to tell."""

from typing import Any

from sklearn.pipeline import Pipeline

_TREE_MODULES = ("lightgbm", "xgboost", "catboost", "sklearn.tree")
_TREE_NAMES = ("RandomForest", "ExtraTrees", "GradientBoosting", "BoostedTrees")
_WRAPPERS_OF_TREES_BY_DEFAULT = ("AdaBoost", "Bagging", "RUSBoost", "EasyEnsemble")


def is_made_of_trees(estimator: Any) -> bool:
    """Also at the end of a pipeline, or inside a search, a calibration or another wrapper."""
    if isinstance(estimator, Pipeline):
        return is_made_of_trees(estimator.steps[-1][1])
    kinds = type(estimator).__mro__
    if any(kind.__module__.startswith(_TREE_MODULES) for kind in kinds):
        return getattr(estimator, "booster", None) != "gblinear"
    if any(name in kind.__name__ for kind in kinds for name in _TREE_NAMES):
        return True
    for attribute in ("estimator", "regressor"):
        if (inner := getattr(estimator, attribute, None)) is not None:
            return is_made_of_trees(inner)
    return any(name in kind.__name__ for kind in kinds for name in _WRAPPERS_OF_TREES_BY_DEFAULT)
