"""A target as numbers with Gaussian noise of unit variance, so that one linear model serves every kind."""

from typing import Protocol

import numpy as np
from scipy.special import expit, log_ndtr, ndtri_exp

_MOST_CLASSES = 10
_OUTLIER_SHARE = 0.02
_OUTLIER_VARIANCE = 25.0


class Response(Protocol):
    values: np.ndarray
    """A row for each sample, and a column for each output."""

    def rescale(self, unexplained: float, rng: np.random.Generator) -> float:
        """Draw the scale of `values`, given the sum of squares that a model leaves. Returns the factor."""

    def redraw(self, fitted: np.ndarray, rng: np.random.Generator) -> None:
        """Draw `values` afresh around a model's fit."""


def response_of(y: np.ndarray, regression: bool) -> Response:
    """Two classes of like size are taken as numbers, which is nearly as exact and lets a walk move faster."""
    if regression:
        return Numbers(y)
    counts = np.unique(y, return_counts=True)[1]
    return Numbers(y * 1.0) if len(counts) == 2 and counts.min() >= len(y) / 4 else Classes(y)


class Classes:
    """Albert and Chib's probit model: a class is the sign of a hidden number.

    With more classes, each in turn is told from the rarer ones. The rarest past ten count as one.
    """

    def __init__(self, y: np.ndarray) -> None:
        counts = np.bincount(y)
        place = np.argsort(np.argsort(-counts, kind="stable"))[y]
        outputs = np.arange(np.clip(np.count_nonzero(counts), 2, _MOST_CLASSES) - 1)
        # A row of an earlier class has a sign of zero, and says nothing about this output.
        self._signs = (place[:, None] == outputs) * 1.0 - (place[:, None] > outputs)
        self.values = self._signs.copy()

    def rescale(self, unexplained: float, rng: np.random.Generator) -> float:
        factor = float(np.sqrt(rng.chisquare(self.values.size) / unexplained))
        self.values *= factor
        return factor

    def redraw(self, fitted: np.ndarray, rng: np.random.Generator) -> None:
        signs = self._signs
        log_quantiles = -rng.standard_exponential(signs.shape) + np.abs(signs) * log_ndtr(signs * fitted)
        self.values = fitted - np.where(signs == 0, 1, signs) * ndtri_exp(log_quantiles)


class Numbers:
    """A few rows may have far more noise, or else a rare column could be found by one outlier."""

    def __init__(self, y: np.ndarray) -> None:
        self._y = ((y - y.mean()) / (y.std() or 1))[:, None]
        self.values = self._y.copy()

    def rescale(self, unexplained: float, rng: np.random.Generator) -> float:
        excess = self._y - self.values
        squares = unexplained + (excess**2).sum() / (_OUTLIER_VARIANCE - 1)
        factor = float(np.sqrt(rng.chisquare(len(excess) + np.count_nonzero(excess)) / max(squares, 1e-12)))
        self._y *= factor
        self.values *= factor
        return factor

    def redraw(self, fitted: np.ndarray, rng: np.random.Generator) -> None:
        errors = self._y - fitted
        kept = 1 - 1 / _OUTLIER_VARIANCE
        prior = np.log(_OUTLIER_SHARE / (1 - _OUTLIER_SHARE) / np.sqrt(_OUTLIER_VARIANCE))
        outlying = rng.random(errors.shape) < expit(prior + kept * errors**2 / 2)
        excess = kept * errors + np.sqrt(kept) * rng.standard_normal(errors.shape)
        self.values = self._y - outlying * excess
