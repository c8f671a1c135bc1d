import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.linear_model import LogisticRegression

from fs_automl.models.linear import logistic


def fitted(X, y, weights, C):
    features = np.vstack([np.ones(len(X)), X.T])
    targets = logistic.indicators(y, y.max() + 1)
    start = logistic.constant_guess(targets, weights[0], len(features))
    return logistic.fit(features, targets, weights, logistic.penalties(1 / C, len(features)), start, 1e-11)


@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize("C", [0.01, 10])
def test_each_weighting_gets_scikit_learns_coefficients(n_classes, C):
    X, y = make_classification(300, 8, n_informative=5, n_classes=n_classes, random_state=0)
    weights = np.random.default_rng(0).integers(0, 3, (3, len(y))).astype(float)
    coefs, objective = fitted(X, y, weights, C)
    expected = 0
    for coef, row_weights in zip(coefs, weights, strict=True):
        model = LogisticRegression(C=C, solver="newton-cg", tol=1e-12).fit(X, y, row_weights)
        np.testing.assert_allclose(coef, np.c_[model.intercept_, model.coef_], atol=1e-4)
        expected += (model.coef_**2).sum() / (2 * C)
        expected -= row_weights @ model.predict_log_proba(X)[np.arange(len(y)), y]
    assert objective == pytest.approx(expected, rel=1e-8)


def test_it_converges_on_raw_values_that_nearly_separate_the_classes():
    X, y = load_breast_cancer(return_X_y=True)
    (coef,), _ = fitted(X, y, np.ones((1, len(y))), 1000)
    model = LogisticRegression(C=1000, solver="newton-cholesky", tol=1e-12).fit(X, y)
    np.testing.assert_allclose(coef[0, 0] + X @ coef[0, 1:], model.decision_function(X), atol=1e-2)


def test_a_class_without_training_rows_gets_no_probability():
    X, y = make_classification(200, 5, n_informative=3, n_classes=4, random_state=0)
    (coef,), _ = fitted(X, y, (y != 1)[None] * 1.0, 1)
    shares = logistic.probabilities(coef[:, :1] + coef[:, 1:] @ X.T).T
    expected = LogisticRegression(tol=1e-10).fit(X[y != 1], y[y != 1]).predict_proba(X)
    np.testing.assert_allclose(shares, np.insert(expected, 1, 0, axis=1), atol=1e-4)
