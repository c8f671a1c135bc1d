"""The scikit-learn estimators that can be asked for by name, beside the compiled families."""

from dataclasses import dataclass
from typing import Any

from fs_automl.models.estimator.family import EstimatorFamily
from fs_automl.models.family import ESTIMATOR, ModelOptions
from fs_automl.ranges import Range, Ranges

_BALANCED_SCORES = ("balanced_accuracy", "recall_macro", "recall", "f1", "f1_macro", "matthews_corrcoef")

# The estimators are imported where they are made, since every worker process would pay for it otherwise.


@dataclass(frozen=True, kw_only=True)
class SvmFamily(EstimatorFamily):
    name = "svm"

    @staticmethod
    def default_estimator(options: ModelOptions) -> Any:
        from sklearn import compose, preprocessing, svm

        if options.regression:
            return compose.TransformedTargetRegressor(svm.SVR(), transformer=preprocessing.StandardScaler())
        # It has no probabilities to put a threshold on, so it weighs the classes instead.
        return svm.SVC(class_weight="balanced" if options.score.scoring in _BALANCED_SCORES else None)

    def space(self, n_rows: int) -> Ranges:
        name = "regressor__C" if hasattr(self.estimator, "regressor") else "C"
        return {ESTIMATOR + name: Range(0.1, 100.0, log=True)}


@dataclass(frozen=True, kw_only=True)
class ForestFamily(EstimatorFamily):
    name = "forest"

    @staticmethod
    def default_estimator(options: ModelOptions) -> Any:
        from sklearn import ensemble

        if options.regression:
            return ensemble.RandomForestRegressor(max_features=1 / 3)
        return ensemble.RandomForestClassifier()

    def space(self, n_rows: int) -> Ranges:
        return {f"{ESTIMATOR}min_samples_leaf": Range(1, 10, log=True)}


NAMED: dict[str, type[SvmFamily] | type[ForestFamily]] = {"svm": SvmFamily, "forest": ForestFamily}
