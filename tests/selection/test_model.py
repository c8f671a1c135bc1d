"""Real tables in, and a model that predicts from them out."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score

from fs_automl import FeatureSelector
from fs_automl.selection import model as model_module


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "noise": rng.random(300),
            "town": rng.choice(list("abcde"), 300),
            "dose": rng.random(300),
            "smoker": rng.random(300) < 0.5,
            "seen": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(999, size=300), "D"),
            "constant": 1,
        },
        index=rng.permutation(300),
    )
    y = np.where(X.town.isin(["a", "d"]) ^ (X.dose > 0.5), "ill", "well")
    X.loc[7, "dose"] = np.nan
    return X, y


@pytest.fixture(scope="module")
def selector(table):
    return FeatureSelector(iterations=15, random_state=0).fit(*table)


def test_a_text_column_is_selected_whole_under_its_name(selector, table):
    assert selector.selected_features_ == selector.get_feature_names_out().tolist() == ["town", "dose"]
    assert selector.transform(table[0]).shape == (300, 2)


def test_reordered_columns_are_never_misread(selector, table):
    X, y = table
    model = selector.model(selector.dataset(X, y))
    assert is_classifier(model)
    assert (model.predict(X[["dose", "town"]]) == model.predict(X)).all()
    assert model.score(X, y) > 0.95
    with pytest.raises(ValueError, match="same order"):
        selector.transform(X.iloc[:, ::-1])


def test_infinity_is_refused_by_name(table):
    with pytest.raises(ValueError, match="'noise' holds infinity"):
        FeatureSelector().fit(table[0].assign(noise=np.inf), table[1])


@pytest.mark.parametrize("estimator", ["knn", "svm", "linear", "forest", "boosting"])
def test_the_held_out_score_is_the_delivered_models(table, estimator):
    X, y = table
    selector = FeatureSelector(estimator=estimator, random_state=0)
    support = X.columns.isin(["town", "dose"])
    data = selector.dataset(X, y)
    train = data.take(np.arange(200))
    test = data.take(np.arange(200, 300))
    expected = accuracy_score(y[200:], selector.model(train, support).predict(X[200:]))
    assert selector.held_out_score(train, test, support) == pytest.approx(expected)


def test_an_array_may_have_all_columns_or_the_selected_ones():
    X = np.random.default_rng(0).random((100, 5))
    selector = FeatureSelector(iterations=5, random_state=0).fit(X, X[:, 3] > 0.5)
    model = selector.model(selector.dataset(X, X[:, 3] > 0.5))
    assert (model.predict(X) == model.predict(X[:, [3]])).all()


def test_classes_of_one_or_two_rows_are_named():
    y = np.repeat(["a", "b", "pair", "single"], [30, 30, 2, 1])
    selector = FeatureSelector(iterations=3).fit(np.random.default_rng(0).random((63, 4)), y)
    assert "(pair, single)" in selector.notes_[0]


def test_a_split_may_train_on_one_class():
    X = np.random.default_rng(0).random((40, 3))
    selector = FeatureSelector(estimator="linear", iterations=2, random_state=0).fit(X, np.arange(40) == 0)
    assert 0 < selector.search_score_ < 1


def test_a_score_that_cannot_work_fails_before_the_search(table):
    searched = []
    with pytest.raises(ValueError, match="needs probabilities"):
        FeatureSelector(estimator="svm", scoring="neg_log_loss", callbacks=searched.append).fit(*table)
    assert not searched


def test_a_model_of_a_later_format_is_refused(selector, table, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(model_module, "FORMAT", 99)
        stored = pickle.dumps(selector.model(selector.dataset(*table)))
    with pytest.raises(ValueError, match="format 99"):
        pickle.loads(stored)
