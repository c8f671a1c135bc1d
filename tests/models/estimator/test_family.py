"""A user's estimator gets the user's own table, or else our preparation of it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.svm import SVC

from fs_automl import FeatureSelector, SubsetScorer, tune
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


def by_dtype():
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        (SimpleImputer(), make_column_selector(dtype_include="number")),
    )
    return make_pipeline(columns, LogisticRegression())


class Watcher(ClassifierMixin, BaseEstimator):
    """Takes any table, and records those that it is fitted on."""

    seen = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen.append(X)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[np.zeros(len(X), int)]


@pytest.fixture
def seen():
    Watcher.seen.clear()
    return Watcher.seen


@pytest.mark.parametrize(
    "estimator",
    [
        lightgbm(),
        lightgbm(subsample=0.5, subsample_freq=1),
        xgboost(subsample=0.5),
        catboost(cat_features=("shop",)),
        histogram(),
        by_dtype(),
        GridSearchCV(lightgbm(), {"num_leaves": [2, 8]}, cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_the_delivered_model_is_the_one_fitted_by_hand(estimator):
    X, y = mixed()
    columns = ["b", "c", "shop"]
    new = mixed(40, seed=1)[0]
    model = model_of(estimator, X, y, columns, random_state=7)
    by_hand = clone(estimator).fit(X[columns], y)
    assert np.array_equal(model.predict_proba(new), by_hand.predict_proba(new[columns]))
    assert np.array_equal(clone(model).fit(X, y).predict_proba(new), model.predict_proba(new))


@pytest.mark.parametrize("algo", ["auto", "random"])
def test_every_fit_gets_the_users_cells_and_an_allowed_mask(algo, seen):
    X, y = mixed()
    X = X.assign(day=pd.date_range("2020", periods=150), note=pd.array(["x", "y", None] * 50, "string"))
    selector = quick_search(
        Watcher(), min_features=3, max_features=4, keep=["a"], feature_groups=[["c", "d"]]
    )
    selector.set_params(algo=algo).fit(X, y)
    for part in seen:
        pd.testing.assert_frame_equal(part, X.loc[part.index, part.columns])
    subsets = {frozenset(part.columns) for part in seen}
    assert len(subsets) > 1
    assert all(3 <= len(each) <= 4 and "a" in each and ("c" in each) == ("d" in each) for each in subsets)
    assert "Watcher gets the columns as they are." in selector.notes_


def test_a_model_that_needs_three_columns_never_gets_fewer():
    X, _ = numbers()
    options = {"n_trials": 2, "outer_folds": 2, "n_jobs": 1, "track": False}
    result = tune(X, X.b + X.d + X.a / 9, estimator=PLSRegression(3), min_features=3, **options)
    assert {"b", "d"} < set(result.selected_features)


@pytest.mark.parametrize("estimator", [histogram(), LogisticRegression(), "knn", "linear", "boosting", "svm"])
def test_a_box_that_is_ticked_or_empty_keeps_its_signal(estimator):
    X, y = numbers(200)
    is_ticked = (y == 1) ^ (np.arange(200) % 33 == 0)
    X = X[["a", "c"]].assign(box=np.where(is_ticked, 1, np.nan))
    selector = FeatureSelector(estimator=estimator, max_features=1, cv=2, random_state=0).fit(X, y)
    assert selector.selected_features_ == ["box"]
    assert selector.model(selector.dataset(X, y)).score(X, y) > 0.96


def test_trees_get_text_as_categories_and_dates_as_seconds():
    X, y = mixed()
    days = np.random.default_rng(0).integers(0, 99, 150)
    raw = X.assign(shop=X.shop.astype(str), day=pd.to_datetime(days, unit="D")).rename(
        columns={"b": "b: [cm]"}
    )
    converted = X.assign(day=days * 86400.0)
    model = model_of(lightgbm(), raw, y, list(raw))
    assert np.array_equal(model.predict_proba(raw), lightgbm().fit(converted, y).predict_proba(converted))
    assert any("text as categories" in note for note in quick_search(lightgbm()).fit(raw, y).notes_)


def test_catboost_takes_a_category_with_gaps_and_a_list_of_names():
    X, y = mixed()
    X = X.assign(shop=X.shop.mask(X.a > 1))
    filled = X[["b", "shop"]].assign(shop=X.shop.cat.add_categories("").fillna(""))
    model = model_of(catboost(cat_features=["shop"]), X, y, ["b", "shop"])
    by_hand = catboost(cat_features=["shop"]).fit(filled, y)
    assert np.array_equal(model.predict_proba(X), by_hand.predict_proba(filled))


@pytest.mark.parametrize("estimator", [SVC(), RandomForestClassifier(3), LogisticRegression()])
def test_one_that_cannot_take_the_table_gets_our_preparation(estimator):
    X, y = mixed()
    selector = quick_search(estimator, min_features=5).fit(X, y)
    assert any("gets prepared columns" in note for note in selector.notes_)
    # Four numbers, a mark for the gaps of one, and three levels.
    assert selector.model(selector.dataset(X, y)).estimator_.n_features_in_ == 8


@pytest.mark.parametrize(("estimator", "value"), [(SVC(), np.nan), (MultinomialNB(), -1)])
def test_one_odd_cell_decides_for_every_fold(estimator, value):
    X, y = numbers(900)
    X = X.abs()
    X.loc[899, "c"] = value
    selector = FeatureSelector(estimator=estimator, max_features=1, random_state=0)
    data = selector.dataset(X, y)
    train = data.take(np.arange(300))
    assert selector.held_out_score(train, data.take(np.arange(800, 900)), X.columns == "c") > 0


@pytest.mark.parametrize("estimator", [SVC(), KNeighborsClassifier(), LogisticRegression()])
def test_numbers_are_scaled_only_when_asked(estimator):
    X, y = numbers()
    X["b"] *= 1000
    plain = clone(estimator).fit(X, y)
    scaled = make_pipeline(MinMaxScaler(), clone(estimator)).fit(X, y)
    assert np.array_equal(model_of(estimator, X, y, list(X)).predict(X), plain.predict(X))
    assert np.array_equal(model_of(estimator, X, y, list(X), scale="minmax").predict(X), scaled.predict(X))


def test_a_note_warns_of_unequal_ranges():
    X, y = numbers()
    assert not any("scale=" in note for note in quick_search(SVC()).fit(X, y).notes_)
    assert any("scale=" in note for note in quick_search(SVC()).fit(X.assign(b=X.b * 1000), y).notes_)


def test_a_gap_that_the_estimator_would_refuse_takes_the_median():
    X, y = numbers()
    model = model_of(SVC(), X, y, ["b", "d"])
    expected = model.decision_function(X.assign(b=X.b.median()))
    assert np.array_equal(model.decision_function(X.assign(b=None)), expected)


@pytest.mark.parametrize(
    "labels",
    [[1, 2], ["no", "yes"], [False, True], [3, 5, 9], ["p", "q", "r"]],
    ids=lambda labels: str(labels),
)
@pytest.mark.parametrize("estimator", [xgboost(), catboost()], ids=["xgboost", "catboost"])
def test_labels_come_back_as_they_were(estimator, labels):
    X, _ = numbers()
    y = np.array(labels)[pd.qcut(X.b, len(labels), labels=False)]
    predictions = model_of(estimator, X, y, ["b"]).predict(X)
    assert predictions.shape == y.shape
    assert type(predictions.tolist()[0]) is type(labels[0])
    assert (predictions == y).mean() > 0.9
    assert SubsetScorer(X, y, 2, estimator=estimator).scores(X.columns == "b") > 0.85


@pytest.mark.parametrize(
    "convert", [np.asarray, sparse.csr_matrix, pl.from_pandas], ids=["array", "csr", "polars"]
)
def test_other_containers_reach_the_estimator_too(convert):
    X, y = numbers()
    X = X.mask(X.abs() < 0.5, 0)
    # XGBoost takes the zeros of a sparse matrix for gaps.
    by_hand = xgboost().fit(convert(X[["b", "d"]]), y)
    selector = FeatureSelector(estimator=xgboost())
    model = selector.model(selector.dataset(convert(X), y), X.columns.isin(["b", "d"]))
    assert np.array_equal(model.predict_proba(convert(X)), by_hand.predict_proba(convert(X[["b", "d"]])))


def test_an_unseen_category_is_answered():
    X, y = mixed()
    new = X.assign(shop="east")
    gaps = X.assign(shop=pd.Categorical([None] * 150, X.shop.cat.categories))
    for estimator in (xgboost(), lightgbm(), histogram()):
        model = model_of(estimator, X, y, ["b", "shop"])
        assert np.array_equal(model.predict_proba(new), model.predict_proba(gaps))


def test_an_estimator_that_fits_in_no_form_gives_its_own_error_before_the_search():
    searched = []
    with pytest.raises(ValueError, match="'C' parameter"):
        FeatureSelector(estimator=SVC(C=-1), callbacks=searched.append).fit(*mixed())
    assert not searched


def test_an_inner_shuffle_follows_the_seed():
    X, y = numbers()
    search = GridSearchCV(SVC(), {"C": [1]}, cv=KFold(2, shuffle=True))
    assert len({model_of(search, X, y, ["b"]).estimator_.best_score_ for _ in range(3)}) == 1


@pytest.mark.parametrize(
    "scoring", ["neg_mean_poisson_deviance", "explained_variance", "neg_mean_absolute_percentage_error"]
)
def test_counts_with_a_score_of_regression_get_a_regressor(scoring):
    X, y = numbers()
    assert is_regressor(model_of("knn", X, 1 + y + (X.a > 0), ["b"], scoring=scoring))


def test_a_scorer_may_need_margins():
    scorer = make_scorer(roc_auc_score, response_method="decision_function")
    assert quick_search(SVC(), scoring=scorer, min_features=4).fit(*numbers()).search_score_ > 0.9


def test_a_splitter_reads_the_real_table():
    class BySign:
        def split(self, X, y, groups=None):
            yield np.flatnonzero(X["a"] < 0), np.flatnonzero(X["a"] >= 0)

        def get_n_splits(self, *_):
            return 1

    X, y = numbers()
    ((_, test),) = quick_search(SVC(), cv=BySign()).fit(X, y).splits_
    assert test.tolist() == np.flatnonzero(X.a >= 0).tolist()


def test_a_survival_target_is_refused_by_name():
    X, y = numbers()
    with pytest.raises(ValueError, match=r"(?i)survival"):
        FeatureSelector().fit(X, np.rec.fromarrays([y > 0, X.a.abs()], names="event,time"))


def test_tune_delivers_the_users_model_and_labels_mean_labels():
    X, y = mixed()
    X = X.assign(leak=y + X.a / 9).iloc[:, [0, 1, 5, 2, 3, 4]].set_axis(range(1, 7), axis=1)
    result = tune(X, y, estimator=lightgbm(), drop=[3], n_trials=1, outer_folds=0, n_jobs=1, track=False)
    selected = X[result.model.selected_features_]
    assert set(selected) == set(result.selected_features) <= {1, 2, 4, 5, 6}
    assert np.array_equal(result.model.predict_proba(X), lightgbm().fit(selected, y).predict_proba(selected))
    assert "LGBMClassifier gets the columns as they are." in result.notes
