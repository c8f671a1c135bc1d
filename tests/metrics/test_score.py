import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut

from fs_automl.data.dataset import Dataset
from fs_automl.data.preparation import prepare
from fs_automl.data.target import Target
from fs_automl.metrics.batched import METRICS, Truth
from fs_automl.metrics.score import Score, scores_regression

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 2)).round()  # Rounding makes ties.
SIGNAL = X[:, 0] + RNG.normal(size=120)
TWO = np.where(SIGNAL > 1, "bad", "good")


@pytest.mark.parametrize("weights", [None, RNG.random(120)])
@pytest.mark.parametrize("name", METRICS)
def test_each_batched_score_is_scikit_learns(name, weights):
    metric = METRICS[name]
    y = SIGNAL if metric.output == "value" else np.digitize(SIGNAL, [0.5] if metric.binary else [0, 1])
    model = (Ridge() if metric.output == "value" else LogisticRegression()).fit(X, y)
    target = Target.of(y, 120, sample_weight=weights)
    score = Score.of(name, target)
    halves = np.arange(120).reshape(2, 60)
    weights = np.ones(120) if weights is None else weights
    expected = [
        metrics.get_scorer(name)(model, X[rows], y[rows], sample_weight=weights[rows]) for rows in halves
    ]
    truth = Truth.of(target, np.arange(120), np.arange(120) // 60)
    predictions = score.predictions(model, X, target)
    np.testing.assert_allclose(metric.score(truth, np.array([predictions] * 2)), np.mean(expected))


@pytest.mark.parametrize(("pos_label", "positive"), [(None, "bad"), ("good", "good")])
@pytest.mark.parametrize(
    "name", ["f1", "precision", "recall", "jaccard", "average_precision", "positive_likelihood_ratio"]
)
def test_a_two_class_score_is_about_the_rarer_class_or_pos_label(name, pos_label, positive):
    target = Target.of(TWO, 120, pos_label=pos_label)
    score = Score.of(name, target)
    is_positive = (positive == TWO) * 1
    expected = metrics.get_scorer(name)(LogisticRegression().fit(X, is_positive), X, is_positive)
    assert score.of_model(LogisticRegression().fit(X, TWO), X, target) == pytest.approx(expected, abs=1e-3)
    assert repr(positive) in score.notes[0]


@pytest.mark.parametrize(
    ("common", "rare", "pos_label", "positive"),
    [(1, 0, None, 1), (True, False, None, True), (1, 2, None, 1), (4, 2, None, 2), (1.0, 0.0, "0", 0.0)],
)
def test_one_or_true_is_positive_before_the_rarer_class(common, rare, pos_label, positive):
    target = Target.of([common] * 9 + [rare], 10, pos_label=pos_label)
    assert target.classes[target.positive] == positive


@pytest.mark.parametrize(
    ("y", "message"), [(TWO, "classes are 'bad' and 'good'"), (SIGNAL, "for two classes")]
)
def test_a_pos_label_that_is_no_class_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        Target.of(y, 120, pos_label="ugly")


def test_the_constant_guess_has_a_decision_function():
    target = Target.of(TWO, 120)
    scorer = metrics.make_scorer(metrics.roc_auc_score, response_method="decision_function")
    assert Score.of(scorer, target).of_constant(target, target) == 0.5


def test_the_constant_guess_for_f1_flags_every_row():
    target = Target.of(TWO, 120)
    expected = metrics.f1_score(TWO, ["bad"] * 120, pos_label="bad")
    assert Score.of("f1", target).of_constant(target, target) == pytest.approx(expected)


@pytest.mark.parametrize("positives", [2, 4])
def test_a_constant_guess_is_at_chance_however_few_the_positives(positives):
    data = prepare(X, np.arange(120) < positives)
    score = Score.of(None, data.target)
    for train, test in data.splitter.held_out(5, 0):
        assert score.of_constant(data.target.take(train), data.target.take(test)) == pytest.approx(0.5)


def test_a_single_positive_is_refused():
    with pytest.raises(ValueError, match="Class True has one row"):
        prepare(X, np.arange(120) < 1)


@pytest.mark.parametrize("cv", [LeaveOneOut(), KFold(120)])
@pytest.mark.parametrize(
    ("scoring", "is_refused"),
    [
        *(
            (name, True)
            for name in ("r2", "explained_variance", "d2_absolute_error_score", "matthews_corrcoef")
        ),
        *((name, True) for name in ("roc_auc", "average_precision", metrics.make_scorer(metrics.r2_score))),
        *((name, False) for name in ("accuracy", "neg_log_loss", "neg_median_absolute_error")),
    ],
)
def test_a_score_that_one_row_cannot_give_is_refused(scoring, is_refused, cv):
    data = Dataset.of(X, SIGNAL if scores_regression(scoring) else TWO, cv=cv)
    score = Score.of(scoring, data.target)
    if is_refused:
        with pytest.raises(ValueError, match="needs two test rows"):
            score.check(data)
    else:
        score.check(data)


def test_every_score_for_numbers_means_regression():
    assert {name for name in metrics.get_scorer_names() if scores_regression(name)} == {
        name
        for name in metrics.get_scorer_names()
        if metrics.get_scorer(name)._score_func.__module__.endswith("_regression")
    }
    assert scores_regression(metrics.make_scorer(metrics.mean_tweedie_deviance, power=1))
