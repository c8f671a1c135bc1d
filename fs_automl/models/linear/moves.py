"""What each single addition, removal or swap does to a quadratic loss, in one pass over the candidates.

A unit is a run of coefficients that enter and leave together, such as the levels of a category.
"""

import numpy as np

from fs_automl.compiling import compiled
from fs_automl.models.simd import subroutine

_LEAST_PIVOT = 1e-11


@compiled
def add_move_changes(
    inverse: np.ndarray,
    cross: np.ndarray,
    slopes: np.ndarray,
    own: np.ndarray,
    coef: np.ndarray,
    descent: np.ndarray,
    chosen: np.ndarray,
    units: np.ndarray,
    swaps: bool,
    changes: np.ndarray,
) -> None:
    """Add to `changes` twice the change in a quadratic loss that each move makes, with all else refitted.

    With H the Hessian, S the fitted coefficients and g the negative gradient, adding u saves
    g_u' (H_uu - H_uS H_SS^-1 H_Su)^-1 g_u, and removing v costs b_v' ((H_SS^-1)_vv)^-1 b_v. A swap is an
    addition to the fit that a removal leaves, whose terms differ from these by a few products.

    Parameters
    ----------
    inverse : ndarray of shape (fitted, fitted)
        The inverse of H_SS.
    cross : ndarray of shape (all, fitted)
        The Hessian between all coefficients and the fitted ones.
    slopes : ndarray of shape (all, fitted)
        `cross @ inverse`.
    own : ndarray of shape (all, widest unit)
        Each unit's own block of the Hessian.
    coef : ndarray of shape (fitted, responses)
        The fitted coefficients, b.
    descent : ndarray of shape (all, responses)
        The negative gradient.
    chosen, units : ndarray
        The bounds of the chosen units among the fitted coefficients, and of every unit among all.
    swaps : bool
        Whether to score swaps too.
    changes : ndarray of shape (len(chosen), len(units))
        For the removal of the row's unit and the addition of the column's. The last of each is no unit.
    """
    responses = coef.shape[1]
    fitted = len(inverse)
    widest = own.shape[1]

    # Each chosen unit's coefficients and slopes, scaled so that sums of their products give the terms.
    left = np.empty((fitted, responses + (len(cross) if swaps else 0)))
    block = np.empty((widest, widest))
    for out in range(len(chosen) - 1):
        first = chosen[out]
        width = chosen[out + 1] - first
        for a in range(width):
            for b in range(a + 1):
                block[a, b] = inverse[first + a, first + b]
            for response in range(responses):
                left[first + a, response] = coef[first + a, response]
            for column in range(left.shape[1] - responses):
                left[first + a, responses + column] = slopes[column, first + a]
        cost = _whiten(block, left[first : first + width], responses)
        for unit in range(len(units)):
            changes[out, unit] += cost

    residual = np.empty((widest, widest))
    pull = np.empty((widest, responses))
    for unit in range(len(units) - 1):
        first = units[unit]
        width = units[unit + 1] - first
        for a in range(width):
            for b in range(a + 1):
                total = own[first + a, b]
                for index in range(fitted):
                    total -= slopes[first + a, index] * cross[first + b, index]
                residual[a, b] = total
        for out in range(0 if swaps else len(chosen) - 1, len(chosen)):
            for a in range(width):
                for b in range(a + 1):
                    block[a, b] = residual[a, b]
                for response in range(responses):
                    pull[a, response] = descent[first + a, response]
            for index in range(chosen[out], chosen[min(out + 1, len(chosen) - 1)]):
                for a in range(width):
                    slope = left[index, responses + first + a]
                    for b in range(a + 1):
                        block[a, b] += slope * left[index, responses + first + b]
                    for response in range(responses):
                        pull[a, response] += slope * left[index, response]
            changes[out, unit] -= _whiten(block, pull[:width], responses)


@subroutine
def _whiten(block: np.ndarray, rows: np.ndarray, summed: int) -> float:
    """Factor the lower triangle of `block` as L L', and replace `rows` by L^-1 rows.

    Returns the sum of the squares in the first `summed` columns. A direction without curvature is left out.
    """
    squares = 0.0
    for a in range(len(rows)):
        for b in range(a + 1):
            total = block[a, b]
            for index in range(b):
                total -= block[a, index] * block[b, index]
            if b < a:
                block[a, b] = total * block[b, b]
                for column in range(rows.shape[1]):
                    rows[a, column] -= block[a, b] * rows[b, column]
            else:  # The diagonal holds reciprocals.
                block[a, a] = 1 / np.sqrt(total) if total > _LEAST_PIVOT * abs(block[a, a]) else 0.0
        for column in range(rows.shape[1]):
            rows[a, column] *= block[a, a]
        for column in range(summed):
            squares += rows[a, column] ** 2
    return squares
