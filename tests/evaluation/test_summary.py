from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.jobs import planted, tuned

WOBBLE = np.array([0.01, -0.01, 0.005, -0.005, 0])


@pytest.fixture(scope="module")
def result():
    X, y = planted()
    return tuned(X.rename(columns={"c0": "two\nlines\x1b[2J"}), y, outer_folds=5, n_trials=2)


def scoring(result, tuned_scores, all_features=0.8, constant=0.5):
    rest = {"defaults": 0.8, "random": 0.8, "all_features": all_features, "constant": constant}
    folds = [
        replace(f, scores={"tuned": s, **rest}) for f, s in zip(result.folds, tuned_scores, strict=False)
    ]
    return replace(result, folds=folds)


@pytest.mark.parametrize(
    ("scores", "start"),
    [
        (0.9 + WOBBLE, "Better than all features"),
        (0.7 + WOBBLE, "Worse than all features"),
        (0.5 + WOBBLE, "Worse than all features"),
        (0.802 + WOBBLE, "Inconclusive against all features"),
        (0.817 + WOBBLE, "Inconclusive against all features"),
        ([0.8] * 5, "No difference from all features"),
        ([0.9], "Inconclusive"),
    ],
)
def test_the_verdict_follows_the_interval(result, scores, start):
    assert scoring(result, scores).verdict.startswith(start)


def test_an_inconclusive_verdict_says_what_the_interval_does_show(result):
    margin = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * WOBBLE.var(ddof=1))
    scored = scoring(result, 0.802 + WOBBLE)
    assert scored.tests["all_features"].interval == pytest.approx((0.002 - margin, 0.002 + margin))
    assert f"no more than {np.ceil((margin - 0.002) * 1000) / 10} points worse" in scored.verdict


def test_beating_all_features_is_no_gain_while_a_constant_guess_does_as_well(result):
    assert scoring(result, 0.5 + WOBBLE, all_features=0.3).verdict.startswith("No evidence")


def test_the_summary_leads_with_the_verdict_and_labels_the_searchs_score(result):
    text = replace(result, run_url="http://127.0.0.1:5000/#/run").summary()
    assert " ".join(text.split()).startswith(result.verdict)
    assert f"The search's own score is {result.search_score:.3f}" in text
    assert text.endswith("http://127.0.0.1:5000/#/run")
    assert "'two\\nlines\\x1b[2J'" in text


def test_frequency_counts_the_outer_folds(result):
    chosen = [name for fold in result.folds for name in result.names_of(fold.searches["tuned"].support)]
    assert result.frequency.to_dict() == {name: chosen.count(name) / 5 for name in result.feature_names}
