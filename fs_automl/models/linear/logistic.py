"""Logistic and multinomial regression with a ridge penalty, for several weightings of the rows at once.

`features` has a row for each coefficient and a column for each row of the table. Its first row holds ones,
for the intercept. Two classes have one output, the log-odds of the second; more classes have one each.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from fs_automl.compiling import compiled_with
from fs_automl.models.linear.products import (
    inner_products,
    vectorised,
    write_combinations,
    write_inner_products,
)

INTERCEPT_PENALTY = 1e-9
"""This share of the penalty keeps the intercept finite for a class that has no training rows."""
_HISTORY = 12
_FIRST_STEPS = 5
_MAX_ROUNDS = 12
_HESSIAN_WORK = 3e8
_WIDE = 300


def indicators(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Class codes as targets: for each output, whether a row has its class."""
    return (y == np.arange(1 if n_classes == 2 else 0, n_classes)[:, None]).astype(float)


def penalties(penalty: float, n_coefficients: int) -> np.ndarray:
    values = np.full(n_coefficients, float(penalty))
    values[0] *= INTERCEPT_PENALTY
    return values


def constant_guess(targets: np.ndarray, weights: np.ndarray, n_coefficients: int) -> np.ndarray:
    """The coefficients (outputs, n_coefficients) of the model that has intercepts alone."""
    shares = (targets @ weights / weights.sum()).clip(1e-6, 1 - 1e-6)
    coef = np.zeros((len(targets), n_coefficients))
    coef[:, 0] = logit(shares) if len(targets) == 1 else np.log(shares) - np.log(shares).mean()
    return coef


def probabilities(margins: np.ndarray) -> np.ndarray:
    """Each output's probability, from margins of shape (outputs, rows)."""
    return expit(margins) if len(margins) == 1 else softmax(margins, axis=0)


def _curvatures(features: np.ndarray, weights: np.ndarray, coef: np.ndarray) -> np.ndarray:
    shares = probabilities(coef @ features)
    return weights * shares * (1 - shares)


def inverse_hessians(
    features: np.ndarray, weights: np.ndarray, penalty: np.ndarray, coef: np.ndarray
) -> np.ndarray:
    """The inverse of each output's own block of the Hessian. Where that is too much work, they share one."""
    curvatures = _curvatures(features, weights, coef)
    if coef.size * features.size > _HESSIAN_WORK:
        curvatures = curvatures.mean(axis=0, keepdims=True)
    hessians = np.array([inner_products(features, features, curvature, True) for curvature in curvatures])
    return penalised_inverses(hessians, penalty)


def penalised_inverses(hessians: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Add the penalty to each matrix, in place, and invert it."""
    diagonals = hessians.reshape(len(hessians), -1)[:, :: len(penalty) + 1]
    # The relative part keeps copies of a column invertible, however large their values are.
    diagonals += penalty + 1e-12 * diagonals
    return np.linalg.inv(hessians)


def fit(
    features: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
    start: np.ndarray,
    tolerance: float,
    inverses: np.ndarray | None = None,
) -> tuple[np.ndarray, float]:
    """Minimise the weighted log loss plus half of the penalised squares of the coefficients.

    Parameters
    ----------
    features : ndarray of shape (coefficients, rows)
        The inputs, led by a row of ones.
    targets : ndarray of shape (outputs, rows)
        The classes, as `indicators`.
    weights : ndarray of shape (fits, rows)
        Each row's weight in each fit. The fits should be alike, as those of a cross-validation are.
    penalty : ndarray of shape (coefficients,)
        The inverse of scikit-learn's `C`.
    start : ndarray of shape (outputs, coefficients)
        Where every fit starts.
    tolerance : float
        The fits end when the next step promises to lower the sum of their objectives by less.
    inverses : ndarray, default=None
        The `inverse_hessians` at the start, if they are known.

    Returns
    -------
    coef : ndarray of shape (fits, outputs, coefficients)
    objective : float
        The sum over the fits.
    """
    features = np.ascontiguousarray(features)
    coef = np.repeat(start[None], len(weights), axis=0)
    mean_weights = weights[0] if len(weights) == 1 else weights.sum(axis=0) / len(weights)
    if len(features) > _WIDE:
        # A whole Hessian costs as much as this many steps, which often suffice with just its diagonal.
        steps = len(features) // 4
        curvatures = _curvatures(features, mean_weights, start).mean(axis=0)
        diagonal = np.diag(1 / (np.einsum("ij,ij,j->i", features, features, curvatures) + penalty))[None]
        objective, converged = _descend(
            features, targets, weights, penalty, diagonal, coef, tolerance / 10, steps
        )
        if converged:
            return coef, objective
    for round_ in range(_MAX_ROUNDS):
        if round_ or inverses is None:
            inverses = inverse_hessians(features, mean_weights, penalty, coef[0])
        steps = _FIRST_STEPS * len(start[:4]) * (round_ + 1)
        objective, converged = _descend(features, targets, weights, penalty, inverses, coef, tolerance, steps)
        if converged:
            break
    return coef, objective


@compiled_with("fs_automl.models.linear", "products.py")
def _descend(
    features: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
    inverses: np.ndarray,
    coef: np.ndarray,
    tolerance: float,
    steps: int,
) -> tuple[float, bool]:
    """Move `coef` by L-BFGS, starting from the given inverse Hessians, so that the first step is Newton's."""
    point = coef.reshape(coef.size)
    gradient = np.empty(coef.size)
    direction = np.empty(coef.size)
    moves = np.empty((_HISTORY, coef.size))
    changes = np.empty((_HISTORY, coef.size))
    parts = np.empty(_HISTORY)
    margins = np.empty((coef.shape[0] * coef.shape[1], targets.shape[1]))
    objective = _objective(features, targets, weights, penalty, point, margins, gradient)
    for step in range(steps):
        oldest = max(0, step - _HISTORY)
        _combine(direction, 0.0, -1.0, gradient)
        for past in range(step - 1, oldest - 1, -1):
            at = past % _HISTORY
            parts[at] = _dot(moves[at], direction) / _dot(moves[at], changes[at])
            _combine(direction, 1.0, -parts[at], changes[at])
        _precondition(inverses, direction, coef.shape[1])
        for past in range(oldest, step):
            at = past % _HISTORY
            back = _dot(changes[at], direction) / _dot(moves[at], changes[at])
            _combine(direction, 1.0, parts[at] - back, moves[at])
        slope = _dot(gradient, direction)
        if not -slope / 2 > tolerance:
            _combine(point, 1.0, 1.0, direction)  # So short a step needs no check.
            return objective + slope / 2, True

        at = step % _HISTORY
        _combine(changes[at], 0.0, -1.0, gradient)
        length = 1.0
        _combine(point, 1.0, length, direction)
        while True:
            reached = _objective(features, targets, weights, penalty, point, margins, gradient)
            if reached <= objective + 1e-4 * length * slope:
                break
            if -length * slope < 1e-12 * objective:  # Rounding hides any gain that is left.
                return reached, True
            _combine(point, 1.0, -0.7 * length, direction)
            length *= 0.3
        objective = reached
        _combine(moves[at], 0.0, length, direction)
        _combine(changes[at], 1.0, 1.0, gradient)
    return objective, False


@vectorised
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@vectorised
def _combine(target: np.ndarray, kept: float, factor: float, source: np.ndarray) -> None:
    """Set `target` to kept * target + factor * source. Its old values are not read if `kept` is 0."""
    for index in range(len(target)):
        target[index] = (kept * target[index] if kept else 0.0) + factor * source[index]


@vectorised
def _precondition(inverses: np.ndarray, direction: np.ndarray, outputs: int) -> None:
    """Multiply each output's part by its inverse Hessian."""
    width = inverses.shape[1]
    product = np.empty((outputs, width))
    for start in range(0, len(direction), outputs * width):
        for output in range(outputs):
            part = direction[start + output * width : start + (output + 1) * width]
            for index in range(width):
                product[output, index] = _dot(inverses[output % len(inverses), index], part)
        for index in range(width):
            # A shift that all classes share changes no probability, and is zero at the optimum.
            shared = 0.0
            for output in range(outputs if outputs > 1 else 0):
                shared += product[output, index] / outputs
            for output in range(outputs):
                direction[start + output * width + index] = product[output, index] - shared


@vectorised
def _objective(
    features: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
    point: np.ndarray,
    margins: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """The sum of the fits' objectives. Its gradient is written to `gradient`."""
    shape = (len(margins), len(features))
    outputs = len(targets)
    losses = np.empty(targets.shape[1])
    write_combinations(point.reshape(shape), features, margins)
    total = 0.0
    for index in range(len(weights)):
        if outputs == 1:
            _binary_residuals(margins[index], targets[0], weights[index], losses)
        else:
            _softmax_residuals(
                margins[index * outputs : (index + 1) * outputs], targets, weights[index], losses
            )
        total += _dot(losses, weights[index])
    for row in range(len(losses)):
        losses[row] = 1.0  # The residuals hold their weights already.
    write_inner_products(margins, features, losses, np.bool_(False), gradient.reshape(shape))
    for start in range(0, len(point), len(penalty)):
        for index in range(len(penalty)):
            pull = penalty[index] * point[start + index]
            gradient[start + index] += pull
            total += pull * point[start + index] / 2
    return total


@vectorised
def _binary_residuals(
    margins: np.ndarray, targets: np.ndarray, weights: np.ndarray, losses: np.ndarray
) -> None:
    """Write each row's log loss, and replace its margin by the weighted derivative of that loss."""
    for row in range(len(weights)):
        margin = margins[row]
        odds = _exp(-abs(margin))
        losses[row] = (margin if margin > 0 else 0.0) - targets[row] * margin + _log1p(odds)
        margins[row] = weights[row] * ((1.0 if margin > 0 else odds) / (1 + odds) - targets[row])


@vectorised
def _softmax_residuals(
    margins: np.ndarray, targets: np.ndarray, weights: np.ndarray, losses: np.ndarray
) -> None:
    """As `_binary_residuals`, for margins and targets of shape (classes, rows)."""
    rows = len(weights)
    largest = np.empty(rows)
    sums = np.empty(rows)
    for row in range(rows):
        largest[row] = margins[0, row]
        losses[row] = sums[row] = 0.0
    for label in range(len(margins)):
        for row in range(rows):
            margin = margins[label, row]
            largest[row] = margin if margin > largest[row] else largest[row]
            losses[row] -= targets[label, row] * margin
    for label in range(len(margins)):
        for row in range(rows):
            odds = _exp(margins[label, row] - largest[row])
            margins[label, row] = odds
            sums[row] += odds
    for row in range(rows):
        losses[row] += largest[row] + np.log(sums[row])
        sums[row] = 1 / sums[row]
    for label in range(len(margins)):
        for row in range(rows):
            margins[label, row] = weights[row] * (margins[label, row] * sums[row] - targets[label, row])


# The library's exp and log are calls, which keep a loop from using vector instructions. These are not.


@vectorised
def _exp(x: float) -> float:
    """exp(x) for x <= 0, within 1e-13: Taylor's series at x / 64, squared six times."""
    small = (x if x > -40 else -40.0) / 64
    value = 1 + small * (1 / 8)
    for order in range(7, 0, -1):
        value = 1 + value * (small * (1 / order))
    for _ in range(6):
        value *= value
    return value


@vectorised
def _log1p(x: float) -> float:
    """log(1 + x) for x in 0..1, within 1e-11: the series of 2 atanh(x / (2 + x))."""
    ratio = x / (2 + x)
    value = 1 / 19
    for order in range(17, 0, -2):
        value = 1 / order + value * (ratio * ratio)
    return 2 * ratio * value
