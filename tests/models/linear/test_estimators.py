import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

from fs_automl.models.linear.estimators import is_linear, is_plain

PLAIN = [Ridge(), Ridge(0.01), LogisticRegression(C=3, max_iter=500)]
ONLY_LINEAR = [
    Ridge(0),
    Ridge(positive=True),
    Ridge(fit_intercept=False),
    RidgeCV(),
    Lasso(),
    LogisticRegression(class_weight="balanced"),
    LogisticRegression(solver="liblinear"),
    LogisticRegression(l1_ratio=0.5, solver="saga"),
    SVC(kernel="linear"),
    GridSearchCV(make_pipeline(StandardScaler(), LogisticRegression()), {}),
    TransformedTargetRegressor(),
]
OTHERS = [SVC(), BaggingRegressor(), make_pipeline(PolynomialFeatures(), Ridge())]


@pytest.mark.parametrize("estimator", PLAIN + ONLY_LINEAR + OTHERS)
def test_which_estimators_are_computed_and_which_are_stood_in_for(estimator):
    assert is_plain(estimator) == (estimator in PLAIN)
    assert is_linear(estimator) == (estimator not in OTHERS)
