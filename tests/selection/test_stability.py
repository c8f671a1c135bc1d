"""Error-controlled selection."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import multivariate_normal

from fs_automl import FeatureSelector, StabilitySelector, tune
from fs_automl.selection.stability import sampler
from fs_automl.selection.stability.discoveries import q_values_of


def table(n_rows=120, n_columns=40, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("g")
    return X, X.g1 - X.g2 + 0.5 * rng.normal(size=n_rows)


def fit(X, y, groups=None, **options):
    return StabilitySelector(random_state=0, **options).fit(X, y, groups)


@pytest.mark.parametrize("without", [-1, 0, 1])
def test_bayes_factors_match_the_marginal_likelihood(without):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 5))
    y = rng.normal(size=(12, 2))
    members = np.array([3, 1])
    ridge = 2.0
    regressions = sampler._regressions(X[:, members].T @ X, members, y.T @ X, (X**2).sum(axis=0), ridge)
    cumulative, log_total = sampler._bayes_factors(
        *regressions, members, without, ridge, np.ones(5), np.zeros(5)
    )

    def likelihood(columns):
        covariance = np.eye(12) + X[:, columns] @ X[:, columns].T / ridge
        return multivariate_normal(cov=covariance).pdf(y.T).prod()

    others = [column for place, column in enumerate(members) if place != without]
    expected = np.zeros(5)
    for column in set(range(5)) - set(others):
        design = X[:, [*others, column]]
        inverse = np.linalg.inv(design.T @ design + ridge * np.eye(len(others) + 1))
        square = ((inverse @ design.T @ y)[-1] ** 2).mean() + inverse[-1, -1]
        expected[column] = likelihood([*others, column]) / likelihood(others) * square * ridge
    assert np.diff(cumulative, prepend=0) * np.exp(log_total) / cumulative[-1] == pytest.approx(expected)


def test_q_values_are_running_means_and_tie_alike():
    found = q_values_of(np.array([0.8, 1.0, 0.3, 0.8]), 10**9)
    assert found == pytest.approx([0.4 / 3, 0, 0.7, 0.4 / 3], abs=1e-6)


@pytest.mark.parametrize("edges", [None, [0], [1.4], [-0.7, 0.7]])
def test_the_causes_are_found_for_numbers_and_classes(edges):
    X, y = table(240)
    selector = fit(X, y if edges is None else np.digitize(y, edges))
    assert selector.selected_features_ == ["g1", "g2"]
    assert sorted(selector.groups_) == [["g1"], ["g2"]]
    assert (selector.get_support() == (selector.q_values_ <= 0.1)).all()


def test_noise_gives_nothing_and_an_empty_table():
    found = [fit(table(seed=seed)[0], table(seed=seed + 50)[1]) for seed in range(5)]
    assert [selector.groups_ for selector in found] == [[]] * 5
    assert found[0].transform(table()[0]).shape == (120, 0)


@pytest.mark.parametrize(("distance", "groups"), [(0.0, ["g1 twin", "g2"]), (0.6, ["g1", "g2"])])
def test_a_near_copy_is_named_only_where_the_data_can_tell(distance, groups):
    X, y = table()
    selector = fit(X.assign(twin=X.g1 + distance * X.g9).drop(columns="g9"), y)
    assert sorted(" ".join(sorted(group)) for group in selector.groups_) == groups
    assert selector.selected_features_ == [group for group in groups if " " not in group]
    assert any("cannot tell which" in note for note in selector.notes_) == (distance == 0)


def test_a_covariate_explains_away_the_columns_that_only_follow_it():
    X, y = table()
    batch = np.array(["early", "late"])[np.arange(120) % 2]
    X = X.assign(g5=X.g5 + 4 * (batch == "late"))
    y = y + 3 * (batch == "late")
    assert "g5" in fit(X, y).selected_features_
    assert fit(X.assign(batch=batch), y, keep="batch").selected_features_ == ["g1", "g2", "batch"]


def test_repeated_rows_of_a_subject_are_no_fresh_evidence():
    X, _ = table(30)
    subjects = np.repeat(np.arange(30), 10)
    y = table(30, seed=1)[1].to_numpy()[subjects]
    assert fit(X.iloc[subjects], y, cv=5).get_support().any()
    assert not fit(X.iloc[subjects], y, subjects).get_support().any()


def test_rare_words_are_not_found_by_chance_in_a_rare_class():
    rng = np.random.default_rng(0)
    X = (rng.random((400, 600)) < 0.005) * 1.0
    y = rng.random(400) < 0.06
    X[:, 7] = y & (rng.random(400) < 0.6)
    assert fit(sparse.csr_array(X), y).selected_features_ == ["x7"]


def test_threads_and_the_other_selectors_give_the_same_q_values():
    X, y = table()
    selectors = [fit(X, y), fit(X, y, n_jobs=2), FeatureSelector(fdr=0.1, random_state=0).fit(X, y)]
    for first, second in combinations(selectors, 2):
        np.testing.assert_array_equal(first.q_values_, second.q_values_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 10}, "fdr must be"),
        ({"max_features": 3}, "leave out max_features"),
        ({"algo": "pso"}, "leave algo"),
    ],
)
def test_options_that_contradict_fdr_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        FeatureSelector(**{"fdr": 0.1} | options).fit(*table())


@pytest.mark.parametrize("signal", [True, False])
def test_tune_scores_tracks_and_reports_a_panel_or_none(signal, tmp_path):
    X, y = table(n_columns=12)
    y = (y if signal else table(seed=1)[1]) > 0
    result = tune(X, y, fdr=0.1, outer_folds=2, n_trials=2, n_jobs=1, progress=False)
    assert result.selected_features == ["g1", "g2"] * signal
    assert (result.q_values <= 0.1).sum() == 2 * signal
    assert result.test_score == pytest.approx(0.87 if signal else 0.5, abs=0.08)
    assert len(result.model.predict(X)) == 120
    assert result.model_uri
    result.report(tmp_path / "report.html")
