import numpy as np
import pytest
from scipy import stats

from fs_automl.stats.significance import corrected_t_test, friedman, holm, rank_sum, signed_rank, stability

PAIRED_TESTS = [lambda *scores, **options: corrected_t_test(*scores, 0.25, **options), signed_rank]
TESTS = [*PAIRED_TESTS, rank_sum]


def samples(seed, n=12, gain=0.5):
    rng = np.random.default_rng(seed)
    return rng.normal(gain, size=n), rng.normal(size=n)


@pytest.mark.parametrize("seed", range(3))
def test_the_corrected_t_test_is_scipys_paired_one_when_nothing_overlaps(seed):
    ours, theirs = samples(seed)
    result = corrected_t_test(ours, theirs, 0)
    reference = stats.ttest_rel(ours, theirs)
    assert result.p_value == pytest.approx(reference.pvalue)
    assert result.interval == pytest.approx(tuple(reference.confidence_interval()))


def test_overlapping_folds_widen_the_interval_by_nadeau_and_bengios_factor():
    ours, theirs = samples(0, n=5)
    plain, corrected = (np.ptp(corrected_t_test(ours, theirs, ratio).interval) for ratio in (0, 0.25))
    assert corrected / plain == pytest.approx(np.sqrt(1 + 5 * 0.25))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_the_rank_tests_agree_with_scipy(seed, alternative):
    ours, theirs = samples(seed)
    one_sided = alternative == "greater"
    paired, unpaired = (test(ours, theirs, one_sided=one_sided) for test in (signed_rank, rank_sum))
    assert paired.p_value == pytest.approx(stats.wilcoxon(ours, theirs, alternative=alternative).pvalue)
    assert unpaired.p_value == pytest.approx(stats.ranksums(ours, theirs, alternative).pvalue)
    positive_ranks = stats.wilcoxon(ours, theirs, alternative="greater").statistic
    assert paired.effect_size == pytest.approx(2 * positive_ranks / (12 * 13 / 2) - 1)
    assert unpaired.effect_size == pytest.approx(2 * stats.mannwhitneyu(ours, theirs).statistic / 144 - 1)


@pytest.mark.parametrize("n", [8, 100])
@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_the_signed_rank_test_agrees_with_scipy_on_tied_accuracies(n, alternative):
    ours, theirs = np.random.default_rng(1).integers(16, 21, (2, n))
    result = signed_rank(ours / 20, theirs / 20, one_sided=alternative == "greater")
    assert result.p_value == pytest.approx(stats.wilcoxon(ours, theirs, alternative=alternative).pvalue)


def test_the_rank_sum_gives_the_p_value_that_the_hs_ssa_paper_prints_for_exactly():
    assert rank_sum([1] * 20, [1] * 19 + [0.995], one_sided=True).p_value == pytest.approx(0.3934, abs=1e-4)


@pytest.mark.parametrize("test", TESTS)
def test_the_verdict_follows_the_direction_of_the_score(test):
    ours, theirs = samples(0, gain=5)
    higher = test(ours, theirs)
    lower = test(ours, theirs, higher_is_better=False)
    assert (higher.verdict, higher.effect_size, higher.losses) == ("better", 1, 0)
    assert (lower.verdict, lower.effect_size, lower.wins) == ("worse", -1, 0)
    assert higher.difference == lower.difference == pytest.approx(ours.mean() - theirs.mean())
    assert test(*samples(0, gain=0)).verdict == "inconclusive"


@pytest.mark.parametrize("test", TESTS)
def test_scores_that_differ_by_rounding_alone_give_no_difference(test):
    result = test([0.1 + 0.2] * 8, [0.3] * 8)
    assert (result.verdict, result.p_value, result.effect_size) == ("no difference", 1, 0)


@pytest.mark.parametrize("test", [signed_rank, rank_sum])
def test_tiny_function_values_still_differ(test):
    assert test(np.zeros(8), np.arange(1, 9) * 1e-200, higher_is_better=False).verdict == "better"


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("n", range(1, 8))
def test_too_few_runs_means_that_even_a_clean_sweep_is_inconclusive(test, n):
    result = test(100 + np.arange(n) / 100, np.zeros(n))
    assert result.too_few_runs == (result.verdict == "inconclusive")


@pytest.mark.parametrize("test", PAIRED_TESTS)
@pytest.mark.parametrize(
    ("ours", "cause"), [([1, np.nan], "finite"), ([], "non-empty"), ([1], "equally many")]
)
def test_unusable_scores_are_refused(test, ours, cause):
    with pytest.raises(ValueError, match=cause):
        test(ours, [1, 2])


def test_friedman_agrees_with_scipy_on_a_table_with_ties():
    table = np.random.default_rng(0).integers(0, 4, (10, 4)) + np.arange(4)
    result = friedman(table)
    reference = stats.friedmanchisquare(*table.T)
    assert result.p_value == pytest.approx(reference.pvalue)
    assert result.effect_size == pytest.approx(reference.statistic / (10 * 3))
    assert np.argmin(result.mean_ranks) == 3
    assert np.argmin(friedman(table, higher_is_better=False).mean_ranks) == 0


def test_friedman_survives_two_methods_that_always_tie():
    result = friedman(np.ones((3, 2)))
    assert (result.p_value, result.mean_ranks, result.too_few_runs) == (1, (1.5, 1.5), True)


def test_holm_steps_down_and_keeps_the_order():
    family = [rank_sum(*samples(0, gain=gain)) for gain in (0.45, 3, 0.5, 0)]
    first, second, third, fourth = (test.p_value for test in family)
    assert second < third <= first < fourth
    expected = [max(3 * third, 2 * first), 4 * second, 3 * third, max(3 * third, 2 * first, fourth)]
    assert [test.p_value for test in holm(family)] == pytest.approx(expected)


def test_holm_can_leave_too_few_runs():
    sweep = signed_rank(np.arange(1, 7), np.zeros(6))
    assert (sweep.verdict, sweep.too_few_runs) == ("better", False)
    assert {(test.verdict, test.too_few_runs) for test in holm([sweep] * 3)} == {("inconclusive", True)}


def test_stability_of_equal_sizes_is_kunchevas_index():
    masks = np.random.default_rng(0).permuted(np.tile(np.arange(20) < 6, (5, 1)), axis=1)
    shared = (masks.astype(int) @ masks.T)[np.triu_indices(5, 1)]
    assert stability(masks) == pytest.approx(np.mean((shared * 20 - 36) / (6 * 14)))


@pytest.mark.parametrize("mask", [[1, 1, 1], [1, 0, 1]])
def test_identical_selections_are_wholly_stable(mask):
    assert stability([mask] * 4) == 1
