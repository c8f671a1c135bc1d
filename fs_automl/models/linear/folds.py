"""What linear models predict for the test rows of each split, for any mask of a matrix's columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
from joblib import effective_n_jobs
from scipy.linalg import solve_triangular

from fs_automl.data.splits import Pairs, Splits
from fs_automl.data.target import Target
from fs_automl.models.linear import logistic
from fs_automl.models.linear.lanes import FOLDS
from fs_automl.models.linear.products import inner_products
from fs_automl.models.linear.ridge import Grams
from fs_automl.parallel.threads import thread_map

_GRAM_CELLS = 2**22
"""The most numbers in all splits' training matrices. Past it, each mask makes its own."""
_CHUNK_CELLS = 2**19
"""So many predictions are held at once."""
_SHARED_HESSIAN_COLUMNS = 300
_ROUGH_TOLERANCE = 1e-6
_FEW_CLASSES = 8
_MULTINOMIAL_WORK = 100_000
"""Past this many rows times classes, discriminant analysis steers in the place of a multinomial model."""
_WORTH_A_THREAD = 2000
"""With fewer predictions for a mask, most of the time goes to Python."""


class Folds(ABC):
    """A model, fitted on each split's training rows.

    Attributes
    ----------
    tested, split_of : ndarray
        The test rows of all splits, split after split, and the split that each belongs to.
    """

    outputs = 1

    def __init__(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, splits: Splits) -> None:
        self._X = X
        self._y = y
        self._weights = np.ones(len(y)) if weights is None else weights
        self._pairs: Pairs | None = splits if isinstance(splits, list) else None
        if self._pairs is None:
            self.tested = self.split_of = np.arange(len(y))
        else:
            self.tested = np.concatenate([test for _, test in self._pairs])
            self.split_of = np.repeat(np.arange(len(self._pairs)), [len(test) for _, test in self._pairs])
        self._bounds = np.searchsorted(self.split_of, np.arange(self.split_of[-1] + 2))

    def predictions(self, masks: np.ndarray) -> np.ndarray:
        """Values or margins, of shape (masks, outputs, tested rows)."""
        return np.array([self._predict(mask) for mask in masks])

    def in_chunks(
        self, function: Callable[[np.ndarray], np.ndarray], masks: np.ndarray, n_jobs: int | None
    ) -> np.ndarray:
        """Apply a function of masks to a few at a time, with threads if they pay."""
        size = self._masks_at_once()
        chunks = [masks[start : start + size] for start in range(0, len(masks), size)]
        pays = len(chunks) > 1 and self.outputs * len(self.tested) >= _WORTH_A_THREAD
        return np.concatenate(thread_map(function, chunks, effective_n_jobs(n_jobs) if pays else 1))

    def _masks_at_once(self) -> int:
        return 1

    @abstractmethod
    def _predict(self, mask: np.ndarray) -> np.ndarray:
        """Of shape (outputs, tested rows)."""

    @cached_property
    def _all_features(self) -> np.ndarray:
        """A row for each column. Centring moves only the intercept, and keeps large values exact."""
        features = np.ones((self._X.shape[1] + 1, len(self._X)))
        np.subtract(self._X.T, self._X.mean(axis=0)[:, None], out=features[1:])
        return features

    def _features(self, mask: np.ndarray) -> np.ndarray:
        """A row of ones and the mask's features, or no more than there are rows that predict alike."""
        features = self._all_features[np.append(True, mask)]
        if len(features) <= len(self._X) + 1:
            return features
        # A ridge penalty is the same after a rotation, so any root of the rows' inner products will do.
        products = features[1:].T @ features[1:]
        products.flat[:: len(products) + 1] += 1e-14 * products.trace() or 1e-14
        return np.vstack([features[:1], np.linalg.cholesky(products).T])

    def _training_weights(self, start: int, stop: int) -> np.ndarray:
        """Each row's weight in the fits of these splits."""
        if self._pairs is None:
            return self._weights * (np.arange(len(self._y)) != np.arange(start, stop)[:, None])
        counts = [np.bincount(train, minlength=len(self._y)) for train, _ in self._pairs[start:stop]]
        return self._weights * np.array(counts)


class RidgeFolds(Folds):
    """scikit-learn's `Ridge(alpha)`."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, splits: Splits, alpha: float
    ) -> None:
        super().__init__(X, y, weights, splits)
        self._alpha = alpha
        n_splits = len(self._pairs or ())
        cells = -(-n_splits // FOLDS) * FOLDS * X.shape[1] ** 2
        # A lone split leaves most lanes idle, so LAPACK is quicker once the matrix is large.
        most_cells = _GRAM_CELLS if n_splits > 1 else _GRAM_CELLS // 16
        self._has_grams = 0 < cells <= most_cells and X.shape[1] <= 2 * len(X)

    @cached_property
    def _grams(self) -> Grams:
        assert self._pairs is not None
        return Grams(self._X, self._y, self._weights, self._pairs, self._alpha)

    def _masks_at_once(self) -> int:
        return 1 + _CHUNK_CELLS // len(self.tested) if self._has_grams else 1

    def squared_errors(self, masks: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """The weighted sum over each split's test rows: (masks, splits)."""
        if self._has_grams:
            return self._grams.squared_errors(masks)

        def summed(chunk: np.ndarray) -> np.ndarray:
            squares = (self.predictions(chunk)[:, 0] - self._y[self.tested]) ** 2
            return np.add.reduceat(squares * self._weights[self.tested], self._bounds[:-1], axis=1)

        return self.in_chunks(summed, masks, n_jobs)

    def predictions(self, masks: np.ndarray) -> np.ndarray:
        if not self._has_grams:
            return super().predictions(masks)
        values = np.empty((len(masks), 1, len(self.tested)))
        for coef, means, (start, stop) in zip(
            self._grams.coefficients(masks), self._grams.means, pairwise(self._bounds), strict=True
        ):
            rows = self._X[self.tested[start:stop]] - means[:-1]
            # One product for each mask rounds alike, whichever masks share its batch.
            values[:, :, start:stop] = coef[:, None] @ rows.T + means[-1]
        return values

    def _predict(self, mask: np.ndarray) -> np.ndarray:
        features = self._features(mask)
        mean = self._y.mean()
        y = self._y - mean
        if self._pairs is None:
            return mean + self._left_out(features, y)[None]
        values = []
        for train, test in self._pairs:
            known = features[:, train]
            coef = np.linalg.solve(
                self._hessian(known, self._weights[train]), known @ (self._weights * y)[train]
            )
            values.append(coef @ features[:, test])
        return mean + np.concatenate(values)[None]

    def _left_out(self, features: np.ndarray, y: np.ndarray) -> np.ndarray:
        """A row's residual without it is its residual with it, over one minus its leverage."""
        root = np.linalg.cholesky(self._hessian(features, self._weights))
        whitened = solve_triangular(root, features, lower=True, check_finite=False)
        leverages = self._weights * np.einsum("ij,ij->j", whitened, whitened)
        return y - (y - whitened @ (self._weights * y) @ whitened) / (1 - leverages)

    def _hessian(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
        scaled = features * np.sqrt(weights)
        hessian = scaled @ scaled.T
        hessian.flat[:: len(hessian) + 1] += logistic.penalties(self._alpha, len(hessian))
        hessian.flat[:: len(hessian) + 1] *= 1 + 1e-14  # Copies of a very large column stay invertible.
        return hessian


class LogisticFolds(Folds):
    """scikit-learn's `LogisticRegression(C=1 / penalty)`. A fit may leave `tolerance` of the mean loss."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None,
        splits: Splits,
        n_classes: int,
        penalty: float,
        tolerance: float,
    ) -> None:
        super().__init__(X, y, weights, splits)
        self._targets = logistic.indicators(y, n_classes)
        self._penalty = penalty
        self._tolerance = tolerance * self._weights.sum()
        self.outputs = len(self._targets)
        n_splits = len(self._bounds) - 1
        at_once = int(np.clip(_CHUNK_CELLS // (self.outputs * len(y)), 1, 10))
        self._batches = list(pairwise([*range(0, n_splits, at_once), n_splits]))
        self._first_weights = self._training_weights(*self._batches[0])
        self._mean_weights = self._first_weights.mean(axis=0, keepdims=True)
        self._constant_guess = logistic.constant_guess(self._targets, self._weights, 1)

    def _predict(self, mask: np.ndarray) -> np.ndarray:
        features = self._features(mask)
        penalty = logistic.penalties(self._penalty, len(features))
        start = np.zeros((self.outputs, len(features)))
        start[:, :1] = self._constant_guess
        if len(self._bounds) > 2:  # One rough fit brings every split's fit near its end.
            inverses = self._first_inverses(mask, penalty)
            rough = self._weights.mean()
            (start,), _ = logistic.fit(
                features, self._targets, self._mean_weights, penalty, start, rough, inverses
            )
        margins = np.empty((self.outputs, len(self.tested)))
        for first, last in self._batches:
            weights = self._training_weights(first, last) if first else self._first_weights
            coefs, _ = logistic.fit(
                features, self._targets, weights, penalty, start, self._tolerance * len(weights)
            )
            for coef, (begin, end) in zip(coefs, pairwise(self._bounds[first : last + 1]), strict=True):
                margins[:, begin:end] = _margins(coef, features, self.tested[begin:end])
        return margins

    def _first_inverses(self, mask: np.ndarray, penalty: np.ndarray) -> np.ndarray | None:
        """At the constant guess all rows curve alike, so every mask's Hessian is part of one matrix."""
        if len(mask) > min(_SHARED_HESSIAN_COLUMNS, len(self._y)):
            return None
        chosen = np.append(True, mask).nonzero()[0]
        return logistic.penalised_inverses(self._first_hessian[None, chosen[:, None], chosen], penalty)

    @cached_property
    def _first_hessian(self) -> np.ndarray:
        shares = logistic.probabilities(self._constant_guess)
        curvatures = self._mean_weights[0] * np.mean(shares * (1 - shares))
        return inner_products(self._all_features, self._all_features, curvatures, True)


def _margins(coef: np.ndarray, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Equal rows must get equal margins, for ROC AUC's ties. BLAS rounds the last few rows otherwise."""
    return np.einsum("oj,ji->oi", coef, features.take(rows, axis=1))


class DiscriminantFolds(Folds):
    """Linear discriminant analysis: margins like a multinomial model's, for a fiftieth of the work."""

    _SHRINKAGE = 0.02

    def __init__(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, pairs: Pairs, n_classes: int
    ) -> None:
        super().__init__(X, y, weights, pairs)
        self.outputs = n_classes

    def _predict(self, mask: np.ndarray) -> np.ndarray:
        assert self._pairs is not None
        features = self._features(mask)[1:]
        margins = []
        for train, test in self._pairs:
            known = features[:, train]
            y = self._y[train]
            weights = self._weights[train] / self._weights[train].mean()
            sizes = np.bincount(y, weights, self.outputs) + 1e-3
            means = np.array([np.bincount(y, row, self.outputs) for row in known * weights]) / sizes
            within = (known * weights) @ known.T - (means * sizes) @ means.T
            slopes = np.linalg.solve(within / len(y) + self._SHRINKAGE * np.eye(len(known)), means)
            intercepts = np.log(sizes) - (slopes * means).sum(axis=0) / 2
            margins.append(slopes.T @ features[:, test] + intercepts[:, None])
        return np.hstack(margins)


def rough_folds(X: np.ndarray, target: Target, splits: Splits, penalty: float) -> Folds:
    """A model that is good enough to steer a search by."""
    if target.classes is None:
        return RidgeFolds(X, target.y, target.weights, splits, penalty)
    n_classes = len(target.classes)
    if n_classes > _FEW_CLASSES and n_classes * len(X) > _MULTINOMIAL_WORK and isinstance(splits, list):
        return DiscriminantFolds(X, target.y, target.weights, splits, n_classes)
    return LogisticFolds(X, target.y, target.weights, splits, n_classes, penalty, _ROUGH_TOLERANCE)


def class_shares(margins: np.ndarray) -> np.ndarray:
    """From margins (masks, outputs, rows) to each class's probability (masks, rows, classes)."""
    shares = logistic.probabilities(margins.transpose(1, 0, 2))
    return np.moveaxis(np.concatenate([1 - shares, shares]) if len(shares) == 1 else shares, 0, -1)
