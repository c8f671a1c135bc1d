"""The kernels against a naive twin, and the estimators against scikit-learn."""

import numpy as np
import pytest
import skops.io
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from fs_automl.models.boosting.bins import Binner
from fs_automl.models.boosting.booster import Booster, Settings
from fs_automl.models.boosting.estimators import BoostingClassifier, BoostingRegressor
from fs_automl.models.boosting.kernels import MAX_STEP

PLAIN = {"l2_regularization": 0.0, "min_gain": 0.0, "subsample": 1.0, "max_features": 1.0}


def table(rng, n_rows, n_columns):
    """Few distinct values and some gaps. Column 1 holds the codes of eight levels."""
    X = rng.integers(0, 12, (n_rows, n_columns)).astype(float)
    X[:, 1] %= 8
    signal = np.sin(X[:, 0]) + rng.normal(size=8)[X[:, 1].astype(int)] + X[:, -1] * X[:, 2] / 40
    gaps = (rng.random(X.shape) < 0.1) & (np.arange(n_columns) % 2 == 0)
    X[gaps] = np.nan
    return X, signal + gaps[:, 0] + rng.normal(size=n_rows) / 2


def naive_splits(bins, is_category, gradients, hessians, settings, noise):
    """The gain of every split that a leaf with these rows may make."""
    penalty = settings.l2_regularization * noise
    least = (max(settings.min_samples_leaf * settings.subsample, 1) - 0.5) * hessians.mean()

    def score(rows):
        return gradients[rows].sum() ** 2 / (hessians[rows].sum() + penalty)

    for values, categorical in zip(bins, is_category, strict=True):
        seen = np.unique(values)
        orders = [seen, seen[seen > 0]]
        charge = 0
        if categorical:
            centred = gradients - hessians * gradients.sum() / hessians.sum()
            prior = 10 * hessians.mean()
            means = [
                centred[values == bin_].sum() / (hessians[values == bin_].sum() + prior) for bin_ in seen
            ]
            orders = [seen[np.argsort(means)]]
            charge = 2 / np.pi * max(len(seen) - 4, 0) * noise
        for left in (np.isin(values, order[:count]) for order in orders for count in range(1, len(seen))):
            if min(hessians[left].sum(), hessians[~left].sum()) >= least:
                yield score(left) + score(~left) - score(slice(None)) - charge


@pytest.mark.parametrize(
    ("n_classes", "n_columns", "subsample"),
    [(0, 3, 1.0), (0, 19, 0.5), (2, 7, 0.75), (3, 4, 0.5), (20, 5, 1.0)],
)
def test_each_tree_is_the_one_that_a_naive_booster_grows(n_classes, n_columns, subsample):
    rng = np.random.default_rng(n_columns)
    X, y = table(rng, 333, n_columns)
    if n_classes:
        y = y.argsort().argsort() * n_classes // len(y)
    weights = rng.uniform(0.2, 3, len(y)) * (rng.random(len(y)) < 0.8)
    binned = Binner().fit_transform(X, [1], y, weights)
    settings = Settings(3, 0.5, 5, 8, 1.5, subsample=subsample)
    booster = Booster(y, n_classes, weights, settings, rng)
    trees, predictions = booster.fit(binned, np.arange(n_columns))

    weights /= weights[weights > 0].mean()
    bins = binned.bins[:, : len(y)]
    truth = np.eye(n_classes)[y] if n_classes else y[:, None]
    raw = np.tile(np.log(weights @ truth) if n_classes else np.average(y, weights=weights), (len(y), 1))
    for tree in range(settings.max_iter):
        fitted = softmax(raw, axis=1) if n_classes else raw
        side = booster.sides[tree].ravel()[:n_classes] if n_classes > 2 else np.eye(raw.shape[1])[-1]
        share = fitted @ side
        gradients = weights * (truth @ side - share)
        hessians = weights * (share * (1 - share) if n_classes else 1)
        noise = (gradients**2).sum() / hessians.sum()
        bag = np.unpackbits(booster.bags[tree].view(np.uint8), bitorder="little")[: len(y)] > 0
        assert weights[bag].all()
        assert bag.sum() / np.count_nonzero(weights) == pytest.approx(subsample, abs=0.1)

        leaves = np.zeros(len(y), int)
        for new, (leaf, column, chosen) in enumerate(trees.splits[tree], 1):
            parts = [bag & (leaves == other) for other in range(new)]
            best = max(
                gain
                for rows in parts
                if rows.sum() >= 2 * settings.min_samples_leaf * subsample
                for gain in naive_splits(
                    bins[:, rows], binned.is_category, gradients[rows], hessians[rows], settings, noise
                )
            )
            assert trees.gains[tree, new - 1] == pytest.approx(best, rel=1e-3)
            leaves[(leaves == leaf) & (chosen >> bins[column].astype(int) & 1 > 0)] = new
            assert hessians[bag & (leaves == new)].sum() <= hessians[bag & (leaves == leaf)].sum() * 1.0001

        for leaf in range(settings.max_leaf_nodes):
            own = weights * (leaves == leaf)
            curvature = own @ (fitted * (1 - fitted)) if n_classes else own.sum()
            step = own @ (truth - fitted) / (curvature + settings.l2_regularization * noise)
            step = step.clip(-MAX_STEP, MAX_STEP) if n_classes else step
            raw[leaves == leaf] += settings.learning_rate * step * (side if n_classes == 2 else 1)
    assert predictions == pytest.approx(softmax(raw, axis=1) if n_classes else raw[:, 0], abs=1e-4)


@pytest.mark.parametrize("max_depth", [None, 2])
def test_plain_regression_equals_scikit_learns(max_depth):
    X, y = table(np.random.default_rng(0), 1500, 6)
    shared = {"max_iter": 8, "learning_rate": 0.3, "max_leaf_nodes": 7, "min_samples_leaf": 30}
    ours = BoostingRegressor(max_depth=max_depth, **shared, **PLAIN).fit(X, 1000 + y)
    theirs = HistGradientBoostingRegressor(max_depth=max_depth, **shared).fit(X, 1000 + y)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=1e-4)


def test_plain_classification_equals_scikit_learns():
    X, y = table(np.random.default_rng(1), 1500, 6)
    y = np.where(y > np.median(y), "yes", "no")
    shared = {"max_iter": 8, "learning_rate": 0.2, "max_leaf_nodes": 4, "min_samples_leaf": 1}
    ours = BoostingClassifier(**shared, **PLAIN).fit(X, y)
    theirs = HistGradientBoostingClassifier(**shared).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-4)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)


@pytest.mark.parametrize(("load", "least"), [(load_breast_cancer, 0.95), (load_digits, 0.91)])
def test_defaults_are_accurate(load, least):
    assert cross_val_score(BoostingClassifier(random_state=0), *load(return_X_y=True), cv=3).mean() > least


@pytest.mark.parametrize("kind", [BoostingClassifier, BoostingRegressor])
def test_estimator_checks(kind):
    reason = "Samples and bins are drawn from rows, so a weight of two is not a repeated row."
    check_estimator(
        kind(max_iter=40, learning_rate=0.2),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason},
        on_skip=None,
    )


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_spelling_of_classes_does_not_change_the_model(n_classes):
    X, y = table(np.random.default_rng(2), 300, 5)
    y = y.argsort().argsort() * n_classes // len(y)
    model = BoostingClassifier(max_iter=20, random_state=0)
    assert model.fit(X, y).predict_proba(X) == pytest.approx(model.fit(X, -y).predict_proba(X)[:, ::-1])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_units_of_the_target_and_the_columns_do_not_matter(unit):
    X, y = table(np.random.default_rng(3), 300, 5)
    model = BoostingRegressor(max_iter=20, random_state=0)
    assert model.fit(X * unit, y * unit).predict(X * unit) / unit == pytest.approx(model.fit(X, y).predict(X))


@pytest.mark.parametrize("categories", [None, [0]])
def test_a_gap_that_training_never_saw_goes_with_most_rows(categories):
    X = np.repeat([0.0, 1.0, 2.0], [30, 20, 150])[:, None]
    model = BoostingRegressor(categorical_features=categories, random_state=0).fit(X, X[:, 0] * 10)
    assert model.predict([[np.nan], [2]]) == pytest.approx([20, 20], abs=0.1)


def test_a_category_of_many_levels_is_used_if_it_matters_and_not_learnt_by_heart_if_not():
    rng = np.random.default_rng(4)
    X = rng.integers(0, 300, (3000, 1)).astype(float)
    effects = rng.normal(size=300)[X[:, 0].astype(int)]
    model = BoostingRegressor(categorical_features=[0], random_state=0)
    assert cross_val_score(model, X, effects + rng.normal(size=3000) / 3, cv=3).mean() > 0.75
    assert cross_val_score(model, X, rng.normal(size=3000), cv=3).mean() > -0.03


def test_a_value_that_fills_most_rows_leaves_the_bins_to_the_others():
    rng = np.random.default_rng(5)
    X = np.where(rng.random((5000, 1)) < 0.95, 0, rng.exponential(size=(5000, 1)))
    bins = Binner().fit_transform(X, [], X[:, 0], np.ones(5000)).bins[0, :5000]
    assert len(np.unique(bins)) > 50
    assert (np.diff(bins[X[:, 0].argsort()].astype(int)) >= 0).all()
    assert ((bins == 1) == (X[:, 0] == 0)).all()


def test_skops_stores_a_fitted_model():
    X, y = table(np.random.default_rng(6), 5000, 4)
    model = BoostingClassifier(max_iter=5, categorical_features=[1]).fit(X, y > 1)
    stored = skops.io.dumps(model)
    trusted = skops.io.get_untrusted_types(data=stored)
    assert all(name.startswith("fs_automl.") for name in trusted)
    assert (skops.io.loads(stored, trusted).predict_proba(X)[4090:] == model.predict_proba(X[4090:])).all()


@pytest.mark.parametrize(
    "wrong", [{"max_leaf_nodes": 257}, {"max_bins": 255}, {"learning_rate": 0}, {"categorical_features": [2]}]
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        BoostingRegressor(**wrong).fit(np.eye(2), [0.0, 1.0])
