"""The family's validation against scikit-learn's own cross-validation."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_score,
)

from fs_automl import SubsetScorer
from fs_automl.metrics.batched import METRICS

EXACT = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-10)
FOR_VALUES = [name for name, metric in METRICS.items() if metric.output == "value"]
FOR_CLASSES = [name for name in METRICS if name not in FOR_VALUES]


def table(n_classes, rows=120, columns=6):
    if not n_classes:
        return make_regression(rows, columns, n_informative=4, noise=30, bias=50, random_state=0)
    return make_classification(rows, columns, n_informative=4, n_classes=n_classes, random_state=0)


def assert_agrees(estimator, X, y, scoring, cv=3, count=2, tolerance=1e-4):
    scorer = SubsetScorer(X, y, cv=cv, estimator=estimator, scoring=scoring)
    masks = np.random.default_rng(0).random((count, X.shape[1])) < 0.6
    expected = [
        cross_val_score(estimator, X[:, mask], y, cv=scorer.splits, scoring=scoring).mean() for mask in masks
    ]
    np.testing.assert_allclose(scorer.scores(masks), expected, rtol=tolerance)


@pytest.mark.parametrize("scoring", FOR_VALUES)
def test_every_score_of_a_ridge(scoring):
    assert_agrees(Ridge(3.0), *table(0), scoring, tolerance=1e-10)


@pytest.mark.parametrize(
    ("n_classes", "scoring"),
    [(2, name) for name in FOR_CLASSES] + [(3, name) for name in FOR_CLASSES if not METRICS[name].binary],
)
def test_every_score_of_a_logistic_model(n_classes, scoring):
    assert_agrees(EXACT, *table(n_classes), scoring, count=1, tolerance=1e-3)


@pytest.mark.parametrize(
    "cv",
    [
        RepeatedKFold(n_splits=4, n_repeats=3, random_state=0),
        TimeSeriesSplit(2, gap=2),
        list(GroupKFold(3).split(np.empty(40), groups=np.arange(40) % 7)),
        LeaveOneOut(),
        [(np.arange(60) % 25, np.arange(25, 40))],
    ],
    ids=["repeated", "forward", "groups", "one out", "rows drawn twice"],
)
@pytest.mark.parametrize("columns", [6, 120])
def test_any_splits_of_narrow_and_wide_tables(cv, columns):
    assert_agrees(Ridge(), *table(0, 40, columns), "neg_mean_squared_error", cv, 1, tolerance=1e-7)
    assert_agrees(EXACT, *table(2, 40, columns), "accuracy", cv, 1)


def test_hundreds_of_columns_on_more_rows():
    assert_agrees(Ridge(), *table(0, 700, 800), "r2", 2, 1, tolerance=1e-8)
    assert_agrees(EXACT, *table(2, 700, 560), "neg_log_loss", 2, 1, tolerance=1e-3)


def test_columns_of_very_different_size_and_offset_and_their_copies():
    X, y = table(0)
    X = X * [1e-3, 1, 1e5, 1, 1, 1] + [0, 1e7, 0, 0, 0, 0]
    X = np.c_[X, X[:, 3], np.ones(len(X))]
    assert_agrees(Ridge(solver="svd"), X, y + 1e8, "r2", count=6, tolerance=1e-6)


@pytest.mark.parametrize(("estimator", "n_classes"), [(Ridge(), 0), (EXACT, 2), (EXACT, 3)])
def test_weights_count_in_the_fit_and_in_the_score(estimator, n_classes):
    X, y = table(n_classes)
    repeats = np.random.default_rng(0).integers(0, 4, len(y))
    pairs = list(KFold(3).split(X))
    repeated = [tuple(rows.repeat(repeats[rows]) for rows in pair) for pair in pairs]
    scoring = "neg_log_loss" if n_classes else "r2"
    scorer = SubsetScorer(X, y, pairs, estimator=estimator, scoring=scoring, sample_weight=repeats)
    expected = cross_val_score(estimator, X, y, cv=repeated, scoring=scoring).mean()
    assert scorer.scores(np.ones(6)) == pytest.approx(expected, rel=1e-3)


def test_a_category_is_one_column_and_a_gap_is_the_median_with_a_flag():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.choice(list("abcd"), 200), "age": rng.normal(size=200), "noise": 1.0})
    X.loc[:40, "age"] = np.nan
    y = X.shop.map({"a": 1, "b": -2, "c": 0, "d": 3}) + X.age.fillna(4) + rng.normal(size=200)
    by_hand = np.c_[pd.get_dummies(X.shop), X.age.fillna(X.age.median()), X.age.isna()].astype(float)
    scorer = SubsetScorer(X, y, estimator="linear")
    expected = cross_val_score(Ridge(), by_hand, y, cv=scorer.splits).mean()
    assert scorer.scores([1, 1, 0]) == pytest.approx(expected, rel=1e-9)


def test_a_sparse_table_scores_as_its_dense_form():
    X, y = table(2)
    X[X < 0.5] = 0
    masks = np.tri(6, dtype=bool)
    dense, thin = (SubsetScorer(form, y, estimator="linear") for form in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(thin(masks), dense(masks))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_estimator_that_stops_early_gets_its_own_score_and_not_the_optimums():
    X, y = load_breast_cancer(return_X_y=True)
    assert_agrees(LogisticRegression(max_iter=10), X, y, "neg_log_loss", count=1, tolerance=1e-3)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_score_depends_on_neither_its_batch_nor_the_threads(n_classes):
    X, y = table(n_classes, 3000)
    scoring = "neg_log_loss" if n_classes else "neg_mean_absolute_error"
    masks = np.random.default_rng(0).random((40, 6)) < 0.7
    alone = SubsetScorer(X, y, estimator="linear", scoring=scoring)
    together = SubsetScorer(X, y, estimator="linear", scoring=scoring, n_jobs=2)
    np.testing.assert_array_equal(together(masks)[-4:], [alone(mask) for mask in masks[-4:]])


def test_a_large_sparse_table_is_never_made_dense(monkeypatch):
    X = sparse.random_array((300, 5000), density=0.01, format="csr", rng=0)
    y = np.arange(300) % 2
    expected = cross_val_score(LogisticRegression(), X, y, cv=2, scoring="neg_log_loss").mean()
    monkeypatch.setattr(sparse.csr_array, "toarray", None)
    scorer = SubsetScorer(X, y, cv=2, estimator=LogisticRegression(), scoring="neg_log_loss")
    assert scorer.scores(np.ones(5000)) == pytest.approx(expected)
