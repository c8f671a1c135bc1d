"""The KNN as a family."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Splits
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import TableEncoder, encoded
from fs_automl.models.family import Family, Fitted, ModelOptions
from fs_automl.models.fitting import fit_copy
from fs_automl.models.guide import Guide
from fs_automl.models.knn.guide import KnnGuide
from fs_automl.models.knn.rounds import rounds_of
from fs_automl.models.knn.scores import KnnValidation
from fs_automl.models.validation import Validation
from fs_automl.ranges import Range, Ranges

_USUAL_NEIGHBOURS = 5
_MOST_NEIGHBOURS = 25
_SECONDS_FOR_A_PAIR = 5e-12
"""For each pair of rows and each column. Keeping the nearest costs as much as 20 columns."""


@dataclass(frozen=True)
class KnnFamily(Family):
    name = "knn"
    method = 1

    @classmethod
    def of(cls, estimator: Any, options: ModelOptions) -> Self | None:
        if estimator == cls.name:
            return cls.standing_in_for(estimator, options)
        return cls(estimator, options.scale) if _is_euclidean_knn(estimator) else None

    @classmethod
    def standing_in_for(cls, estimator: Any, options: ModelOptions) -> Self:
        kind = KNeighborsRegressor if options.regression else KNeighborsClassifier
        # To find a rare class, the neighbours must be enough to hold one of its rows more often than not.
        usual = int(np.clip(1.25 * options.score.imbalance, _USUAL_NEIGHBOURS, 2 * _MOST_NEIGHBOURS))
        return cls(kind(options.n_neighbors or usual, weights=options.weights), options.scale, named=True)

    def cost(self, n_rows: float, n_columns: int) -> float:
        return _SECONDS_FOR_A_PAIR * n_rows**2 * (min(n_columns, 200) + 20)

    def refits(self, score: Score) -> bool:
        return score.metric is None

    def space(self, n_rows: int) -> Ranges:
        most = min(_MOST_NEIGHBOURS, max(n_rows // 8, _USUAL_NEIGHBOURS))
        most = max(most, min(2 * self.estimator.n_neighbors, n_rows // 8))
        return {"n_neighbors": Range(1, most, log=True)} if self.named else {}

    def parameters(self) -> dict[str, Any]:
        parameters = super().parameters()
        if self.named:  # these two are options of the selector
            for name in ("n_neighbors", "weights"):
                parameters[name] = parameters.pop(f"estimator__{name}")
        return parameters

    def limited_to(self, n_rows: int) -> Self:
        return self.with_parameters({"n_neighbors": n_rows}) if self.estimator.n_neighbors > n_rows else self

    def validation(
        self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None
    ) -> Validation:
        if score.metric:
            table = encoded(data, self.scale)
            k = self.estimator.n_neighbors
            return KnnValidation(
                table, data.target, score.metric, splits, k, self.estimator.weights, seed, n_jobs
            )
        # Distance ties go by the same seeded order of the rows as in the kernels.
        rng = np.random.default_rng(seed)
        pairs = [pair for round_ in rounds_of(splits, len(data)) for pair in round_.shuffled(rng).pairs()]
        return super().validation(data, score, pairs, seed, n_jobs)

    def guide(self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None) -> Guide:
        splits = LeaveOneOut() if data.splitter.rows_are_independent else splits
        table = encoded(data, self.scale)
        return KnnGuide(table, data.target, score, splits, self.estimator.n_neighbors, seed, n_jobs)

    def fit(self, data: Dataset, score: Score, seed: int) -> Fitted:
        encoder = TableEncoder(scale=self.scale).fit(data.table)
        # The order of its rows breaks its ties, and files are often sorted.
        order = np.random.default_rng(seed).permutation(len(data))
        X = encoder.transform(data.table)[order]
        return Fitted(encoder, fit_copy(self.limited_to(len(data)).estimator, X, data.target.take(order)))


def _is_euclidean_knn(estimator: Any) -> bool:
    """Whether the kernels compute what this estimator does."""
    return (
        type(estimator) in (KNeighborsClassifier, KNeighborsRegressor)
        and (
            estimator.metric in ("euclidean", "l2") or (estimator.metric == "minkowski" and estimator.p == 2)
        )
        and estimator.weights in ("uniform", "distance")
        and not estimator.metric_params
    )
