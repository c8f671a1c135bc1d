"""Values that lie far from the rest of their column: sentinels such as 9999, and heavy tails.

Spreads are measured on a column's distinct values, so neither many zeros nor a frequent sentinel moves them.
"""

import numpy as np

SENTINEL_GAP = 10
"""A sentinel lies beyond a gap of this many times the width of the values before it."""
HEAVY_RANGE = 10
"""A heavy tail stretches the range to this many interquartile ranges. A normal column has 4 to 7."""
_TUKEY_FENCE = 1.5
_MOST_SLIPS = 0.05


def sorted_columns(values: np.ndarray) -> np.ndarray:
    """A row for each column of `values`, ascending, with its gaps last."""
    ordered = np.array(values.T, float, order="C")
    ordered.sort()
    return ordered


def has_heavy_tail(ordered: np.ndarray) -> np.ndarray:
    """Which of the `sorted_columns` have a range that a few values dominate, sentinels included."""
    first, third = _quartiles(ordered)
    return np.fmax.reduce(ordered, axis=1) - ordered[:, 0] > HEAVY_RANGE * (third - first)


def sentinel_limits(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The limits to clip each column to, so that a sentinel becomes the nearest ordinary value.

    Parameters
    ----------
    values : ndarray of shape (n_rows, n_columns)
        NaN is a gap.

    Returns
    -------
    low, high : ndarray of shape (n_columns,)
        Infinite on a side with no sentinel. A tail that thins out gradually has none.
    """
    ordered = sorted_columns(values)
    first, third = (quartile[:, None] for quartile in _quartiles(ordered))
    below = ordered[:, :-1]
    above = ordered[:, 1:]
    gaps = (above - below) / SENTINEL_GAP
    low = np.max(above, axis=1, where=(above <= first) & (gaps > third - above), initial=-np.inf)
    high = np.min(below, axis=1, where=(below >= third) & (gaps > below - first), initial=np.inf)
    return low, high


def without_sentinels(y: np.ndarray) -> np.ndarray:
    """A regression target to fit a model to. It is `y` itself if that has no sentinel."""
    (low,), (high,) = sentinel_limits(y[:, None])
    # Many rows far from the rest are no slip: they may be the zeros beside large amounts.
    return y.clip(low, high) if 0 < ((y < low) | (y > high)).mean() <= _MOST_SLIPS else y


def steering_target(y: np.ndarray) -> np.ndarray:
    """A regression target to compare subsets by. It is `y` itself if that has no outliers.

    Where a hundredth of the rows hold most of the variance, a squared error is about those rows alone, and
    columns would be chosen for fitting them by chance. The target is then clipped to Tukey's fences.
    """
    y = without_sentinels(y)
    ordered = sorted_columns(y[:, None])
    if not has_heavy_tail(ordered)[0]:
        return y
    squares = np.sort((y - np.median(y)) ** 2)
    if squares[-max(len(y) // 100, 3) :].sum() < squares.sum() / 2:
        return y
    (first,), (third,) = _quartiles(ordered)
    margin = _TUKEY_FENCE * (third - first)
    clipped = y.clip(first - margin, third + margin)
    return clipped if 0 < (clipped != y).mean() < 0.25 else y


def _quartiles(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and third quartile of each row's distinct values, rounded towards the middle."""
    ranks = np.zeros(ordered.shape, np.int32)
    np.cumsum(ordered[:, 1:] > ordered[:, :-1], axis=1, out=ranks[:, 1:])
    last = ranks[:, -1]

    def value_at(rank: np.ndarray) -> np.ndarray:
        return ordered[np.arange(len(ordered)), (ranks >= rank[:, None]).argmax(axis=1)]

    inset = np.where(last > 2, (last + 3) // 4, 0)
    first = value_at(inset)
    third = value_at(last - inset)
    # Of three distinct values, the two that are closer are the ordinary ones.
    middle = value_at(last // 2)
    low_is_far = middle - first > third - middle
    return (
        np.where((last == 2) & low_is_far, middle, first),
        np.where((last == 2) & ~low_is_far, middle, third),
    )
