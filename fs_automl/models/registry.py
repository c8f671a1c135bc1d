"""From the `estimator` option to a family."""

from typing import Any

from fs_automl.checks import check_choice, check_integer
from fs_automl.models.estimator.family import EstimatorFamily
from fs_automl.models.estimator.named import named_estimator
from fs_automl.models.family import Family, ModelOptions
from fs_automl.models.knn.family import KnnFamily

COMPILED: tuple[type[Family], ...] = (KnnFamily,)
"""Each is asked in turn. The last one stands in for any estimator."""
NAMES = ("knn", "svm", "linear", "forest", "boosting")


def family_of(estimator: Any, options: ModelOptions) -> Family:
    """`estimator` is None for the KNN, a name, a scikit-learn estimator or a `Family`."""
    check_choice("scale", options.scale, ("minmax", None))
    check_integer("n_neighbors", options.n_neighbors, 1)
    check_choice("weights", options.weights, ("uniform", "distance"))
    if isinstance(estimator, Family):
        return estimator
    named = estimator is None or isinstance(estimator, str)
    if named:
        estimator = "knn" if estimator is None else estimator.lower()
        check_choice("estimator", estimator, NAMES)
    for kind in COMPILED:
        if family := kind.of(estimator, options):
            return family
    estimator, ranges = named_estimator(estimator, options) if named else (estimator, {})
    stand_in = next(filter(None, (kind.standing_in_for(estimator, options) for kind in COMPILED)))
    return EstimatorFamily(estimator, options.scale, named, stand_in=stand_in, ranges=ranges)
