from math import inf

import numpy as np
import pytest
from scipy import stats

from fs_automl.stats.intervals import interval_within, next_error_interval, standard_error
from fs_automl.stats.significance import corrected_t_test, holm


def jackknifed(folds):
    """Each fold's mean, and its means without each tenth of its rows."""
    blocks = folds.reshape(len(folds), 10, -1).mean(axis=2)
    return blocks.mean(axis=1), list((blocks.sum(axis=1, keepdims=True) - blocks) / 9)


def test_one_fold_has_the_standard_error_of_its_rows():
    rows = np.random.default_rng(0).normal(size=(1, 10))
    scores, replicates = jackknifed(rows)
    assert standard_error(scores, 0, replicates) == pytest.approx((stats.sem(rows[0]), 9))
    assert standard_error(scores, 0) is None


@pytest.mark.parametrize("between", [0, 0.1, 1])
def test_the_test_keeps_its_level_whether_rows_or_folds_vary(between):
    rng = np.random.default_rng(0)
    rejected = []
    for _ in range(1000):
        scores, replicates = jackknifed(rng.normal(size=(5, 100)) + between * rng.normal(size=(5, 1)))
        rejected.append(standard_error(scores, 0.25, replicates).p_value(scores.mean()) < 0.05)
    assert np.mean(rejected) < 0.05


def test_replicates_find_more_true_gains():
    rng = np.random.default_rng(0)
    found = np.zeros(2)
    for _ in range(200):
        scores, replicates = jackknifed(0.2 + rng.normal(size=(5, 100)))
        found += [
            standard_error(scores, 0.25, given).p_value(scores.mean()) < 0.05 for given in (replicates, ())
        ]
    assert found[0] > 1.2 * found[1]


@pytest.mark.parametrize(("hits", "trials"), [(0, 20), (7, 20), (97, 100), (50, 50)])
def test_a_share_gets_wilsons_interval(hits, trials):
    share = hits / trials
    margin = stats.norm.ppf(0.975) * np.sqrt(share * (1 - share) / trials)
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert interval_within(share, margin, (0, 1), trials) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("limits", [(0, 1), (-1, 1), (-inf, 1), (-inf, 0), (0, inf), (-inf, inf)])
def test_an_interval_holds_its_mean_and_stays_within_the_limits(limits):
    rng = np.random.default_rng(0)
    for mean, margin in zip(rng.normal(size=200).clip(*limits), 10 ** rng.uniform(-9, 4, 200), strict=True):
        low, high = interval_within(mean, margin, limits, 30)
        assert limits[0] <= low <= mean + 1e-12
        assert mean - 1e-12 <= high <= limits[1]
        assert np.isfinite([low, high]).all()


def test_the_next_of_log_normal_errors_is_covered():
    scores = -np.random.default_rng(0).lognormal(size=(1000, 6))
    intervals = np.array([next_error_interval(row[:5], (-inf, 0)) for row in scores])
    assert np.mean((intervals[:, 0] < scores[:, 5]) & (scores[:, 5] < intervals[:, 1])) == pytest.approx(
        0.95, abs=0.02
    )


def test_after_holms_correction_an_interval_excludes_zero_just_when_p_is_small():
    rng = np.random.default_rng(0)
    changed = 0
    for _ in range(100):
        family = [corrected_t_test(rng.normal(2, size=5), np.zeros(5), 0.25) for _ in range(4)]
        for before, after in zip(family, holm(family), strict=True):
            assert (after.interval[0] > 0) == (after.verdict == "better")
            assert after.interval[0] <= before.interval[0]
            changed += before.verdict != after.verdict
    assert changed > 20
