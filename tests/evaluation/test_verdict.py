import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.evaluation.jobs import WOBBLE, causes, noise, run, with_scores, with_selections

FIXED_SIZE = {"min_features": 2, "max_features": 2}


@pytest.mark.parametrize(
    ("scores", "outcome", "start"),
    [
        (0.9 + WOBBLE, "better", "Better than all features"),
        (0.7 + WOBBLE, "worse", "Worse than all features"),
        (0.5 + WOBBLE, "worse", "Worse than all features"),
        (0.802 + WOBBLE, "inconclusive", "Inconclusive against all features"),
        (0.817 + WOBBLE, "better", "Better than all features"),
        (0.72 + 5 * WOBBLE, "worse", "Worse than all features"),
        ([0.8] * 5, "no difference", "No difference from all features"),
        ([0.9], "inconclusive", "Inconclusive"),
    ],
)
def test_the_verdict_follows_the_interval(explained, scores, outcome, start):
    result = with_scores(explained, scores)
    assert result.outcome == outcome
    assert result.verdict.startswith(start)


def test_no_word_disagrees_with_its_interval(explained):
    rng = np.random.default_rng(0)
    seen = set()
    for _ in range(60):
        folds = [
            replace(
                fold,
                scores={name: 0.8 + rng.normal(0.015 * (name == "tuned"), 0.005) for name in fold.scores},
                keeps_defaults=False,
                replicates={},
            )
            for fold in explained.folds
        ]
        for test in replace(explained, folds=folds).tests.values():
            low, high = test.interval
            assert test.verdict == ("better" if low > 0 else "worse" if high < 0 else "inconclusive")
            seen.add(test.verdict)
    assert seen >= {"better", "inconclusive"}


def test_a_tiny_gain_is_not_printed_as_zero(explained):
    result = with_scores(explained, 0.8004 + WOBBLE / 100)
    assert "better by 0.03 to 0.05 points" in result.verdict


def test_an_inconclusive_verdict_says_what_the_interval_does_show(explained):
    margin = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * WOBBLE.var(ddof=1))
    result = with_scores(explained, 0.802 + WOBBLE)
    assert result.tests["all_features"].interval == pytest.approx((0.002 - margin, 0.002 + margin))
    assert f"no more than {100 * (margin - 0.002):.1f} points worse" in result.verdict


@pytest.mark.parametrize(("tuned", "all_features"), [(0.5, 0.3), (0.4, 0.5)])
def test_a_difference_from_all_features_is_no_finding_while_neither_beats_a_guess(
    explained, tuned, all_features
):
    assert with_scores(explained, tuned + WOBBLE, all_features).outcome == "no evidence"


@pytest.mark.parametrize("scoring", ["average_precision", "neg_mean_absolute_error"])
def test_too_few_columns_are_called_worse(scoring):
    X, rng = noise(500, 6)
    y = X.sum(axis=1) + 0.5 * rng.normal(size=500)
    result = run(X, y > 2 if scoring == "average_precision" else y, scoring=scoring, **FIXED_SIZE)
    assert result.tests["all_features"].interval[1] < 0
    assert result.verdict.startswith("Worse than all features. With 2 of 6 columns")


@pytest.mark.parametrize(
    ("delivered", "of_folds", "words"), [(2, [3, 4, 5, 3, 4], "3 to 5"), (4, [2] * 5, "2")]
)
def test_the_score_stands_with_the_sizes_that_earned_it(explained, delivered, of_folds, words):
    result = with_selections(explained, delivered, of_folds)
    sentences = re.split(r"\. ", result.verdict)
    (headline,) = [sentence for sentence in sentences if "on unseen rows is" in sentence]
    assert f"the {words} columns that the outer folds chose" in headline
    assert f"{delivered} of 6" not in headline
    at_size = result.size_curve.set_index("n_features").loc[delivered, "test_score"]
    assert f"has {delivered} of 6 columns, and at that size the folds score {at_size:.3f}" in result.verdict


@pytest.mark.parametrize(
    ("n_rows", "n_positives", "scoring"),
    [(2000, 20, None), (600, 15, "roc_auc")],
)
def test_a_few_positives_can_give_evidence(n_rows, n_positives, scoring):
    X, rng = noise(n_rows, 10)
    risk = X.b + X.d + 0.7 * rng.normal(size=n_rows)
    result = run(X, (risk.rank(ascending=False) <= n_positives) * 1, scoring=scoring, **FIXED_SIZE)
    assert result.selected_features == ["b", "d"]
    assert result.outcome not in ("no evidence", "worse")


def test_a_signal_too_weak_to_move_the_predicted_class_is_still_evidence():
    X, rng = noise(1000, 4)
    result = run(X, X.b + X.d + 3 * rng.normal(size=1000) > 3, scoring="accuracy", **FIXED_SIZE)
    assert result.tests["constant"].verdict == "inconclusive"
    assert result.outcome != "no evidence"
    assert "do rank the classes" in result.verdict
    assert "by accuracy the lead over a constant guess is" in result.verdict


def test_guessing_at_random_is_no_evidence_though_it_beats_a_constant():
    X, rng = noise(400, 4)
    result = run(X, rng.integers(4, size=400), scoring="f1_macro", **FIXED_SIZE)
    assert result.tests["constant"].verdict == "better"
    assert result.outcome == "no evidence"
    assert "given at random" in result.verdict


@pytest.mark.parametrize("wild", ["sentinel", "cauchy"])
def test_outliers_in_the_target_do_not_hide_the_evidence(wild):
    X, rng = noise(500, 5)
    y = X.b + X.d + (0.3 * rng.standard_cauchy(500) if wild == "cauchy" else 0.5 * rng.normal(size=500))
    y[7] = 9999 if wild == "sentinel" else y[7]
    result = run(X, y, **FIXED_SIZE)
    assert result.selected_features == ["b", "d"]
    assert result.outcome != "no evidence"
    assert "outliers set aside" in result.verdict


def test_an_outlier_that_spoils_the_constant_guess_feigns_no_evidence():
    X, rng = noise(300, 5)
    y = rng.normal(size=300)
    y[7] = 9999
    assert run(X, y, **FIXED_SIZE).outcome == "no evidence"


def test_a_drifting_level_widens_the_interval_and_hides_no_cause():
    X, rng = noise(400, 5)
    y = 2 * (X.b + X.d) + 0.6 * rng.normal(size=400).cumsum()
    result = run(X, y, order_by=np.arange(400), **FIXED_SIZE)
    scores = result.fold_scores["tuned"]
    assert result.test_interval[0] < scores.min() < scores.max() < result.test_interval[1] <= 1
    assert result.outcome != "no evidence"
    assert "later rows" in result.split_notes[0]


@pytest.mark.parametrize(("tuned", "outcome"), [(-11, "no evidence"), (-0.1, "inconclusive")])
def test_beating_a_stale_mean_is_evidence_only_near_each_periods_own_level(explained, tuned, outcome):
    result = with_scores(explained, tuned + WOBBLE, all_features=tuned, constant=-50)
    further = {"adjusted": -0.1, "adjusted_constant": 0.0}
    folds = [replace(fold, further_scores=further) for fold in result.folds]
    design = replace(result.design, is_in_time_order=True)
    assert replace(result, folds=folds, design=design, scoring="r2").outcome == outcome


def test_untuned_defaults_are_not_tested_against_themselves(explained):
    assert set(explained.tests) == {"random", "all_features", "constant"}
    assert "default parameters" not in explained.summary() + " ".join(explained.findings)
    assert explained.tests["random"].p_value == explained.compare("tuned", "random").p_value
    tuned = replace(explained, folds=[replace(fold, keeps_defaults=False) for fold in explained.folds])
    assert "defaults" in tuned.tests


def test_when_every_column_is_kept_the_verdict_says_why_and_what_to_try():
    X, rng = noise(300, 4)
    result = run(X, X.sum(axis=1) + 0.3 * rng.normal(size=300))
    assert (result.n_selected, result.outcome) == (4, "all kept")
    assert result.verdict.startswith("Nothing could be dropped. With 4 of 4 columns")
    assert f"With 2 columns the folds score {result.at_size(2).test_score:.3f}" in result.verdict
    assert "try at_size(2), max_loss or max_features" in result.verdict


def test_when_the_constraints_keep_every_column_the_verdict_names_them():
    result = run(*causes(200, 4), min_features=4)
    assert result.verdict.startswith("Nothing could be dropped")
    assert "min_features" in result.verdict


@pytest.mark.parametrize("leak", ["flipped", "worded"])
def test_a_near_copy_of_the_label_is_named(leak):
    X, y = causes(500)
    copy = y ^ (np.arange(500) < 2)
    result = run(
        X.assign(status=copy if leak == "flipped" else np.where(copy, "gone", "here")), y, max_features=1
    )
    assert "Likely leak: 'status'" in result.verdict
    assert "likely leak" in result.explanation.loc["status", "reason"]


@pytest.mark.parametrize(
    ("options", "positive"),
    [({"scoring": "f1"}, "bad"), ({"scoring": "recall", "pos_label": "good"}, "good")],
)
def test_the_positive_class_is_named(options, positive):
    X, rng = noise(400, 5)
    y = np.where(X.b + X.d + 0.5 * rng.normal(size=400) > 2, "bad", "good")
    result = run(X, y, **options | FIXED_SIZE)
    assert result.positive_class == positive
    assert f"{options['scoring']} for the class {positive!r}" in result.verdict


@pytest.mark.parametrize(
    ("loss", "outcome", "words"),
    [
        (0.0, "held", "held: the loss is at most 1.5 points"),
        (0.015, "unproven", "held on average, but is not proven: the loss could be up to 3.0 points"),
        (0.025, "unproven", "was missed on average, with a loss of 2.5 points"),
        (0.05, "broken", "was broken: the loss is at least 3.5 points"),
    ],
)
def test_the_verdict_says_whether_max_loss_held(explained, loss, outcome, words):
    result = with_scores(explained, 0.8 - loss + WOBBLE, max_loss=0.02)
    assert result.max_loss_outcome == outcome
    assert f"The promise of max_loss=0.02 {words}" in result.verdict


def test_max_loss_reaches_the_verdict(explained):
    assert explained.max_loss_outcome is None
    assert run(*causes(), max_loss=0.1).max_loss_outcome in ("held", "unproven")


def test_noise_under_a_false_discovery_rate_scores_as_the_constant_guess():
    X, rng = noise(80, 5)
    result = run(X, rng.normal(size=80), fdr=0.1, outer_folds=2)
    assert (result.outcome, result.test_score) == ("none selected", result.scores["constant"])
    assert result.q_values.min() > 0.1
    assert not result.explanation["selected"].any()
    assert result.verdict.split() == result.summary().split("\n\n")[-1].split()


def test_an_empty_selection_has_a_sound_verdict_and_summary(explained):
    assert explained.q_values is None
    empty = with_selections(with_scores(explained, [0.5] * 5, fdr=0.1), 0, [0] * 5)
    empty = replace(empty, feature_q_values=np.linspace(0.2, 1, 6))
    assert (empty.outcome, empty.selected_features) == ("none selected", [])
    assert "At a false discovery rate of 0.1, none of the 6 columns" in empty.verdict
    assert " ".join(empty.summary().split()).endswith(empty.verdict)
    assert empty.q_values["a"] == empty.explanation.loc["a", "q_value"] == 0.2
