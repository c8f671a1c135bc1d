"""The delivered model works wherever a scikit-learn estimator does."""

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn.base import clone, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cross_decomposition import PLSRegression
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from fs_automl import FeatureSelector
from tests.models.estimator.cases import lightgbm, mixed, model_of, numbers

COLUMNS = ["b", "c", "shop"]
FAMILIES = ["knn", "linear", "boosting", "svm", lightgbm()]


@pytest.mark.parametrize("estimator", FAMILIES)
def test_inspection_and_calibration(estimator):
    X, y = mixed()
    model = model_of(estimator, X, y, COLUMNS)
    importances = permutation_importance(model, X, y, n_repeats=1, random_state=0).importances_mean
    assert importances[X.columns == "b"] > 0
    assert not importances[~X.columns.isin(COLUMNS)].any()
    low, high = partial_dependence(model, X, ["b"], grid_resolution=2)["average"][0]
    assert low < high
    for base in (model, FrozenEstimator(model)):
        assert CalibratedClassifierCV(base, cv=2).fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize("estimator", FAMILIES)
@pytest.mark.parametrize("scoring", ["f1", "r2"])
def test_a_clone_fits_to_the_same_model(estimator, scoring):
    if scoring == "r2" and not isinstance(estimator, str):
        estimator = LinearRegression()
    X, _ = mixed()
    y = X.b + X.d if scoring == "r2" else np.where(X.b + X.d > 1.2, "bad", "good")
    model = model_of(estimator, X, y, COLUMNS, scoring=scoring, cv=5)
    fresh = clone(model)
    assert is_regressor(fresh) == (scoring == "r2")
    with pytest.raises(NotFittedError):
        fresh.predict(X)
    assert np.array_equal(fresh.fit(X, y).predict(X), model.predict(X))


def test_a_model_of_an_array_is_tuned_like_any_other():
    X, y = numbers()
    model = model_of(LogisticRegression(), X.to_numpy(), y, [1, 3])
    search = GridSearchCV(model, {"estimator__C": [1e-3]}, cv=2, scoring="neg_log_loss").fit(X.to_numpy(), y)
    expected = cross_val_score(LogisticRegression(C=1e-3), X[["b", "d"]], y, cv=2, scoring="neg_log_loss")
    assert search.best_score_ == pytest.approx(expected.mean())


def test_shap_explains_it():
    X, y = numbers()
    model = model_of("linear", X, y, ["b", "d"])
    explanation = shap.KernelExplainer(model.predict_proba, X[:10]).shap_values(X[10:12], silent=True)
    assert (np.abs(explanation[..., 1]).min(axis=0) > 1e-9).tolist() == [False, True, False, True]

    X, y = mixed()
    model = model_of(lightgbm(), X, y, COLUMNS)
    trees = shap.TreeExplainer(model.estimator_)(model.encoder_.transform(X))
    assert trees.feature_names == COLUMNS
    assert trees.values.sum(axis=1) + trees.base_values == pytest.approx(model.decision_function(X))


@pytest.mark.parametrize("estimator", ["linear", LogisticRegression()])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_coefficients_are_named_and_in_the_columns_own_units(estimator, n_classes):
    X, _ = mixed()
    y = pd.qcut(X.b + X.d, n_classes, labels=False)
    X = X.assign(b=170 + 10 * X.b, c=X.c + 5, sex=np.resize(["f", "m"], 150))
    model = model_of(estimator, X, y, [*COLUMNS, "sex"])
    terms = pd.DataFrame({"b": X.b, "c": X.c.fillna(0), "c is missing": X.c.isna()})
    terms = terms.join(pd.get_dummies(X[["shop", "sex"]], prefix_sep="=").drop(columns="sex=f")).astype(float)
    assert model.coef_.T.index.tolist() == terms.columns.tolist()
    assert (terms @ model.coef_.T + model.intercept_).to_numpy() == pytest.approx(model.decision_function(X))


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        PLSRegression(2),
        make_pipeline(StandardScaler(), MinMaxScaler(), LinearRegression()),
        GridSearchCV(LinearRegression(), {}, cv=2),
    ],
)
def test_a_users_linear_model_has_them_too(estimator):
    X = 100 + 10 * numbers()[0]
    model = model_of(estimator, X, 2 * X.b - 3 * X.d + 7, ["b", "d"], min_features=2)
    assert model.coef_.to_dict() == pytest.approx({"b": 2, "d": -3})
    assert model.intercept_ == pytest.approx(7)


def test_other_models_have_no_coefficients():
    assert not hasattr(model_of("knn", *numbers(), ["b"]), "coef_")


@pytest.mark.parametrize("estimator", ["linear", lightgbm()])
def test_with_no_columns_it_is_a_constant_guess(estimator):
    X, y = mixed()
    model = model_of(estimator, X, y, [])
    for each in (model, clone(model).fit(X, y)):
        assert each.selected_features_ == []
        assert each.predict_proba(X)[:, 1] == pytest.approx(np.full(150, y.mean()))
        assert each.predict(X[[]]).tolist() == [round(y.mean())] * 150
    selector = FeatureSelector(estimator=estimator, scoring="roc_auc")
    data = selector.dataset(X, y)
    assert selector.held_out_score(data, data, np.zeros(5, bool)) == 0.5
    assert model_of("knn", X, X.b, []).predict(X) == pytest.approx(np.full(150, X.b.mean()))


@pytest.mark.parametrize(
    "labels", [[4, 3, 2, 1], [("a", 1), ("a", 2), ("b", 1), ("b", 2)], [0.5, "b", 7, None]]
)
@pytest.mark.parametrize("estimator", ["knn", lightgbm()])
def test_labels_come_back_as_they_were(labels, estimator):
    plain, y = numbers()
    X = plain.set_axis(pd.Index(labels, object), axis=1)
    model = model_of(estimator, X, y, labels[1::2])
    assert model.selected_features_ == labels[1::2]
    expected = model_of(estimator, plain, y, ["b", "d"]).predict_proba(plain)
    assert np.array_equal(model.predict_proba(X.iloc[:, ::-1]), expected)
    assert np.array_equal(clone(model).fit(X, y).predict_proba(X), expected)
