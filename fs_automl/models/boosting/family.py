"""Gradient-boosted trees as a family."""

from dataclasses import dataclass
from typing import Any, Self

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Splits, as_pairs
from fs_automl.data.table import check_size
from fs_automl.metrics.score import Score
from fs_automl.models.boosting.booster import seconds_to_fit
from fs_automl.models.boosting.encoder import LevelEncoder, text_columns
from fs_automl.models.boosting.estimators import BoostedTrees, BoostingClassifier, BoostingRegressor
from fs_automl.models.boosting.guide import BoostingGuide
from fs_automl.models.boosting.libraries import is_made_of_trees
from fs_automl.models.boosting.validation import BoostingValidation
from fs_automl.models.family import ESTIMATOR, Family, Fitted, ModelOptions
from fs_automl.models.fitting import fit_copy, seeded
from fs_automl.models.guide import Guide
from fs_automl.models.validation import Validation
from fs_automl.ranges import Range, Ranges


@dataclass(frozen=True)
class BoostingFamily(Family):
    """The delivered booster gives the scores, and a small one steers the search, also for users' trees."""

    name = "boosting"
    has_path = True

    @classmethod
    def of(cls, estimator: Any, options: ModelOptions) -> Self | None:
        if isinstance(estimator, BoostedTrees):
            return cls(estimator, None)
        return cls._named(options) if estimator == cls.name else None

    @classmethod
    def standing_in_for(cls, estimator: Any, options: ModelOptions) -> Self | None:
        return cls._named(options) if is_made_of_trees(estimator) else None

    @classmethod
    def _named(cls, options: ModelOptions) -> Self:
        return cls(BoostingRegressor() if options.regression else BoostingClassifier(), None, named=True)

    def check(self, data: Dataset, score: Score) -> None:
        self.estimator.settings()
        check_size(*data.table.shape)  # A sparse table is made dense.

    def cost(self, n_rows: float, n_columns: int) -> float:
        return 5 * seconds_to_fit(self.estimator.settings(), n_rows, n_columns / 2, 0)

    def space(self, n_rows: int) -> Ranges:
        if not self.named:
            return {}
        return {
            f"{ESTIMATOR}learning_rate": Range(0.02, 0.2, log=True),
            f"{ESTIMATOR}min_samples_leaf": Range(3, 40, log=True),
            f"{ESTIMATOR}max_leaf_nodes": Range(4, 64 if n_rows > 2000 else 16, log=True),
        }

    def validation(
        self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None
    ) -> Validation:
        return BoostingValidation(
            self._estimator_for(data, seed), data, score, as_pairs(splits, len(data)), n_jobs
        )

    def guide(self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None) -> Guide:
        return BoostingGuide(data, score, splits, seed, n_jobs)

    def fit(self, data: Dataset, score: Score, seed: int) -> Fitted:
        model = fit_copy(self._estimator_for(data, seed), data.table.values, data.target)
        return Fitted(LevelEncoder().fit(data.table), model)

    def _estimator_for(self, data: Dataset, seed: int) -> BoostedTrees:
        if self.estimator.categorical_features is not None:
            raise ValueError(
                "Leave categorical_features unset, and give those columns as text or categories."
            )
        return seeded(self.estimator, seed).set_params(categorical_features=text_columns(data.table))
