import numpy as np
import pytest
from sklearn.linear_model import Ridge

from fs_automl.models.linear.design import Design
from fs_automl.models.linear.logistic import indicators
from fs_automl.models.linear.objectives import LeastSquares, LogLoss

UNITS = np.array([3, -1, 0, 0, 1, 2, 2, 2, 4, 5, 5])
CHOSEN = (0, 1, 5)


def table(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, len(UNITS))) + rng.normal(size=(rows, 1)) + 1
    X[:, UNITS == 2] = np.eye(3)[rng.integers(0, 3, rows)]
    return X, rng.uniform(0.5, 2, rows), rng


def every_move():
    for at, out in enumerate([*CHOSEN, None]):
        for column, unit in [(2, 2), (3, 3), (4, 4), (-1, None)]:
            yield (at, column), tuple(sorted({*CHOSEN, unit} - {out, None}))


@pytest.mark.parametrize("n_responses", [1, 3])
def test_least_squares_forecasts_every_move_as_refitting_does(n_responses):
    X, weights, rng = table(60)
    y = X @ rng.normal(size=(X.shape[1], n_responses)) + rng.normal(size=(60, n_responses))
    objective = LeastSquares(Design.of(X, UNITS), y, weights)
    forecast = objective.forecast(objective.fit(CHOSEN, None), swaps=True)
    total = (weights @ (y - np.average(y, axis=0, weights=weights)) ** 2).sum()
    for move, units in every_move():
        columns = X[:, np.isin(UNITS, [-1, *units])]
        model = Ridge().fit(columns, y, weights)
        residuals = y - model.predict(columns).reshape(y.shape)
        error = (weights @ residuals**2).sum() + (model.coef_**2).sum()
        expected = weights.sum() * n_responses * np.log(error / total)
        assert forecast[move] == pytest.approx(expected, rel=1e-7)
        assert objective.fit(units, None).deviance == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("n_classes", "error"), [(2, 0.05), (8, 0.25)])
def test_one_newton_step_forecasts_weak_effects_closely(n_classes, error):
    X, weights, rng = table(4000)
    margins = X @ rng.normal(0, 0.1, (X.shape[1], n_classes))
    y = (margins - margins.mean(axis=0) + rng.gumbel(size=margins.shape)).argmax(axis=1)
    objective = LogLoss(Design.of(X, UNITS), indicators(y, n_classes), weights)
    fit = objective.fit(CHOSEN, None)
    forecast = objective.forecast(fit, swaps=True) - fit.deviance
    forecasts, changes = np.array(
        [(forecast[move], objective.fit(units, fit).deviance - fit.deviance) for move, units in every_move()]
    ).T
    assert np.abs(forecasts - changes).max() < error * np.abs(changes).max()


def test_degrees_of_freedom_are_the_trace_of_each_units_hat_matrix():
    X, _, _ = table(30)
    objective = LeastSquares(Design.of(X, UNITS), X[:, :1], np.ones(30))
    for unit, freedom in enumerate(objective.degrees_of_freedom()):
        columns = X[:, unit == UNITS]
        hat = Ridge().fit(columns, np.eye(30)).predict(columns)
        assert freedom == pytest.approx(hat.trace() - 1)
