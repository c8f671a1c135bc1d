"""The subsets that the family's own search finds, and the loss that steers other searches."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from fs_automl import FeatureSelector
from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.family import ModelOptions
from fs_automl.models.guide import PathRequest
from fs_automl.models.linear.family import LinearFamily


def guide_of(X, y, scoring=None, weights=None):
    data = Dataset.of(X, y, sample_weight=weights)
    score = Score.of(scoring, data.target)
    family = LinearFamily.of("linear", ModelOptions(data.classes is None, score))
    splits = data.splitter.splits(0)
    return family.guide(data, score, splits, 0, 1), splits


def path(X, y, sizes, units=None, prices=None, weights=None, deadline=np.inf):
    units = np.arange(X.shape[1]) if units is None else np.array(units)
    prices = None if prices is None else np.array(prices, float)
    request = PathRequest(np.array(sizes), units, prices, lambda: np.zeros(X.shape[1]), deadline)
    return guide_of(X, y, weights=weights)[0].path(request)


def best(X, y, size, **options):
    return set(np.flatnonzero(path(X, y, [size], **options)[0]))


def b_plus_d(rows=500, columns=10, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, 1] + X[:, 3] + 0.7 * rng.normal(size=rows), rng


def as_kind(signal, kind):
    if kind == "numbers":
        return signal
    return np.digitize(signal, np.quantile(signal, np.arange(1, kind) / kind))


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_what_trying_every_subset_finds(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 4)) @ rng.normal(size=(4, 11)) + 0.5 * rng.normal(size=(2000, 11))
    y = X @ rng.normal(size=11) + rng.normal(size=2000)
    centred = np.c_[X, y] - np.c_[X, y].mean(axis=0)
    root = np.linalg.qr(centred, mode="r")
    errors = {
        subset: np.linalg.lstsq(root[:, subset], root[:, -1])[1][0] for subset in combinations(range(11), 4)
    }
    assert errors[tuple(sorted(best(X, y, 4)))] < 1.005 * min(errors.values())


@pytest.mark.parametrize("kind", ["numbers", 2, 3, 12])
def test_two_columns_that_only_help_together_are_found(kind):
    X, _, rng = b_plus_d(1000)
    X[:, 3] = X[:, 1] + 0.1 * rng.normal(size=len(X))
    signal = 10 * (X[:, 3] - X[:, 1]) + 0.2 * X[:, 5:].sum(axis=1)
    assert best(X, as_kind(signal, kind), 2) == {1, 3}


@pytest.mark.parametrize("kind", ["numbers", 2, 4, 100])
@pytest.mark.parametrize(("rows", "columns"), [(150, 600), (3000, 10)])
def test_the_causes_are_found_in_wide_and_tall_tables(kind, rows, columns):
    X, signal, _ = b_plus_d(rows, columns)
    assert best(X, as_kind(signal, kind if kind != 100 or rows > 1000 else 6), 2) == {1, 3}


@pytest.mark.parametrize("rows", [60, 2000])
@pytest.mark.parametrize("kind", ["numbers", 2])
def test_no_subset_holds_a_column_and_its_copy_while_others_are_left(rows, kind):
    X, signal, rng = b_plus_d(rows, 40)
    X[:, 0] = 1.7 * X[:, 1] + 3
    X[:, 2] = X[:, 3] + 0.02 * rng.normal(size=rows)
    X[:, 4] = 1
    for mask in path(X, as_kind(signal, kind), [2, 3, 5, 12, 35]):
        assert mask[:2].sum() <= 1
        assert mask[2:4].sum() <= 1
        assert not mask[4]


def test_hundreds_of_near_copies_crowd_out_no_other_cause():
    X, y, rng = b_plus_d(300, 400)
    X[:, 100:] = X[:, [1]] + 0.3 * rng.normal(size=(300, 300))
    assert best(X, y + X[:, 1] + 0.5 * X[:, 7], 3) == {1, 3, 7}


def test_a_category_of_many_levels_must_earn_them():
    X, y, rng = b_plus_d(300, 5)
    X = pd.DataFrame(X).assign(
        code="level " + rng.integers(0, 60, 300).astype(str), shop=rng.choice(list("abc"), 300)
    )
    y = y + 0.25 * X[0] + (X.shop == "b")
    assert best(X.rename(columns=str), y.to_numpy(), 4) == {0, 1, 3, 6}


@pytest.mark.parametrize("kind", ["numbers", 2])
@pytest.mark.parametrize("seed", range(3))
def test_wild_values_change_nothing(kind, seed):
    X, signal, _ = b_plus_d(seed=seed)
    X[0, 3] = 9999
    X[:, 1] = np.exp(2.5 * X[:, 1])
    assert best(X, as_kind(signal + 0.3 * X[:, 5], kind), 2) == {1, 3}


@pytest.mark.parametrize("seed", [1, 3])
def test_an_extreme_tail_does_not_lose_its_column_when_the_size_is_chosen(seed):
    X, y, _ = b_plus_d(seed=seed)
    X[:, 1] = np.exp(2.5 * X[:, 1])
    selector = FeatureSelector(estimator="linear", random_state=0).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [1, 3]


@pytest.mark.parametrize("kind", ["numbers", 2, 3])
def test_among_many_categories_of_many_levels_the_one_that_matters_is_found(kind):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 80, (1500, 9))
    X = (
        pd.DataFrame(codes.astype(str))
        .radd("level ")
        .assign(number=rng.normal(size=1500))
        .rename(columns=str)
    )
    signal = rng.normal(size=80)[codes[:, 8]] + 0.4 * X.number.to_numpy() + rng.normal(size=1500)
    assert best(X, as_kind(signal, kind), 2) == {8, 9}


def test_with_few_rows_correlated_measures_are_averaged_and_lucky_noise_is_left_out():
    found = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(60, 1000))
        y = np.arange(60) % 2
        X[:, :20] += 0.9 * y[:, None] + 0.5 * rng.normal(size=(60, 1))
        found += len(best(X, y, 5) & set(range(20)))
    assert found >= 10


def test_sizes_count_kept_columns_and_groups_stay_whole():
    X, y, _ = b_plus_d()
    units = [-1, 0, 1, 2, 2, 2, 3, 4, 5, 6]
    assert best(X, y, 1, units=units) == {0}
    assert best(X, y, 2, units=units) == {0, 1}
    assert best(X, y, 5, units=units) == {0, 1, 3, 4, 5}
    assert best(X, y, 10, units=units) == set(range(10))


@pytest.mark.parametrize("price_of_unbought", [1, 1e6])
def test_a_cheap_twin_is_bought_and_an_unbought_price_changes_nothing(price_of_unbought):
    X, y, rng = b_plus_d(columns=5)
    X[:, 2] = X[:, 1] + 0.3 * rng.normal(size=len(X))
    assert best(X, y, 2) == {1, 3}
    assert best(X, y, 2, prices=[price_of_unbought, 100, 1, 1, 1]) == {2, 3}


@pytest.mark.parametrize("kind", ["numbers", 2])
def test_the_rows_that_weigh_most_decide(kind):
    X, _, rng = b_plus_d(800)
    is_heavy = np.arange(800) < 200
    y = as_kind(np.where(is_heavy, X[:, 0], X[:, 1]) + 0.3 * rng.normal(size=800), kind)
    assert best(X, y, 1) == {1}
    assert best(X, y, 1, weights=np.where(is_heavy, 100, 1)) == {0}


@pytest.mark.parametrize("deadline", [0, np.inf])
def test_every_size_gets_a_subset_also_past_the_deadline(deadline):
    X, y, _ = b_plus_d(400, 300)
    sizes = [1, 2, 7, 30, 31, 150, 300]
    masks = path(X, y, sizes, deadline=deadline)
    assert sorted(set(masks.sum(axis=1))) == sizes
    assert masks[masks.sum(axis=1) > 30][:, [1, 3]].all()


def test_the_guides_loss_is_the_cross_validated_error_as_a_share_of_a_constants():
    X, y, _ = b_plus_d(200)
    mask = np.arange(10) < 3
    guide, splits = guide_of(X, y)
    errors = (cross_val_predict(Ridge(), scale(X)[:, mask], y, cv=splits) - y) ** 2
    assert guide.losses(mask[None]) == pytest.approx(errors.mean() / y.var())
    tested = np.concatenate([test for _, test in splits])
    np.testing.assert_allclose(guide.row_losses(mask[None])[0], errors[tested] / y.var() / len(y))

    labels = y > 0.5
    guide, splits = guide_of(X, labels, "accuracy")
    shares = cross_val_predict(
        LogisticRegression(), scale(X)[:, mask], labels, cv=splits, method="predict_proba"
    )
    assert guide.losses(mask[None]) == pytest.approx(
        np.mean((shares[:, 1] - labels) ** 2) / labels.var(), 1e-3
    )


@pytest.mark.parametrize(("n_classes", "rows"), [(2, 2000), (3, 2000), (40, 3000)])
def test_with_rare_classes_noise_costs_what_a_constant_does_and_the_causes_less(n_classes, rows):
    X, signal, _ = b_plus_d(rows)
    y = np.digitize(signal, np.quantile(signal, np.linspace(0, 0.95, n_classes)[1:]))
    masks = np.array([np.isin(np.arange(10), columns) for columns in ([0], [1], [1, 3])])
    noise, one, both = guide_of(X, y, "balanced_accuracy")[0].losses(masks)
    assert noise == pytest.approx(1, abs=0.02)
    assert both < one < noise
