"""The scikit-learn estimators that can be asked for by name."""

from typing import Any

from fs_automl.models.family import ESTIMATOR, ModelOptions
from fs_automl.ranges import Range, Ranges

_BALANCED_SCORES = ("balanced_accuracy", "recall_macro", "recall", "f1", "f1_macro", "matthews_corrcoef")
_RANGES: dict[str, Ranges] = {
    "svm": {"C": Range(0.1, 100.0, log=True), "regressor__C": Range(0.1, 100.0, log=True)},
    "linear": {"C": Range(0.1, 1000.0, log=True), "alpha": Range(0.001, 10.0, log=True)},
    "forest": {"min_samples_leaf": Range(1, 10, log=True)},
    "boosting": {"learning_rate": Range(0.03, 0.3, log=True), "min_samples_leaf": Range(3, 40, log=True)},
}
"""Each has the parameters of its classifier and of its regressor."""


def named_estimator(name: str, options: ModelOptions) -> tuple[Any, Ranges]:
    """The estimator, and the ranges within which it is tuned."""
    # Imported here, since the compiled families need none of them and every worker process would pay.
    from sklearn import compose, ensemble, linear_model, preprocessing, svm

    if options.regression:
        estimator = {
            "svm": compose.TransformedTargetRegressor(svm.SVR(), transformer=preprocessing.StandardScaler()),
            "linear": linear_model.Ridge(0.1),
            "forest": ensemble.RandomForestRegressor(max_features=1 / 3),
            "boosting": ensemble.HistGradientBoostingRegressor(),
        }[name]
    else:
        estimator = {
            # It has no probabilities to put a threshold on, so it weighs the classes instead.
            "svm": svm.SVC(class_weight="balanced" if options.score.scoring in _BALANCED_SCORES else None),
            "linear": linear_model.LogisticRegression(C=10, max_iter=1000),
            "forest": ensemble.RandomForestClassifier(),
            "boosting": ensemble.HistGradientBoostingClassifier(),
        }[name]
    own = estimator.get_params()
    return estimator, {ESTIMATOR + key: values for key, values in _RANGES[name].items() if key in own}
