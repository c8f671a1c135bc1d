"""A setting that refers to columns follows them into a subset, or is refused by name."""

from functools import partial

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBRegressor

from fs_automl import FeatureSelector, SubsetScorer, tune
from tests.models.estimator.cases import catboost, histogram, lightgbm, model_of, numbers, xgboost

SUBSET = ["b", "d", "code"]


def coded():
    X, _ = numbers()
    rng = np.random.default_rng(1)
    X = X.assign(other=rng.integers(0, 3, 150), code=rng.integers(0, 5, 150))
    return X, (X.b + X.d + 2 * X.code.isin([1, 3]) > 0.8).to_numpy().astype(int)


def with_columns(*transformers, remainder="drop"):
    return make_pipeline(make_column_transformer(*transformers, remainder=remainder), LogisticRegression())


def scaled_then(**settings):
    return make_pipeline(StandardScaler(), histogram(**settings))


def searched(**settings):
    return GridSearchCV(lightgbm(**settings), {"num_leaves": [4]}, cv=2)


def voting(**settings):
    return VotingClassifier([("trees", histogram(**settings)), ("line", LogisticRegression())], voting="soft")


@pytest.mark.parametrize(
    ("make", "name", "for_all", "for_subset"),
    [
        (lightgbm, "monotone_constraints", [1, -1, 0, 1, 0, 0], [-1, 1, 0]),
        (lightgbm, "mc", "1,-1,0,1,0,0", [-1, 1, 0]),
        (lightgbm, "feature_contri", [1, 0.1, 1, 1, 1, 0.5], [0.1, 1, 0.5]),
        (lightgbm, "interaction_constraints", [[0, 2], [1, 4], [3, 5]], [[0], [1, 2]]),
        (lightgbm, "interaction_constraints", "[0,1],[3,5]", [[0], [1, 2]]),
        (lightgbm, "categorical_feature", "4,5", "2"),
        (xgboost, "monotone_constraints", (1, -1), (-1, 0, 0)),
        (xgboost, "monotone_constraints", "(1,-1,0,1,0,0)", (-1, 1, 0)),
        (xgboost, "monotone_constraints", {"a": 1, "d": -1}, {"d": -1}),
        (xgboost, "interaction_constraints", "[[0, 1], [3, 5]]", "[[0], [1, 2]]"),
        (xgboost, "interaction_constraints", [["a", "b"], ["d", "code"]], [["b"], ["d", "code"]]),
        (xgboost, "feature_types", list("qqqqcc"), list("qqc")),
        (catboost, "cat_features", [4, 5], [2]),
        (catboost, "cat_features", ("other",), None),
        (catboost, "monotone_constraints", "a:1,d:-1", [0, -1, 0]),
        (catboost, "feature_weights", {"a": 0.5, "b": 0.1}, {"b": 0.1}),
        (histogram, "categorical_features", ["other", "code"], ["code"]),
        (histogram, "categorical_features", [False] * 4 + [True, False], None),
        (histogram, "monotonic_cst", {"a": 1, "b": -1}, {"b": -1}),
        (histogram, "interaction_cst", [{0, 1}, {3, 5}], [{0}, {1, 2}]),
        (
            partial(RandomForestClassifier, 3, random_state=0),
            "monotonic_cst",
            [1, -1, 0, 1, 0, 0],
            [-1, 1, 0],
        ),
        (scaled_then, "monotonic_cst", [1, -1, 0, 1, 0, 0], [-1, 1, 0]),
        (searched, "monotone_constraints", [1, -1, 0, 1, 0, 0], [-1, 1, 0]),
        (voting, "categorical_features", [4, 5], [2]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*categorical_feature")
def test_a_setting_follows_its_columns(make, name, for_all, for_subset):
    X, y = coded()
    expected = make(**{name: for_subset}).fit(X[SUBSET], y).predict_proba(X[SUBSET])
    model = model_of(make(**{name: for_all}), X, y, SUBSET)
    assert np.array_equal(model.predict_proba(X), expected)


@pytest.mark.parametrize(
    ("for_all", "for_subset"),
    [
        (["a", "b", "d"], ["b", "d"]),
        ([0, -3], ["d"]),
        (slice("a", "c"), ["b"]),
        (slice(2, 4), ["d"]),
        ([True, True, True, False, False, False], ["b"]),
        (["a"], []),
    ],
)
def test_a_column_transformer_follows_names_and_positions(for_all, for_subset):
    X, y = coded()
    orders = [[2, 1, 0], [0, 2, 4, 1, 3]]
    whole = with_columns(
        (StandardScaler(), for_all), (OrdinalEncoder(categories=[sorted(o) for o in orders]), [4, 5])
    )
    part = with_columns((StandardScaler(), for_subset), (OrdinalEncoder(), ["code"]))
    model = model_of(whole, X, y, SUBSET)
    expected = part.fit(X[SUBSET], y).predict_proba(X[SUBSET])
    assert np.array_equal(model.predict_proba(X), expected)
    assert np.array_equal(clone(model).fit(X, y).predict_proba(X), expected)


def test_a_single_column_of_free_text_stays_a_vector():
    X, y = numbers()
    X["review"] = np.where(y, "a good thing", "a poor thing")
    pipeline = with_columns((CountVectorizer(), "review"), remainder="passthrough")
    scores = SubsetScorer(X, y, 2, estimator=pipeline).scores([X.columns == "review", X.columns == "a"])
    assert scores[0] == 1
    assert scores[1] < 0.7


@pytest.mark.parametrize(
    "estimator", [with_columns((OneHotEncoder(), ["code"])), lightgbm(interaction_constraints=[[1, 2]])]
)
def test_a_subset_that_the_estimator_may_not_use_is_a_constant_guess(estimator):
    X, y = coded()
    model = model_of(estimator, X, y, ["a"])
    assert model.predict_proba(X)[:, 1] == pytest.approx(y.mean())


def test_one_columns_constraint_never_lands_on_another():
    X, _ = numbers()
    estimator = xgboost(XGBRegressor, n_estimators=20, monotone_constraints=(1,))
    selector = FeatureSelector(estimator=estimator, max_features=1, cv=2, random_state=0).fit(X, -3 * X.b)
    assert selector.model(selector.dataset(X, -3 * X.b)).score(X, -3 * X.b) > 0.99


def test_positions_count_the_columns_that_were_left_out_but_not_the_label():
    X, y = numbers()
    frame = X.assign(label=y)[["label", *X]].assign(a=1)
    estimator = lightgbm(monotone_constraints=[0, -1, 0, 1])
    options = {"n_trials": 1, "outer_folds": 0, "n_jobs": 1, "track": False, "cv": 2}
    result = tune(frame, "label", estimator=estimator, drop=["c"], min_features=2, **options)
    assert result.model.estimator_.monotone_constraints == [-1, 1]


def test_a_constraint_follows_a_number_through_our_preparation():
    X, y = numbers()
    X.insert(0, "town", np.resize(["x", "y", "z"], 150))
    forest = RandomForestClassifier(3, monotonic_cst=[0, 0, 1, 0, -1])
    assert model_of(forest, X, y, ["town", "b", "d"]).estimator_.monotonic_cst == [0, 0, 0, 1, -1]
    with pytest.raises(ValueError, match=r"cannot take the columns.*monotonic_cst constrains 'town'"):
        model_of(forest.set_params(monotonic_cst=[1, 0, 0, 0, 0]), X, y, ["b"])


class Ratio(TransformerMixin, BaseEstimator):
    def __init__(self, columns):
        self.columns = columns

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X.assign(ratio=X[self.columns[0]] / X[self.columns[1]])


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (lightgbm(monotone_constraints=[1, 0]), "monotone_constraints has 2 values, but there are 4"),
        (lightgbm(forcedsplits_filename="splits.json"), "forcedsplits_filename is tied"),
        (histogram(categorical_features=["town"]), "categorical_features names 'town'"),
        (
            make_pipeline(PCA(), histogram(monotonic_cst=[1] * 4)),
            "classifier__monotonic_cst goes by position",
        ),
        (make_pipeline(ColumnTransformer([("n", "passthrough", [9])]), lightgbm()), "has the position 9"),
        (GridSearchCV(histogram(), {"monotonic_cst": [[1, 0, 0, 0]]}), "param_grid varies monotonic_cst"),
        (GridSearchCV(histogram(), {}, cv=[([0], [1])]), "cv lists rows"),
        (make_pipeline(Ratio(["a", "b"]), lightgbm()), "ratio__columns names columns"),
    ],
)
def test_what_cannot_follow_is_refused_by_name_before_the_search(estimator, message):
    with pytest.raises(ValueError, match=message):
        FeatureSelector(estimator=estimator).dataset(*numbers())


def test_a_step_may_name_columns_that_are_kept():
    X, y = numbers()
    pipeline = make_pipeline(Ratio(["a", "b"]), lightgbm())
    model = model_of(pipeline, X, y, ["a", "b"], keep=["a", "b"])
    expected = pipeline.fit(X[["a", "b"]], y).predict_proba(X[["a", "b"]])
    assert np.array_equal(model.predict_proba(X), expected)
    assert np.array_equal(clone(model).fit(X, y).predict_proba(X), expected)
