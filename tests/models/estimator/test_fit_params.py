"""Fit parameters reach the model, limited to the rows and columns at hand."""

import lightgbm as lgb
import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fs_automl import FeatureSelector, tune
from tests.models.estimator.cases import (
    catboost,
    histogram,
    lightgbm,
    mixed,
    model_of,
    numbers,
    quick_search,
    xgboost,
)

COLUMNS = ["b", "shop"]


def scaled():
    return make_pipeline(StandardScaler(), LogisticRegression())


def routed(of_scaler):
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=of_scaler)
        return make_pipeline(scaler, LogisticRegression().set_fit_request(sample_weight=True))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2),
        GridSearchCV(scaled(), {"logisticregression__C": [1]}, cv=2),
        VotingClassifier([("line", LogisticRegression()), ("svm", SVC())]),
        scaled(),
        routed(False),
        routed(None),
    ],
)
def test_weights_reach_the_model_inside(estimator, routing):
    X, _ = numbers(200)
    is_heavy = np.arange(200) % 4 == 0
    y = (X.b > 0) == is_heavy
    with config_context(enable_metadata_routing=routing):
        selector = quick_search(estimator, keep=["b"], max_features=1)
        assert selector.fit(X, y, sample_weight=np.where(is_heavy, 100, 1)).search_score_ > 0.85


def test_requests_for_metadata_are_obeyed():
    X, y = numbers()
    weights = np.exp(X.b)
    model = model_of(routed(True), X, y, ["b"], {"sample_weight": weights})
    assert model.estimator_[0].mean_ == pytest.approx(np.average(X.b, weights=weights))


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(), OneVsRestClassifier(SVC())])
def test_a_model_that_takes_no_weights_is_named(estimator):
    selector = quick_search(estimator).fit(*numbers(), sample_weight=np.arange(150))
    assert any(f"{type(estimator).__name__} takes no sample_weight" in note for note in selector.notes_)


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_an_inner_search_gets_the_groups(in_pipeline):
    X, y = numbers()
    groups = np.arange(150) // 10
    search = GridSearchCV(SVC(), {"C": [1]}, cv=GroupKFold(2))
    estimator = make_pipeline("passthrough", search) if in_pipeline else search
    assert quick_search(estimator).fit(X, y, groups).search_score_ > 0.5
    fitted = model_of(estimator, X, y, ["b"], {"groups": groups}).estimator_
    expected = clone(search).fit(X[["b"]], y, groups=groups).best_score_
    assert (fitted[-1] if in_pipeline else fitted).best_score_ == expected


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (
            lightgbm(n_estimators=40, learning_rate=0.5),
            lambda X, y: {"eval_set": [(X, y)], "callbacks": [lgb.early_stopping(2, verbose=False)]},
        ),
        (
            xgboost(n_estimators=40, early_stopping_rounds=2),
            lambda X, y: {"eval_set": [(X, y)], "verbose": False},
        ),
        (catboost(cat_features=("shop",), learning_rate=1), lambda X, y: {"eval_set": (X, y)}),
        (histogram(max_iter=30, early_stopping=True), lambda X, y: {"X_val": X, "y_val": y}),
    ],
    ids=["lightgbm", "xgboost", "catboost", "histogram"],
)
@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_a_validation_set_gets_the_selected_columns(estimator, params):
    X, y = mixed()
    X_val, y_val = mixed(seed=1)  # It has as many rows as X, and is not cut to the folds for that.
    by_hand = clone(estimator).fit(X[COLUMNS], y, **params(X_val[COLUMNS], y_val))
    expected = by_hand.predict_proba(X[COLUMNS])
    model = model_of(estimator, X, y, COLUMNS, params(X_val, y_val))
    assert np.array_equal(model.predict_proba(X), expected)
    assert np.array_equal(clone(model).fit(X, y, **params(X_val, y_val)).predict_proba(X), expected)
    assert quick_search(estimator, min_features=4).fit(X, y, **params(X_val, y_val)).search_score_ > 0.55


def test_a_validation_set_of_arrays_and_words():
    X, y = numbers()
    X_val, y_val = numbers(50, seed=1)
    words = np.array(["no", "yes"])
    estimator = xgboost(n_estimators=40, early_stopping_rounds=2)
    params = {"eval_set": [(X_val.to_numpy(), words[y_val])], "verbose": False}
    model = model_of(estimator, X.to_numpy(), words[y], [1], params)
    by_hand = clone(estimator).fit(X[["b"]], y, eval_set=[(X_val[["b"]], y_val)], verbose=False)
    assert np.array_equal(model.predict(X.to_numpy()), words[by_hand.predict(X[["b"]])])


@pytest.mark.parametrize(
    "params",
    [
        lambda X, y: {"eval_set": [(X, y)]},
        lambda X, y: {"eval_X": X, "eval_y": y},
        lambda X, y: {"eval_X": (X, numbers(seed=1)[0]), "eval_y": (y, numbers(seed=1)[1])},
    ],
)
@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_a_validation_set_that_is_the_table_holds_no_test_row(params):
    X, y = numbers()
    selector = FeatureSelector(estimator=lightgbm())
    train = selector.dataset(X, y, **params(X.copy(), y)).take(np.arange(80))
    ours = selector.model(train, np.ones(4, bool)).estimator_
    by_hand = lightgbm().fit(X[:80], y[:80], **params(X[:80], y[:80]))
    assert list(ours.evals_result_.values()) == list(by_hand.evals_result_.values())


def test_tune_limits_a_parameter_to_the_labelled_rows_and_the_selected_columns():
    X, y = numbers()
    X = X.assign(code=np.arange(150) % 4)
    labels = np.where(np.arange(150) < 10, np.nan, y)
    pipeline = make_pipeline("passthrough", lightgbm())
    params = {"lgbmclassifier__init_score": X.c.to_numpy(), "lgbmclassifier__categorical_feature": [4]}
    options = {"n_trials": 1, "outer_folds": 2, "n_jobs": 1, "track": False, "cv": 2}
    result = tune(
        X, labels, estimator=pipeline, fit_params=params, keep=["b", "code"], max_features=2, **options
    )
    selected = X[["b", "code"]]
    by_hand = lightgbm().fit(selected[10:], y[10:], init_score=X.c[10:], categorical_feature=[1])
    assert np.array_equal(result.model.predict_proba(X), by_hand.predict_proba(selected))


@pytest.mark.parametrize("estimator", ["knn", "linear", "forest", "auto", LogisticRegression(), SVC()])
def test_a_parameter_that_the_model_lacks_is_refused_by_name(estimator):
    with pytest.raises((TypeError, ValueError), match="patience_rounds"):
        FeatureSelector(estimator=estimator).fit(*numbers(), patience_rounds=3)
