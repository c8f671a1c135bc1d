"""Ridge, logistic and multinomial regression as a family."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Splits, as_pairs
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import TableEncoder, encoded
from fs_automl.models.family import ESTIMATOR, Family, Fitted, ModelOptions
from fs_automl.models.fitting import fit_copy, seeded
from fs_automl.models.guide import Guide
from fs_automl.models.inputs import AUTO, notes_as_given, notes_prepared, settled_scale
from fs_automl.models.linear.estimators import is_linear, is_plain
from fs_automl.models.linear.folds import Folds, LogisticFolds, RidgeFolds, rough_folds
from fs_automl.models.linear.guide import LinearGuide
from fs_automl.models.linear.validation import LinearValidation
from fs_automl.models.validation import RefitValidation, Validation
from fs_automl.ranges import Range, Ranges

_STANDARD = "standard"
_CLIPPED = "clipped"
_TOLERANCE = 5e-9
_MOST_DENSE_CELLS = 2e7
_MOST_DENSE_COLUMNS = 300
"""A larger sparse table is left to scikit-learn's sparse solvers."""
_ROUGH_SOLVER_TOLERANCE = 1e-3
_GUIDE_FOLDS = 10


@dataclass(frozen=True)
class LinearFamily(Family):
    """By name, the model gets standardised numbers. A user's own estimator gets them as they are."""

    name = "linear"
    has_path = True

    is_rough: bool = False
    """Whether it only steers, so that its scores may be approximate."""

    @classmethod
    def of(cls, estimator: Any, options: ModelOptions) -> Self | None:
        if estimator == cls.name:
            return cls._named(options.regression, options.scale and _STANDARD)
        return cls(estimator, options.scale) if is_plain(estimator) else None

    @classmethod
    def standing_in_for(cls, estimator: Any, options: ModelOptions) -> Self | None:
        return cls._named(options.regression, _STANDARD).steering if is_linear(estimator) else None

    @classmethod
    def _named(cls, regression: bool, scale: str | None) -> Self:
        estimator = Ridge() if regression else LogisticRegression(tol=1e-6, max_iter=1000)
        return cls(estimator, scale, named=True)

    @property
    def steering(self) -> Self:
        """A penalty on a user's own units says nothing about standardised columns, so it is not kept."""
        if self.is_rough:
            return self
        keeps_penalty = self.scale == _STANDARD and is_plain(self.estimator)
        family = self if keeps_penalty else self._named(isinstance(self.estimator, Ridge), _STANDARD)
        return replace(family, scale=_CLIPPED, is_rough=True)

    def for_data(self, data: Dataset, constraints: Callable[[], Any] | None = None) -> Self:
        family = super().for_data(data, constraints)
        return replace(family, scale=settled_scale(data)) if self.scale == AUTO else family

    def notes(self, data: Dataset) -> list[str]:
        if self.named:
            return []
        if self.scale is None and settled_scale(data) is None:
            return notes_as_given(self.estimator, data.table)
        return notes_prepared(self.estimator, self.scale)

    def cost(self, n_rows: float, n_columns: int) -> float:
        width = min(n_columns / 2 + 1, 500)
        if isinstance(self.estimator, Ridge):
            # Its Gram matrices are made once, and spread over the masks of a search.
            return 2e-6 + 5e-11 * width**3 + 1e-12 * n_rows * width**2
        return 2e-4 + n_rows * (5e-8 + 4e-9 * width + 5e-11 * width**2)

    def refits(self, score: Score) -> bool:
        return score.metric is None or not is_plain(self.estimator)

    def space(self, n_rows: int) -> Ranges:
        if not self.named:
            return {}
        if isinstance(self.estimator, Ridge):
            return {f"{ESTIMATOR}alpha": Range(0.01, 1000.0, log=True)}
        return {f"{ESTIMATOR}C": Range(0.001, 100.0, log=True)}

    def validation(
        self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None
    ) -> Validation:
        encoder, X = encoded(data, self.scale, keep_sparse=True)
        stays_sparse = sparse.issparse(X) and (
            X.shape[1] > _MOST_DENSE_COLUMNS or np.prod(X.shape) > _MOST_DENSE_CELLS
        )
        if self.refits(score) or stays_sparse or not self._converges(X, data):
            estimator = seeded(self.estimator, seed)
            if self.is_rough:
                estimator.set_params(tol=_ROUGH_SOLVER_TOLERANCE)
            pairs = as_pairs(splits, len(data))
            return RefitValidation(estimator, X, encoder.owners_, data.target, score, pairs, n_jobs)
        X = X.toarray() if sparse.issparse(X) else X
        folds: Folds
        if self.is_rough:
            folds = rough_folds(X, data.target, splits, self._penalty)
        elif data.classes is None:
            folds = RidgeFolds(X, data.y, data.weights, splits, self._penalty)
        else:
            folds = LogisticFolds(
                X, data.y, data.weights, splits, len(data.classes), self._penalty, _TOLERANCE
            )
        return LinearValidation(folds, encoder, data.target, score, splits, n_jobs)

    def guide(self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None) -> Guide:
        if data.classes is not None and not isinstance(splits, list):
            splits = data.splitter.held_out(_GUIDE_FOLDS, seed)  # Only a ridge leaves one out for free.
        penalty = self.steering._penalty
        table = encoded(data, _CLIPPED, keep_sparse=True)
        return LinearGuide(table, data.target, score, splits, penalty, n_jobs)

    def fit(self, data: Dataset, score: Score, seed: int) -> Fitted:
        encoder = TableEncoder(self.scale, keep_sparse=True).fit(data.table)
        X = encoder.transform(data.table)
        return Fitted(encoder, fit_copy(seeded(self.estimator, seed), X, data.target))

    @property
    def _penalty(self) -> float:
        return self.estimator.alpha if isinstance(self.estimator, Ridge) else 1 / self.estimator.C

    def _converges(self, X: Any, data: Dataset) -> bool:
        """Whether the estimator reaches the optimum, as the kernels do. On raw values it may stop early."""
        if self.named or data.classes is None:
            return True
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = fit_copy(self.estimator, X, data.target)
        return bool(np.max(getattr(model, "n_iter_", 0)) < self.estimator.max_iter)
