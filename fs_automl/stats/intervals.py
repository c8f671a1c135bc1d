"""The uncertainty of a mean score over folds whose training rows overlap."""

from collections.abc import Sequence
from math import exp, inf, isfinite, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

Interval = tuple[float, float]

LEVEL = 0.05
_LARGEST_EXPONENT = 30


class StandardError(NamedTuple):
    """A standard error, with the degrees of freedom of its t distribution."""

    size: float
    freedom: float

    def margin(self, level: float = LEVEL) -> float:
        """Half the width of the two-sided interval at this level."""
        return float(-stdtrit(self.freedom, level / 2)) * self.size

    def p_value(self, mean: float) -> float:
        """The two-sided p value of a mean against zero."""
        return float(2 * stdtr(self.freedom, -abs(mean) / self.size)) if self.size else float(mean == 0)


def standard_error(
    scores: ArrayLike, test_train_ratio: float, replicates: Sequence[np.ndarray] = ()
) -> StandardError | None:
    """Estimate the standard error of the mean of the folds' scores, with Nadeau and Bengio's correction.

    Five scores say little about their own variance. The part of it that comes from sampling the test rows is
    therefore measured within the folds, by the jackknife, and only the excess is estimated between them.

    Parameters
    ----------
    scores : array-like of shape (n_folds,)
        A score, or a difference of two, on each fold.
    test_train_ratio : float
        The number of test rows for each training row.
    replicates : sequence of ndarray, default=()
        For each fold, the same figure with one block of its test rows left out at a time.

    Returns
    -------
    StandardError or None
        None for a single fold without replicates.
    """
    usable = [values for values in replicates if len(values) > 1 and np.isfinite(values).all()]
    within = float(np.mean([(len(values) - 1) * values.var() for values in usable])) if usable else 0.0
    return pooled_error(scores, test_train_ratio, within, sum(len(values) - 1 for values in usable))


def pooled_error(
    scores: ArrayLike, test_train_ratio: float, within: float, freedom_within: float
) -> StandardError | None:
    """As `standard_error`, given the variance within a fold and its degrees of freedom, which may be 0."""
    scores = np.asarray(scores, float)
    n_folds = len(scores)
    if n_folds < 2 and not freedom_within:
        return None
    between = float(scores.var(ddof=1)) if n_folds > 1 else 0.0
    variance = max(within, between)
    freedom: float = max(n_folds - 1, 1)
    if within:
        # This is Satterthwaite's approximation for a sum of two estimated variances.
        share = within / variance
        freedom = 1 / (share**2 / freedom_within + (1 - share) ** 2 / freedom)
    return StandardError(sqrt((1 / n_folds + test_train_ratio) * variance), freedom)


def interval_within(mean: float, margin: float, limits: Interval, most_trials: float = inf) -> Interval:
    """Bend the interval `mean ± margin` so that it stays within a score's range.

    Parameters
    ----------
    mean, margin : float
        The centre and half the width of a symmetric 95% interval.
    limits : tuple of float
        The least and the greatest value that the score can take. Either may be infinite.
    most_trials : float, default=inf
        A score between two limits is no more certain than a share of this many trials. That gives a perfect
        score an interval, though it does not vary.

    Returns
    -------
    low, high : float
        Wilson's interval between two limits, and one that is symmetric in the logarithm of the distance to a
        single upper limit.
    """
    least, greatest = limits
    mean = min(max(mean, least), greatest)
    if isfinite(least) and isfinite(greatest):
        span = greatest - least
        low, high = _wilson((mean - least) / span, margin / span, most_trials)
        return least + span * low, least + span * high
    if isfinite(greatest) and (gap := greatest - mean):
        factor = exp(min(margin / gap, _LARGEST_EXPONENT))
        return min(mean, greatest - gap * factor), max(mean, greatest - gap / factor)
    return max(least, mean - margin), min(greatest, mean + margin)


def next_error_interval(scores: np.ndarray, limits: Interval) -> Interval | None:
    """The 95% interval for one more of these scores, if their distances to the best score are log-normal.

    That suits errors and R² from one period to the next. For a score with a lower limit, the result is None.
    """
    least, greatest = limits
    if isfinite(least) or not isfinite(greatest) or len(scores) < 2 or scores.max() >= greatest:
        return None
    logs = np.log(greatest - scores)
    error = StandardError(float(logs.std(ddof=1)) * sqrt(1 + 1 / len(logs)), len(logs) - 1)
    margin = min(error.margin(), _LARGEST_EXPONENT)
    return greatest - exp(logs.mean() + margin), greatest - exp(logs.mean() - margin)


def _wilson(share: float, margin: float, most_trials: float) -> Interval:
    variance = share * (1 - share)
    # The pull towards a half is z² / n, for the n trials that would give a share this margin.
    pull = max(margin**2 / variance if variance else 0.0, float(ndtri(LEVEL / 2)) ** 2 / most_trials)
    centre = (share + pull / 2) / (1 + pull)
    half = sqrt(pull * variance + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))
