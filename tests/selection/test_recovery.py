"""Does the selector find what was planted?"""

from itertools import product

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_friedman1
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from fs_automl import FeatureSelector

FIVE = ["hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"]


def noise(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def selected(X, y, **options):
    options = {"random_state": 0, "iterations": 30} | options
    return set(FeatureSelector(**options).fit(X, y).get_support(indices=True).tolist())


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("rows", "columns"), [(150, 50), (1500, 100)])
class TestPlanted:
    def test_linear(self, rows, columns, seed):
        X = noise(rows, columns, seed)
        found = selected(X, X[:, 5:8].sum(axis=1) > 0)
        assert found >= {5, 6, 7}
        assert len(found) <= 5

    def test_xor(self, rows, columns, seed):
        X = noise(rows, columns, seed)
        assert selected(X, X[:, 3] * X[:, 9] > 0) == {3, 9}

    def test_redundant(self, rows, columns, seed):
        X = noise(rows, columns, seed)
        X[:, 2:8] = X[:, [0]] + 0.02 * X[:, 2:8]
        found = selected(X, X[:, 0] + X[:, 1] > 0)
        assert 1 in found
        assert 1 <= len(found - {1}) <= 3
        assert found <= set(range(8))


def test_a_tall_table_is_sampled_and_a_pair_found_beside_stronger_features():
    X = noise(30_000, 30)
    y = X[:, :4].sum(axis=1) + 1.5 * np.sign(X[:, 4] * X[:, 5]) > 0
    selector = FeatureSelector(max_rows=2000, iterations=15, random_state=0).fit(X, y)
    assert selector.get_support(indices=True).tolist() == list(range(6))
    assert "2,000 of the 30,000 rows" in selector.notes_[0]
    assert max(test.max() for _, test in selector.splits_) > 29_000


def test_a_wide_table_is_screened():
    X = noise(200, 12_000)
    y = np.arange(200) % 2
    X[:, 7000:7005] += y[:, None]
    selector = FeatureSelector(iterations=20, keep=[3], random_state=0).fit(X, y)
    assert set(selector.get_support(indices=True)) >= {3, *range(7000, 7005)}
    assert selector.support_.sum() <= 21
    assert "of the 12,000 columns" in selector.notes_[0]


@pytest.mark.parametrize("algo", ["auto", "lrgoa"])
def test_the_defaults_find_the_rare_class(algo):
    X = noise(1000, 20)
    y = np.arange(1000) < 50
    X[:, :2] += 2 * y[:, None]
    selector = FeatureSelector(algo, iterations=30, random_state=0).fit(X, y)
    assert selector.support_[:2].all()
    assert selector.scoring_ == "balanced_accuracy"
    assert "95%" in selector.notes_[0]


@pytest.mark.parametrize("estimator", [None, "linear", "svm"])
def test_regression(estimator):
    X, y = make_friedman1(400, 20, random_state=0)
    assert {0, 1, 3, 4} <= selected(X, y, estimator=estimator) <= set(range(5))


def test_a_linear_model_keeps_the_weak_columns_that_the_knn_cannot_use():
    X = noise(200, 12)
    y = X @ np.r_[3, 3, np.full(10, 0.25)] + 0.1 * noise(200, 1, 1)[:, 0]
    assert len(selected(X, y)) <= 4
    assert len(selected(X, y, estimator="linear")) == 12


@pytest.mark.parametrize("algo", ["auto", *FIVE])
def test_parity_keeps_all_three_bits(algo):
    X = np.tile(list(product([0, 1], repeat=3)), (20, 1))
    assert selected(X, X.sum(axis=1) % 2, algo=algo) == {0, 1, 2}


@pytest.mark.parametrize("algo", ["auto", *FIVE])
def test_negative_scores_match_the_best_of_all_255_subsets(algo):
    X = noise(90, 8)
    y = 1000 * (X[:, 1] + X[:, 4] ** 2)
    cv = KFold(3, shuffle=True, random_state=0)
    options = {"scoring": "neg_mean_squared_error", "cv": cv}
    if not BRUTE_FORCE:
        for mask in filter(any, product([False, True], repeat=8)):
            BRUTE_FORCE[mask] = cross_val_score(KNeighborsRegressor(), X[:, mask], y, **options).mean()
    selector = FeatureSelector(algo, scale=None, random_state=0, **options).fit(X, y)
    assert tuple(selector.support_) == max(BRUTE_FORCE, key=BRUTE_FORCE.get)
    assert selector.search_score_ == pytest.approx(max(BRUTE_FORCE.values()))


BRUTE_FORCE = {}


@pytest.mark.parametrize("algo", FIVE)
def test_the_protections_serve_the_paper_algorithms(algo):
    X = noise(300, 25)
    found = selected(X, X[:, :3].sum(axis=1) > 0, algo=algo, guide=True, consensus=True)
    assert found >= {0, 1, 2}
    assert len(found) <= 5


@pytest.mark.parametrize("algo", ["auto", "lrgoa"])
class TestConstraints:
    def test_sizes_on_a_wide_table(self, algo):
        X = noise(60, 3000)
        y = np.arange(60) % 2
        assert 4 <= len(selected(X, y, algo=algo, iterations=5, min_features=4, max_features=10)) <= 10

    def test_keep_and_groups(self, algo):
        X = noise(300, 12)
        found = selected(X, X[:, 0] > 0, algo=algo, keep=["x11"], feature_groups=[[0, 5], [6, 7]])
        assert found >= {0, 5, 11}
        assert (6 in found) == (7 in found)

    def test_keep_may_leave_nothing_to_search(self, algo):
        assert selected(noise(40, 4), np.arange(40) % 2, algo=algo, keep=[1, 2], max_features=2) == {1, 2}

    @pytest.mark.parametrize("dear", [0, 1])
    def test_the_cheaper_twin_wins(self, algo, dear):
        X = noise(300, 6)
        X[:, 1] = X[:, 0]
        assert selected(X, X[:, 0] > 0, algo=algo, costs={dear: 100}) == {1 - dear}

    @pytest.mark.parametrize("columns", [1, 2])
    def test_never_empty(self, algo, columns):
        assert len(selected(noise(30, columns), np.arange(30) % 2, algo=algo, alpha=0)) == 1


def test_the_profile_ranks_the_selection_first_and_passes_through_it():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    selector = FeatureSelector(iterations=10, costs=np.arange(30.0), random_state=0).fit(X, y)
    profile = selector.profile(selector.dataset(X, y))
    size = selector.support_.sum()
    assert sorted(profile.ranking) == list(range(30))
    assert selector.support_[profile.ranking[:size]].all()
    point = profile.curve.set_index("n_features").loc[size]
    assert point.features == selector.selected_features_
    assert (point.search_score, point.cost) == (
        selector.search_score_,
        selector.get_support(indices=True).sum(),
    )
