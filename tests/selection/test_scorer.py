"""`SubsetScorer` against `cross_val_score`."""

import pickle

import numpy as np
import pytest
from sklearn import datasets, metrics
from sklearn import model_selection as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

from fs_automl import SubsetScorer
from fs_automl.metrics.batched import METRICS

MASKS = np.array([[1, 1, 0, 0, 0, 1], [0, 1, 1, 1, 1, 0], [1] * 6], bool)
CV = sk.KFold(4, shuffle=True, random_state=0)


def table(classes):
    if not classes:
        return datasets.make_regression(150, 6, noise=30, random_state=0)
    X, y = datasets.make_classification(
        150, 6, n_informative=4, n_classes=classes, flip_y=0.2, random_state=0
    )
    return X, y + 1


def reference(model, X, y, **options):
    return [
        1 - sk.cross_val_score(model, X[:, mask], y, error_score="raise", **options).mean() for mask in MASKS
    ]


CASES = [
    (name, classes)
    for name, metric in METRICS.items()
    for classes in ([0] if metric.output == "value" else [2] if metric.binary else [2, 4])
]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("scoring", "classes"), CASES)
def test_each_compiled_metric(scoring, classes, weights):
    X, y = table(classes)
    model = (KNeighborsClassifier if classes else KNeighborsRegressor)(4, weights=weights)
    errors = SubsetScorer(X, y, CV, 4, scoring=scoring, weights=weights)(MASKS)
    np.testing.assert_allclose(errors, reference(model, X, y, cv=CV, scoring=scoring), rtol=1e-5)


@pytest.mark.parametrize(("scoring", "classes"), CASES)
def test_each_metric_of_another_estimator_with_sample_weights(scoring, classes):
    X, y = table(classes)
    weights = np.random.default_rng(0).random(150)
    model = LogisticRegression(tol=1e-10, max_iter=1000) if classes else Ridge()  # to the optimum
    errors = SubsetScorer(X, y, CV, estimator=model, scoring=scoring, sample_weight=weights)(MASKS[:1])
    X = X[:, MASKS[0]]
    score = metrics.get_scorer(scoring)
    expected = [
        score(model.fit(X[a], y[a], weights[a]), X[b], y[b], sample_weight=weights[b]) for a, b in CV.split(X)
    ]
    np.testing.assert_allclose(errors, 1 - np.mean(expected), rtol=1e-6)


def test_sample_weights_weigh_the_compiled_score():
    X, y = table(4)
    weights = np.random.default_rng(0).random(150)
    expected = [KNeighborsClassifier().fit(X[a], y[a]).score(X[b], y[b], weights[b]) for a, b in CV.split(X)]
    assert SubsetScorer(X, y, CV, sample_weight=weights).scores(MASKS[2]) == pytest.approx(np.mean(expected))


def test_a_number_of_folds_means_what_it_does_in_scikit_learn():
    X, y = table(4)
    np.testing.assert_allclose(SubsetScorer(X, y, cv=3)(MASKS), reference(KNeighborsClassifier(), X, y, cv=3))


@pytest.mark.parametrize(
    ("model", "scoring"),
    [
        (SVC(), "roc_auc"),
        (KNeighborsClassifier(3, p=1), "accuracy"),
        (KNeighborsClassifier(9), "matthews_corrcoef"),
        (LogisticRegression(class_weight={"b": 3}), metrics.make_scorer(metrics.f1_score, pos_label="a")),
    ],
)
def test_any_estimator_and_scorer_see_the_users_labels(model, scoring):
    X, y = table(2)
    y = np.array(["", "b", "a"])[y]
    errors = SubsetScorer(X, y, CV, estimator=model, scoring=scoring)(MASKS)
    np.testing.assert_allclose(errors, reference(model, X, y, cv=CV, scoring=scoring))


def test_distance_weights_on_repeated_rows():
    X, y = table(0)
    X = np.vstack([X, X[:60]])
    y = np.concatenate([y, y[:60]])
    expected = reference(KNeighborsRegressor(1, weights="distance"), X, y, cv=CV)
    np.testing.assert_allclose(SubsetScorer(X, y, CV, 1, weights="distance")(MASKS), expected, rtol=1e-5)


def test_an_empty_mask_is_worst_and_a_scorer_can_be_pickled():
    scorer = SubsetScorer(*table(2), n_jobs=2)
    errors = pickle.loads(pickle.dumps(scorer))([[0] * 6, [1] * 6])
    assert errors.tolist() == [np.inf, scorer(MASKS[2])]


@pytest.mark.parametrize(
    ("options", "masks", "message"),
    [
        ({}, [[1, 0]], "shape"),
        ({}, [[0, 1, 2, 3, 4, 5]], "booleans"),
        ({"n_neighbors": 130}, MASKS, "only 120 training rows"),
        ({"scoring": "acuracy"}, MASKS, "Unknown scoring"),
        ({"scoring": "f1"}, MASKS, "f1_macro"),
        ({"scoring": "r2", "task": "classification"}, MASKS, "not for classes"),
        ({"estimator": "svm", "scoring": "neg_brier_score"}, MASKS, "needs probabilities"),
        ({"cv": [([0, 1], [999])]}, MASKS, "row numbers below 150"),
        ({"sample_weight": -np.ones(150)}, MASKS, "not negative"),
        ({"groups": [1, 2]}, MASKS, "groups has shape"),
        ({"groups": np.arange(150) % 10, "cv": sk.KFold()}, MASKS, "both sides"),
    ],
)
def test_bad_input_names_its_cause(options, masks, message):
    with pytest.raises(ValueError, match=message):
        SubsetScorer(*table(4), **options)(masks)
