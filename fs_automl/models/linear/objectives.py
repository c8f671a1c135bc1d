"""The penalised deviance of a linear model on any set of units, and its forecast for every single move."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fs_automl.models.linear import logistic
from fs_automl.models.linear.design import Design, Units
from fs_automl.models.linear.moves import add_move_changes
from fs_automl.models.linear.products import inner_products

PENALTY = 1.0
"""That of `Ridge()` and `LogisticRegression()`."""
_TOLERANCE = 0.01  # Of the log-likelihood. Subsets that differ by less are as good as each other.


class Fit(NamedTuple):
    units: Units
    positions: np.ndarray
    coef: np.ndarray
    """Of shape (outputs, positions)."""
    deviance: float
    """Twice the negative log-likelihood, with the ridge penalty, up to a constant."""


class Objective(ABC):
    """A model of the target, with weights that add up to the effective number of rows."""

    outputs: int
    curvature: float
    """The second derivative of a row's loss at the constant guess."""

    def __init__(self, design: Design, weights: np.ndarray) -> None:
        self.design = design
        self.weights = weights

    @abstractmethod
    def fit(self, units: Units, near: Fit | None) -> Fit:
        """Fit these units, starting from a fit of similar ones."""

    @abstractmethod
    def forecast(self, fit: Fit, swaps: bool) -> np.ndarray:
        """The deviance after removing the row's unit and adding the column's. The last of each is no unit."""

    def degrees_of_freedom(self) -> np.ndarray:
        """How many coefficients each unit has in effect. The penalty leaves little of a rare level's."""
        design = self.design
        information = self.weights.sum() * self.curvature / PENALTY
        spreads = information * design.variances[design.bounds[:-1]]
        freedom = spreads / (spreads + 1)
        for unit in np.flatnonzero(design.widths > 1).tolist():
            spreads = information * np.linalg.eigvalsh(np.cov(design.features[design.span(unit)], ddof=0))
            freedom[unit] = np.sum(spreads / (spreads + 1))
        return freedom

    def _changes(self, fit: Fit, parts: Iterable[tuple[np.ndarray, ...]], swaps: bool) -> np.ndarray:
        """Sum the moves' changes over independent quadratics: each a (cross, own, coef, descent)."""
        chosen = self.design.local_bounds(fit.units)
        changes = np.zeros((len(chosen), len(self.design.bounds)))
        penalty = np.diag(logistic.penalties(PENALTY, len(fit.positions)))
        for cross, own, coef, descent in parts:
            inverse = np.linalg.inv(cross[fit.positions] + penalty)
            arrays = map(np.ascontiguousarray, (inverse, cross, cross @ inverse, own, coef, descent))
            add_move_changes(*arrays, chosen, self.design.bounds, swaps, changes)
        return changes


class LeastSquares(Objective):
    """Ridge regression of one or more responses (rows, responses). Its forecasts are exact."""

    curvature = 1.0

    def __init__(self, design: Design, responses: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(design, weights)
        responses = responses - weights @ responses / weights.sum()
        self.outputs = responses.shape[1]
        self._total = (weights @ responses**2).sum() or 1.0
        self._products = design.features @ (responses * weights[:, None])
        self._own = design.own_blocks(weights[None], PENALTY)[0]
        self._gram_rows: dict[int, np.ndarray] = {}

    def fit(self, units: Units, near: Fit | None) -> Fit:
        positions = self.design.positions(units)
        hessian = self._gram(positions)[:, positions] + np.diag(logistic.penalties(PENALTY, len(positions)))
        coef = np.linalg.solve(hessian, self._products[positions])
        return Fit(units, positions, coef.T, float(self._deviance(self._error(positions, coef))))

    def forecast(self, fit: Fit, swaps: bool) -> np.ndarray:
        cross = self._gram(fit.positions).T
        part = (cross, self._own, fit.coef.T, self._products - cross @ fit.coef.T)
        return self._deviance(self._error(fit.positions, fit.coef.T) + self._changes(fit, [part], swaps))

    def _error(self, positions: np.ndarray, coef: np.ndarray) -> float:
        return self._total - np.vdot(coef, self._products[positions])

    def _deviance(self, error: float | np.ndarray) -> np.ndarray:
        """With the variance of the noise fitted too."""
        return self.weights.sum() * self.outputs * np.log(np.maximum(error / self._total, 1e-12))

    def _gram(self, positions: np.ndarray) -> np.ndarray:
        """These rows of the Gram matrix. A wide table never needs most of the others."""
        features = self.design.features
        if missing := [position for position in positions.tolist() if position not in self._gram_rows]:
            self._gram_rows.update(zip(missing, (features[missing] * self.weights) @ features.T, strict=True))
        return np.array([self._gram_rows[position] for position in positions.tolist()])


class LogLoss(Objective):
    """Logistic or multinomial regression. A forecast is one Newton step, taken for each class on its own."""

    def __init__(self, design: Design, targets: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(design, weights)
        self._targets = targets
        self.outputs = len(targets)
        shares = targets @ weights / weights.sum()
        self.curvature = float(np.mean(shares * (1 - shares)))

    def fit(self, units: Units, near: Fit | None) -> Fit:
        positions = self.design.positions(units)
        if near is None:
            start = logistic.constant_guess(self._targets, self.weights, len(positions))
        else:
            start = np.zeros((self.outputs, len(self.design.features)))
            start[:, near.positions] = near.coef
            start = start[:, positions]
        features = self.design.features[positions]
        penalty = logistic.penalties(PENALTY, len(positions))
        coef, objective = logistic.fit(
            features, self._targets, self.weights[None], penalty, start, _TOLERANCE
        )
        return Fit(units, positions, coef[0], 2 * objective)

    def forecast(self, fit: Fit, swaps: bool) -> np.ndarray:
        features = self.design.features
        fitted = features[fit.positions]
        shares = logistic.probabilities(fit.coef @ fitted)
        curvatures = self.weights * shares * (1 - shares)
        descents = (self.weights * (self._targets - shares)) @ features.T
        blocks = self.design.own_blocks(curvatures, PENALTY)
        parts = (
            (inner_products(fitted, features, curvature, False).T, own, coef[:, None], descent[:, None])
            for curvature, own, coef, descent in zip(curvatures, blocks, fit.coef, descents, strict=True)
        )
        return fit.deviance + self._changes(fit, parts, swaps)
