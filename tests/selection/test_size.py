"""How many columns are kept, and which family gets them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression

from fs_automl import FeatureSelector
from fs_automl.selection.size import best_trade_off, first_within

SIZES = np.arange(1, 9)


def falling_effects(n_rows, seed=0):
    """Column j explains a known share of the variance, so the true R² of every subset is known."""
    rng = np.random.default_rng(seed)
    shares = np.array([0.4, 0.25, 0.15, 0.06, 0.02, 0, 0, 0, 0, 0])
    X = pd.DataFrame(rng.normal(size=(n_rows, 10)), columns=list("abcdefghij"))
    return X, X.to_numpy() @ np.sqrt(shares) + np.sqrt(1 - shares.sum()) * rng.normal(size=n_rows)


def selected(X, y, **options):
    return "".join(FeatureSelector(random_state=0, **options).fit(X, y).selected_features_)


def test_a_lucky_size_on_a_flat_curve_does_not_win():
    losses = np.array([0.3, 0.1, 0.101, 0.099, 0.096, 0.104, 0.102, 0.1])
    assert SIZES[best_trade_off(losses, SIZES, SIZES * 0.001)] == 2
    assert first_within(np.array([0.1, 0.001, 0.02, 0.01, 0.0, 0.0]), 0.005) == 4


def test_a_rising_tail_does_not_push_the_size_below_the_best():
    assert SIZES[best_trade_off(np.array([0.2, 0.1, 0.1, 0.1, 0.3, 0.5, 0.7, 0.9]), SIZES, SIZES * 0.0)] == 2


@pytest.mark.parametrize("estimator", ["linear", "boosting"])
def test_the_default_size_keeps_the_causes_alone(estimator):
    assert selected(*falling_effects(2000), estimator=estimator) == "abcde"


@pytest.mark.parametrize("estimator", ["linear", "boosting", LinearRegression()])
@pytest.mark.parametrize(("max_loss", "expected"), [(0.005, "abcde"), (0.06, "abcd"), (0.21, "abc")])
def test_max_loss_gives_few_columns_that_truly_lose_no_more(estimator, max_loss, expected):
    assert selected(*falling_effects(2000), estimator=estimator, max_loss=max_loss) == expected


@pytest.mark.parametrize("algo", ["auto", "lrgoa"])
def test_max_loss_holds_for_the_knn(algo):
    X, y = falling_effects(600)
    assert selected(X.iloc[:, :6], y, algo=algo, max_loss=0.1, iterations=10) == "abc"


@pytest.mark.parametrize("estimator", ["linear", "boosting"])
def test_max_loss_buys_the_cheaper_of_two_twins(estimator):
    X, y = falling_effects(1000)
    X["k"] = X.a + 0.03 * X.j
    assert selected(X, y, estimator=estimator, max_loss=0.21, costs={"a": 50}) == "bck"


def test_max_loss_says_when_max_features_stands_in_its_way():
    selector = FeatureSelector(estimator="linear", max_loss=0.005, max_features=2).fit(*falling_effects(500))
    assert selector.selected_features_ == ["a", "b"]
    assert "No allowed subset was safely within max_loss=0.005" in " ".join(selector.notes_)


@pytest.mark.parametrize("estimator", ["linear", "boosting"])
def test_a_column_and_its_copy_take_one_place_unless_the_size_needs_both(estimator):
    X, y = falling_effects(800)
    X = X[list("abc")].assign(z=0.17 * X.a)
    assert selected(X, y, estimator=estimator, max_features=3) in ("abc", "bcz")
    assert selected(X, y, estimator=estimator, min_features=4) == "abcz"


@pytest.mark.parametrize("estimator", ["knn", "linear"])
@pytest.mark.parametrize("dear", [{"keep": ["j"], "costs": {"j": 1e4}}, {"costs": {"j": 1e6}}])
def test_the_price_of_a_kept_or_unbought_column_changes_no_other_choice(estimator, dear):
    X, y = falling_effects(400)
    X = X.assign(k=X.b + 0.05 * X.i)
    options = {"estimator": estimator, "iterations": 30, "keep": dear.get("keep")}
    found = selected(X, y, costs={"b": 100} | dear["costs"], **options)
    assert found == selected(X, y, costs={"b": 100}, **options)
    assert "k" in found
    assert "b" not in found


@pytest.mark.parametrize("algo", ["auto", "lrgoa"])
def test_no_model_sees_a_mask_that_the_constraints_forbid(algo):
    options = {"estimator": PLSRegression(3), "min_features": 3, "max_evaluations": 30, "cv": 2}
    assert len(selected(*falling_effects(120), algo=algo, guide=True, **options)) >= 3


@pytest.mark.parametrize(("family", "columns"), [("linear", "ab"), ("boosting", "cd")])
@pytest.mark.parametrize("regression", [False, True])
def test_the_family_is_chosen_by_the_evidence(family, columns, regression):
    X, _ = falling_effects(700)
    signal = X.a + X.b if family == "linear" else np.abs(X.c) + np.cos(2 * X.d) - 0.9
    y = signal + 0.1 * np.random.default_rng(1).normal(size=700)
    selector = FeatureSelector(estimator="auto", random_state=0).fit(X, y if regression else y > 0)
    assert (selector.family_, "".join(selector.selected_features_)) == (family, columns)
    assert selector.family_reason_.startswith(f"The model is {family}, because it did best")


def test_a_second_fit_chooses_afresh():
    X, y = falling_effects(300)
    selector = FeatureSelector(estimator="auto", max_features=2, random_state=0)
    assert [selector.fit(X, target).family_ for target in (y, X.a.abs())] == ["linear", "boosting"]
