"""With default settings, the score and the columns hold on tables that invite a wrong one."""

import numpy as np
import pytest
from sklearn.linear_model import HuberRegressor, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score, fbeta_score, make_scorer
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.dependence import tables
from fs_automl import FeatureSelector, tune

QUICK = {"estimator": "knn", "max_evaluations": 150, "random_state": 0}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def quick_tune(X, y, **options):
    return tune(X, y, n_trials=1, outer_folds=3, n_jobs=1, track=False, progress=False, **QUICK | options)


def delivered(X, y, **options):
    selector = FeatureSelector(**QUICK | options).fit(X, y)
    return selector, selector.model(selector.dataset(X, y))


def rare_class(rng, n_rows):
    X = tables.noise(rng, n_rows, 5)
    return X, np.where(rng.random(n_rows) < 1 / (1 + np.exp(3.6 - 1.5 * X.b - 0.5 * X.d)), "bad", "good")


@pytest.mark.parametrize("table", [tables.oversampled, tables.speakers, tables.named_visits])
def test_noise_in_dependent_rows_scores_at_chance(rng, table):
    result = quick_tune(*table(rng)[:2])
    assert result.test_score < 0.65
    assert not {"speaker", "name"} & set(result.selected_features)


def test_a_drifting_series_is_tested_on_the_users_later_rows(rng):
    X, y, times = tables.shuffled(rng, *tables.random_walk(rng))
    result = quick_tune(X, y)
    assert result.test_score < 0.3
    assert all(times[fold.train].max() < times[fold.test].min() for fold in result.folds)


def test_a_selector_steers_on_honest_splits(rng):
    X, y, _ = tables.speakers(rng)
    assert FeatureSelector(**QUICK).fit(X, y).search_score_ < 0.9
    assert FeatureSelector(cv=5, **QUICK).fit(X, y).search_score_ > 0.98


def test_a_selector_takes_an_order(rng):
    X, y = tables.plain(rng)
    selector = FeatureSelector(**QUICK).fit(X, y, order_by="a")
    assert all(X.a[train].max() < X.a[test].min() for train, test in selector.splits_)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda b: b.mask(b.index == 7, 9999),
        lambda b: b.mask(b.index % 10 == 0, -999),
        lambda b: np.exp(2.5 * b),
    ],
)
def test_wild_values_do_not_change_the_columns(rng, spoil):
    X, y = tables.plain(rng)
    assert delivered(X.assign(b=spoil(X.b)), y, max_features=2)[0].selected_features_ == ["b", "d"]


@pytest.mark.parametrize(
    "options", [{}, {"estimator": HuberRegressor(), "scoring": "neg_median_absolute_error"}]
)
@pytest.mark.parametrize("is_cauchy", [False, True])
def test_an_outlying_target_does_not_change_the_columns_and_is_named(rng, is_cauchy, options):
    X = tables.noise(rng, 500, 6)
    y = X.b + X.d + 0.5 * (rng.standard_cauchy(500) if is_cauchy else rng.normal(size=500))
    y = y if is_cauchy else y.mask(y.index == 7, 9999)
    selector = FeatureSelector(max_features=2, **QUICK | options).fit(X, y)
    assert selector.selected_features_ == ["b", "d"]
    assert any(f"such as {y[y.abs().idxmax()]:g}" in note for note in selector.notes_)


def test_a_sentinel_in_the_target_does_not_reach_the_delivered_model(rng):
    X = tables.noise(rng, 300, 4)
    y = X.b + X.d
    assert delivered(X, y.mask(y.index == 7, 9999))[1].score(X, y) > 0.9


@pytest.mark.parametrize("estimator", ["knn", "linear"])
def test_a_rare_class_is_predicted_and_its_probability_is_true(rng, estimator):
    X, y = rare_class(rng, 1000)
    fresh_X, fresh_y = rare_class(rng, 5000)
    selector, model = delivered(X, y, estimator=estimator)
    weighted = LogisticRegression(class_weight="balanced").fit(X, y)
    score = balanced_accuracy_score(fresh_y, model.predict(fresh_X))
    assert score > balanced_accuracy_score(fresh_y, weighted.predict(fresh_X)) - 0.04
    assert selector.search_score_ == pytest.approx(score, abs=0.07)
    assert model.predict_proba(fresh_X)[:, 0].mean() == pytest.approx((y == "bad").mean(), abs=0.015)


@pytest.mark.parametrize("scoring", ["f1", "roc_auc", make_scorer(fbeta_score, beta=2, pos_label="bad")])
def test_the_threshold_suits_the_score(rng, scoring):
    X, y = rare_class(rng, 1000)
    fresh_X, fresh_y = rare_class(rng, 5000)
    model = delivered(X, y, estimator="linear", scoring=scoring)[1]
    at_a_half = f1_score(fresh_y, LogisticRegression().fit(X, y).predict(fresh_X), pos_label="bad")
    assert f1_score(fresh_y, model.predict(fresh_X), pos_label="bad") > at_a_half + 0.05


def test_f1_is_about_the_rare_class_unless_pos_label_says_otherwise(rng):
    X, y = rare_class(rng, 600)
    rare = FeatureSelector(scoring="f1", **QUICK).fit(X, y)
    common = FeatureSelector(scoring="f1", pos_label="good", **QUICK).fit(X, y)
    assert rare.search_score_ < 0.6 < 0.9 < common.search_score_
    assert any("'bad'" in note for note in rare.notes_)


def test_several_rare_classes_are_predicted(rng):
    X = tables.noise(rng, 6000, 4)
    y = np.digitize(X.b + rng.normal(size=6000), [-2.3, 2.3])
    model = delivered(X[:1000], y[:1000], estimator="linear")[1]
    assert balanced_accuracy_score(y[1000:], model.predict(X[1000:])) > 0.68


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_the_delivered_model_ignores_how_classes_are_spelt(rng, scoring):
    X, y = rare_class(rng, 600)
    options = {"n_neighbors": 2, "scoring": scoring, "keep": ["b", "d"], "max_features": 2}
    flagged = [
        delivered(X, np.where(y == "bad", name, y), **options)[1].predict(X) == name
        for name in ("bad", "zbad")
    ]
    np.testing.assert_array_equal(*flagged)


def test_a_users_own_estimator_keeps_its_own_predictions(rng):
    X, y = rare_class(rng, 600)
    selector, model = delivered(X, y, estimator=KNeighborsClassifier(), scale=None)
    columns = selector.selected_features_
    np.testing.assert_array_equal(
        model.predict(X), KNeighborsClassifier().fit(X[columns], y).predict(X[columns])
    )


def test_a_box_that_is_ticked_or_empty_is_a_feature(rng):
    X, y = tables.plain(rng)
    box = np.where(y ^ (rng.random(500) < 0.05), 1, np.nan)
    result = quick_tune(X[["a", "c"]].assign(box=box), y)
    assert "box" in result.selected_features
    assert result.test_score > 0.9
