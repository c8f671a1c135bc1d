"""`FeatureSelector` as a scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from fs_automl import FeatureSelector

X, Y = load_wine(return_X_y=True)


def quick(**options):
    return FeatureSelector(**{"population": 10, "iterations": 8, "random_state": 0} | options)


@parametrize_with_checks([quick(iterations=2), quick(algo="lrgoa", iterations=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("algo", ["auto", "hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"])
def test_the_returned_mask_has_the_reported_score_on_the_reported_splits(algo):
    noisy = X + np.random.default_rng(0).normal(0, 1e-3, X.shape)  # scikit-learn breaks ties otherwise
    selector = quick(algo=algo, alpha=0.9).fit(noisy, Y)
    mask = selector.get_support()
    score = cross_val_score(
        KNeighborsClassifier(), minmax_scale(noisy)[:, mask], Y, cv=selector.splits_
    ).mean()
    assert selector.search_score_ == pytest.approx(score, abs=1e-12)
    assert selector.fitness_ == pytest.approx(0.9 * (1 - score) + 0.1 * mask.mean(), abs=1e-12)
    assert algo == "auto" or selector.history_[-1, 1] == selector.fitness_


def test_grid_search_and_refits_keep_nothing_stale():
    pipeline = make_pipeline(quick(), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"featureselector__max_features": [1, 3]}, cv=3).fit(X, Y)
    selector = search.best_estimator_[0]
    fresh = quick(max_features=selector.max_features).fit(X[:, ::-1], Y)
    assert selector.fit(X[:, ::-1], Y).get_support().tolist() == fresh.get_support().tolist()


def test_groups_are_routed():
    groups = np.arange(len(Y)) % 12
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(quick(), KNeighborsClassifier())
        options = {"params": {"groups": groups}, "return_estimator": True, "return_indices": True}
        run = cross_validate(pipeline, X, Y, cv=GroupKFold(2), **options)
    seen = groups[run["indices"]["train"][0]]
    assert all(not set(seen[a]) & set(seen[b]) for a, b in run["estimator"][0][0].splits_)


def test_sample_weights_are_routed_and_decide_the_selection():
    noise = np.random.default_rng(0).normal(size=(400, 4))
    first = np.arange(400) < 200
    y = np.where(first, noise[:, 0], noise[:, 1]) > 0
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(
            quick(max_features=1).set_fit_request(sample_weight=True), KNeighborsClassifier()
        )
        chosen = [
            pipeline.fit(noise, y, sample_weight=rows + 0.01)[0].selected_features_
            for rows in (first, ~first)
        ]
    assert chosen == [["x0"], ["x1"]]


@pytest.mark.parametrize("algo", ["auto", "lrgoa"])
@pytest.mark.parametrize(
    "labels",
    [
        np.array([-1, 0, 1])[Y],
        np.array([3, 7, 1_000_000])[Y],
        np.array(["a", "b", "c"])[Y],
        pd.Categorical.from_codes(Y, ["low", "middle", "high"]),
    ],
)
def test_the_spelling_of_labels_changes_nothing(labels, algo):
    assert (quick(algo=algo).fit(X, labels).support_ == quick(algo=algo).fit(X, Y).support_).all()


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_the_container_changes_nothing(container):
    selector = quick().fit(container(X), Y)
    mask = quick().fit(X, Y).support_
    reduced = selector.transform(container(X))
    np.testing.assert_array_equal(reduced.toarray() if sparse.issparse(reduced) else reduced, X[:, mask])


@pytest.mark.parametrize("options", [{}, {"algo": "abba"}, {"estimator": "linear"}])
def test_a_seed_fixes_the_result_whatever_the_workers(options):
    state = np.random.get_bit_generator().state["state"]["key"].copy()
    one, two = (quick(n_jobs=jobs, **options).fit(X, Y) for jobs in (1, 2))
    quick(random_state=None, **options).fit(X, Y)
    assert (one.support_ == two.support_).all()
    np.testing.assert_array_equal(one.history_, two.history_)
    assert (np.random.get_bit_generator().state["state"]["key"] == state).all()


def test_a_pickled_selector_transforms():
    selector = quick().fit(X, Y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(selector)).transform(X), X[:, selector.support_])


def test_a_callback_sees_masks_and_can_stop_the_search():
    seen = []
    selector = quick(callbacks=[lambda state: seen.append(state.solution) or len(seen) == 3]).fit(X, Y)
    assert (selector.stopped_by_, selector.n_evaluations_, seen[0].shape) == ("callback", 40, (13,))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algo": "lrgao"}, "Unknown algorithm"),
        ({"algo_params": {"trsut": 1}}, "Unknown parameter"),
        ({"keep": [0, 1, 2, 3], "max_features": 3}, "keep holds 4"),
        ({"keep": ["x99"]}, "not a column"),
        ({"min_features": 14}, "min_features"),
        ({"alpha": 2}, "alpha"),
        ({"scale": "log"}, "scale"),
        ({"estimator": "xgb"}, "estimator"),
        ({"estimator": LogisticRegression(), "task": "regression"}, "estimator is for classification"),
        ({"costs": [1, 2]}, "costs has 2"),
        ({"cv": 1}, "cv"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"random_state": -1}, "random_state"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_options_are_refused_before_any_search(options, message):
    with pytest.raises(ValueError, match=message):
        quick(**options).dataset(X, Y)
