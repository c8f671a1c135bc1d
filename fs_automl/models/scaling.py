"""What the encoder learns about each column of numbers: its median, and how to scale it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from fs_automl.data.outliers import has_heavy_tail, sentinel_limits, sorted_columns, steering_target

SCALES = ("auto", "robust", "minmax", "unit", "standard", "clipped", None)
_STANDARDISED = ("standard", "clipped")
_KNOTS = 64
_SHARE_OF_A_CODE = 0.02
"""A sentinel that fills this much of its column is a code for a gap, such as -999."""
_SHARE_OF_A_TAIL = 0.75
"""A tail is extreme where a hundredth of the rows hold this much of a column's variance."""


@dataclass(frozen=True)
class Scaling:
    """The attributes of `TableEncoder` of the same names. A constant column has a span of 0."""

    medians: np.ndarray
    lows: np.ndarray
    spans: np.ndarray
    has_gaps: np.ndarray
    codes: dict[int, np.ndarray]
    limits: dict[int, np.ndarray]
    knots: dict[int, np.ndarray]


def dense_scaling(values: np.ndarray, scale: str | None, is_text: np.ndarray) -> Scaling:
    """One sort gives all that is needed, and is quicker than `np.nanmedian` alone."""
    scale = "robust" if scale == "auto" else scale
    ordered = sorted_columns(values)
    codes = {}
    limits = {}
    knots = {}
    if scale in ("robust", *_STANDARDISED):
        wild = np.flatnonzero(has_heavy_tail(ordered) & ~is_text)
        for index, bounds in zip(
            wild.tolist(), np.column_stack(sentinel_limits(values[:, wild])), strict=True
        ):
            if np.isinf(bounds).all():
                continue
            column = ordered[index]
            distinct, counts = np.unique(
                column[(column < bounds[0]) | (column > bounds[1])], return_counts=True
            )
            if (is_code := counts >= max(_SHARE_OF_A_CODE * len(column), 3)).any():
                codes[index] = distinct[is_code]
                column[np.isin(column, codes[index])] = np.nan
            limits[index] = bounds
            ordered[index] = np.sort(column.clip(*bounds))
        if scale == "clipped":
            for index in wild.tolist():
                if (bounds := _tail_limits(ordered[index])) is not None:
                    limits[index] = bounds
                    ordered[index] = ordered[index].clip(*bounds)
        if scale == "robust":
            knots = {
                index: _normal_scores(ordered[index])
                for index in wild[has_heavy_tail(ordered[wild])].tolist()
            }

    counts = len(values) - np.isnan(ordered).sum(axis=1)
    last = np.maximum(counts - 1, 0)

    def at(places: np.ndarray) -> np.ndarray:
        return np.nan_to_num(ordered[np.arange(len(ordered)), places])

    medians = (at(last // 2) + at((last + 1) // 2)) / 2
    lows = at(0 * last)
    spans = at(last) - lows
    has_gaps = (counts > 0) & (counts < len(values))
    if scale in _STANDARDISED:
        np.copyto(ordered, medians[:, None], where=np.isnan(ordered))
        # Dividing by the span first keeps the squares from overflowing.
        ordered -= lows[:, None]
        ordered /= np.where(spans > 0, spans, 1)[:, None]
        lows = lows + spans * ordered.mean(axis=1)
        spans = spans * ordered.std(axis=1)
    for index, (_, scores) in knots.items():
        lows[index] = scores[0]
        spans[index] = scores[-1] - scores[0]
    return Scaling(medians, lows, spans, has_gaps, codes, limits, knots)


def sparse_scaling(cells: Any, scale: str | None) -> Scaling:
    """Zeros stay zero, and a gap becomes one."""
    cells = sparse.csr_array(cells, dtype=float)
    n_rows, width = cells.shape
    numbers = np.nan_to_num(cells.data)
    spans = np.zeros(width)
    np.maximum.at(spans, cells.indices, np.abs(numbers))
    if scale in _STANDARDISED:
        shares = numbers / np.where(spans > 0, spans, 1)[cells.indices]
        mean, mean_square = (np.bincount(cells.indices, shares**power, width) / n_rows for power in (1, 2))
        variance = mean_square - mean**2
        spans *= np.sqrt(np.where(variance > 1e-12, variance, 0))
    has_gaps = np.bincount(cells.indices, np.isnan(cells.data), width) > 0
    return Scaling(np.zeros(width), np.zeros(width), spans, has_gaps, {}, {}, {})


def _tail_limits(ordered: np.ndarray) -> np.ndarray | None:
    """Where to clip an ascending column, if it has an extreme tail."""
    values = ordered[~np.isnan(ordered)]
    squares = np.sort(((values - values.mean()) / (np.ptp(values) or 1)) ** 2)
    if squares[-max(len(values) // 100, 3) :].sum() <= _SHARE_OF_A_TAIL * squares.sum():
        return None
    return steering_target(values)[[0, -1]]


def _normal_scores(ordered: np.ndarray) -> np.ndarray:
    """Some of a column's values, above those that their ranks have in a normal column."""
    distinct, counts = np.unique(ordered[~np.isnan(ordered)], return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / counts.sum())
    chosen = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], _KNOTS)))
    return np.array([distinct[chosen], scores[chosen]])
