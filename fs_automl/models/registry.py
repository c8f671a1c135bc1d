"""From the `estimator` option to a family."""

from typing import Any

from fs_automl.checks import check_choice, check_integer
from fs_automl.models.boosting.family import BoostingFamily
from fs_automl.models.estimator.family import EstimatorFamily
from fs_automl.models.estimator.named import NAMED
from fs_automl.models.family import Family, ModelOptions
from fs_automl.models.knn.family import KnnFamily
from fs_automl.models.linear.family import LinearFamily
from fs_automl.models.scaling import SCALES

COMPILED: tuple[type[Family], ...] = (LinearFamily, BoostingFamily, KnnFamily)
"""Each is asked in turn. The last one stands in for any estimator."""
NAMES = ("auto", "knn", "svm", "linear", "forest", "boosting")
CANDIDATES = {"linear": 0.0, "boosting": 0.5, "knn": 1.5}
"""What "auto" chooses among, with the standard errors by which each must beat those before it.

A linear model is the easiest to deploy and to defend, and a KNN the hardest, since it holds its rows.
"""


def is_open(estimator: Any) -> bool:
    """Whether the user has left the choice of the family to us."""
    return isinstance(estimator, str) and estimator.lower() == "auto"


def family_of(estimator: Any, options: ModelOptions) -> Family:
    """`estimator` is None for the KNN, a name, a scikit-learn estimator or a `Family`."""
    check_choice("scale", options.scale, SCALES)
    check_integer("n_neighbors", options.n_neighbors, 1, optional=True)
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
    refitted = NAMED[estimator] if named else EstimatorFamily
    if named:
        estimator = NAMED[estimator].default_estimator(options)
    stand_in = next(filter(None, (kind.standing_in_for(estimator, options) for kind in COMPILED)))
    return refitted(estimator, options.scale, named, stand_in=stand_in)
