"""On drawn tables and estimators, we score as `cross_val_score` does, and serve what is in memory."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.models.estimator.cases import catboost, histogram, lightgbm, model_of, quick_search, xgboost
from tests.tracking.serving import answers_by_format, served

N_ROWS = 80
LEVELS = [["north", "south", "Zürich"], ["02134", "02139", "10001"], [10, 20, 30], ["true", "1.10", "x y"]]
NAMES = [
    lambda index: f"column_{index}",
    lambda index: f"größe ({index})",
    lambda index: index,
    lambda index: 7 - index,
]


def with_gaps(rng, column):
    return column.mask(rng.random(N_ROWS) < 0.15)


def number_column(rng):
    values = pd.Series(rng.normal(size=N_ROWS))
    whole = (3 * values).round()
    forms = [values, values.astype("float32"), whole.astype("int64"), values > 0, with_gaps(rng, values)]
    return [*forms, with_gaps(rng, whole).astype("Int64")][rng.integers(6)]


def category_column(rng, may_have_gaps):
    levels = LEVELS[rng.integers(len(LEVELS))]
    column = pd.Series(rng.choice(levels, N_ROWS, p=[0.55, 0.42, 0.03])).astype(pd.CategoricalDtype(levels))
    return with_gaps(rng, column) if may_have_gaps and rng.random() < 0.5 else column


def drawn_table(rng, names, may_have_gaps=True):
    columns = [number_column(rng) for _ in range(3)] + [category_column(rng, may_have_gaps) for _ in range(2)]
    signal = columns[0].astype(float).fillna(1) + columns[3].cat.codes + rng.normal(size=N_ROWS)
    X = pd.DataFrame({names(index): columns[place] for index, place in enumerate(rng.permutation(5))})
    return X.set_axis(rng.permutation(N_ROWS)), (signal > signal.median()).to_numpy().astype(int)


def pipeline(X):
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        remainder="passthrough",
    )
    return make_pipeline(columns, LogisticRegression())


ESTIMATORS = {
    "lightgbm": lambda X: lightgbm(),
    "xgboost": lambda X: xgboost(),
    "catboost": lambda X: catboost(cat_features=tuple(X.select_dtypes("category"))),
    "histogram": lambda X: histogram(),
    "pipeline": pipeline,
    "search": lambda X: GridSearchCV(lightgbm(), {"num_leaves": [2, 8]}, cv=2),
}


@pytest.mark.parametrize("seed", range(12))
def test_the_search_scores_as_cross_val_score_does_and_the_model_is_served_as_it_is(seed):
    rng = np.random.default_rng(seed)
    name = list(ESTIMATORS)[seed % len(ESTIMATORS)]
    # By hand, CatBoost takes no gap in a category, and some of these take only strings for names.
    names = NAMES[rng.integers(4 if name in ("lightgbm", "xgboost", "search") else 2)]
    X, y = drawn_table(rng, names, may_have_gaps=name != "catboost")
    scoring = ["roc_auc", "accuracy", "neg_log_loss"][rng.integers(3)]

    selector = quick_search(ESTIMATORS[name](X), scoring=scoring, min_features=3, iterations=1).fit(X, y)
    selected = X[selector.selected_features_]
    by_hand = ESTIMATORS[name](selected)
    expected = cross_val_score(
        by_hand, selected, y, cv=selector.splits_, scoring=scoring, error_score="raise"
    )
    assert selector.search_score_ == pytest.approx(expected.mean(), abs=1e-6)

    model = selector.model(selector.dataset(X, y))
    assert np.array_equal(model.predict_proba(X), by_hand.fit(selected, y).predict_proba(selected))
    check_served(model, X)


@pytest.mark.parametrize("seed", range(10))
def test_a_named_model_is_served_as_it_is(seed):
    rng = np.random.default_rng(seed)
    X, y = drawn_table(rng, [*NAMES, lambda index: ("group", index)][seed // 2])
    moments = pd.Series(pd.to_datetime(rng.integers(0, 900, N_ROWS), unit="D"), X.index)
    extras = [
        moments,
        moments.dt.tz_localize("Asia/Tokyo"),
        moments - moments.min(),
        moments.dt.to_period("M"),
    ]
    X[X.columns[1]] = extras[seed % 4]
    estimator = ["knn", "linear", "boosting", lightgbm()][rng.integers(4)]
    check_served(model_of(estimator, X, y, X.columns.tolist()), X)


def check_served(model, X):
    server = served(model)
    for form, predictions in answers_by_format(server, X).items():
        assert predictions == model.predict(X).tolist(), form
    for form, rows in answers_by_format(server, X, "predict_proba").items():
        assert pd.DataFrame(rows).to_numpy() == pytest.approx(model.predict_proba(X)), form
        assert list(rows[0]) == [json.dumps(label) for label in model.classes_.tolist()]
