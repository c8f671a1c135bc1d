"""Significance tests of "ours" against "theirs", and the stability of selections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from fs_automl.stats.intervals import LEVEL, StandardError, standard_error

Floats = NDArray[np.float64]

_EXACT_PAIRS = 50
_DIGITS = 10
"""Scores that agree this far differ by rounding alone."""

Verdict = Literal["better", "worse", "inconclusive", "no difference"]


@dataclass(frozen=True)
class Significance:
    """The outcome of one test."""

    test: str
    n: int
    difference: float
    """The mean of ours minus the mean of theirs, whichever direction is better."""
    interval: tuple[float, float] | None
    """The 95% interval of the difference, where the test has one. It excludes 0 just when p < 0.05."""
    p_value: float
    least_p_value: float
    """The smallest p value that this many runs could give."""
    effect_size: float
    """The rank-biserial correlation: 1 if ours always wins, -1 if it always loses."""
    wins: int
    ties: int
    losses: int
    """Counted over the pairs of a paired test, and otherwise over all pairs of our runs and theirs."""
    leaning: int
    """The side that the test's statistic favours: 1 for ours, -1 for theirs."""
    error: StandardError | None = None
    """What the interval was made from."""

    @property
    def too_few_runs(self) -> bool:
        return self.least_p_value >= LEVEL

    @property
    def verdict(self) -> Verdict:
        if self.wins == self.losses == 0:
            return "no difference"
        if self.p_value >= LEVEL:
            return "inconclusive"
        return "better" if self.leaning > 0 else "worse"

    def to_dict(self) -> dict[str, Any]:
        """One flat row of a table."""
        low, high = self.interval or (None, None)
        row = {"test": self.test, "n": self.n, "difference": self.difference, "low": low, "high": high}
        rest = ("p_value", "effect_size", "wins", "ties", "losses", "too_few_runs", "verdict")
        return row | {name: getattr(self, name) for name in rest}


@dataclass(frozen=True)
class Friedman:
    """Whether several methods differ over several problems."""

    n: int
    mean_ranks: tuple[float, ...]
    """One for each method. Rank 1 is the best."""
    p_value: float
    effect_size: float
    """Kendall's W: 1 if every problem ranks the methods alike."""
    too_few_runs: bool


def corrected_t_test(
    ours: ArrayLike,
    theirs: ArrayLike,
    test_train_ratio: float,
    *,
    higher_is_better: bool = True,
    replicates: Sequence[np.ndarray] = (),
) -> Significance:
    """Nadeau and Bengio's paired t-test, for splits of one data set whose training rows overlap.

    `replicates` are those of the differences, as `standard_error` takes them.
    """
    differences = _differences(ours, theirs)
    mean = float(differences.mean())
    gains = differences if higher_is_better else -differences
    error = standard_error(differences, test_train_ratio, replicates)
    if error is None:
        return _paired("corrected t", differences, gains, 1.0, 1.0, gains.sum())
    test = _paired("corrected t", differences, gains, error.p_value(mean), 0, gains.sum())
    return _with_interval(replace(test, error=error), LEVEL)


def signed_rank(
    ours: ArrayLike, theirs: ArrayLike, *, higher_is_better: bool = True, one_sided: bool = False
) -> Significance:
    """Wilcoxon's test of paired runs. One-sided, it asks only whether ours is better."""
    differences = _differences(ours, theirs)
    gains = _rounded(differences if higher_is_better else -differences)
    p_value = _signed_rank_p_value(gains[gains != 0], one_sided)
    least = 0.5 ** (len(gains) if one_sided else len(gains) - 1)
    return _paired("signed-rank", differences, gains, p_value, least, _rank_biserial(gains))


def rank_sum(
    ours: ArrayLike, theirs: ArrayLike, *, higher_is_better: bool = True, one_sided: bool = False
) -> Significance:
    """Wilcoxon's test of independent runs as the papers use it: normal, with no correction for ties."""
    ours = _scores(ours)
    theirs = _scores(theirs)
    sign = 1 if higher_is_better else -1
    first = _rounded(sign * ours)
    second = _rounded(sign * theirs)
    alternative = "greater" if one_sided else "two-sided"
    wins = int((first[:, None] > second).sum())
    losses = int((first[:, None] < second).sum())
    pairs = len(first) * len(second)
    clean_sweep = stats.ranksums(np.ones_like(first), np.zeros_like(second), alternative)
    return Significance(
        test="rank-sum",
        n=min(len(first), len(second)),
        difference=float(ours.mean() - theirs.mean()),
        interval=None,
        p_value=float(stats.ranksums(first, second, alternative).pvalue) if wins or losses else 1.0,
        least_p_value=float(clean_sweep.pvalue),
        effect_size=(wins - losses) / pairs,
        wins=wins,
        ties=pairs - wins - losses,
        losses=losses,
        leaning=int(np.sign(wins - losses)),
    )


def friedman(scores: ArrayLike, *, higher_is_better: bool = True) -> Friedman:
    """Friedman's test of a table with a row for each problem and a column for each method."""
    table = _rounded(_scores(scores, dimensions=2))
    n, methods = table.shape
    ranks = stats.rankdata(-table if higher_is_better else table, axis=1)
    # Written out because SciPy's refuses two methods, and gives NaN when all are tied.
    centred = ranks - (methods + 1) / 2
    concordance = float((centred.sum(axis=0) ** 2).sum() / (n * (centred**2).sum())) if centred.any() else 0.0
    freedom = max(methods - 1, 1)
    return Friedman(
        n=n,
        mean_ranks=tuple(ranks.mean(axis=0).tolist()),
        p_value=float(stats.chi2.sf(n * freedom * concordance, freedom)),
        effect_size=concordance,
        too_few_runs=bool(n < 2 or stats.chi2.sf(n * freedom, freedom) >= LEVEL),
    )


def holm(family: Sequence[Significance]) -> list[Significance]:
    """The same tests, with p values and verdicts corrected for their number.

    An interval's level is divided by the factor by which its p value grows, so that the two still agree.
    """
    corrected = list(family)
    floor = 0.0
    for place, index in enumerate(np.argsort([test.p_value for test in family], kind="stable")):
        test = family[index]
        factor = max(len(family) - place, floor / test.p_value if test.p_value else 0)
        floor = max(floor, (len(family) - place) * test.p_value)
        p_value = min(1.0, floor)
        test = replace(test, p_value=p_value, least_p_value=min(p_value, len(family) * test.least_p_value))
        corrected[index] = _with_interval(test, LEVEL / factor)
    return corrected


def stability(masks: ArrayLike) -> float:
    """Nogueira's index of boolean masks, one in each row: 1 if all are alike, and about 0 by chance."""
    masks = np.asarray(masks, dtype=bool)
    if masks.ndim != 2 or len(masks) < 2:
        raise ValueError("Stability needs at least two masks, one in each row.")
    share = masks.mean()
    by_chance = share * (1 - share)
    return float(1 - masks.var(axis=0, ddof=1).mean() / by_chance) if by_chance else 1.0


def _scores(values: ArrayLike, dimensions: int = 1) -> Floats:
    scores = np.asarray(values, dtype=float)
    if scores.ndim != dimensions or not scores.size or not np.isfinite(scores).all():
        raise ValueError(f"A test needs a non-empty {dimensions}-dimensional array of finite scores.")
    return scores


def _differences(ours: ArrayLike, theirs: ArrayLike) -> Floats:
    ours = _scores(ours)
    theirs = _scores(theirs)
    if len(ours) != len(theirs):
        raise ValueError(f"A paired test needs equally many scores, not {len(ours)} and {len(theirs)}.")
    return np.where(np.isclose(ours, theirs, rtol=10.0**-_DIGITS, atol=0), 0.0, ours - theirs)


def _rounded(values: Floats) -> Floats:
    """Round to significant digits, since benchmark functions end at values such as 1e-200."""
    return np.strings.mod(f"%.{_DIGITS}g", values).astype(float)


def _signed_rank_p_value(gains: Floats, one_sided: bool) -> float:
    if len(gains) > _EXACT_PAIRS:
        return stats.wilcoxon(gains, alternative="greater" if one_sided else "two-sided").pvalue
    # With tied ranks SciPy tries every choice of signs, 2 s for 13 pairs, and approximates beyond.
    doubled_ranks = (2 * stats.rankdata(abs(gains))).astype(int)
    chance_of_sum = np.ones(1)
    for rank in doubled_ranks:
        chance_of_sum = (np.pad(chance_of_sum, (0, rank)) + np.pad(chance_of_sum, (rank, 0))) / 2
    observed = doubled_ranks[gains > 0].sum()
    above = chance_of_sum[observed:].sum()
    below = chance_of_sum[: observed + 1].sum()
    return above if one_sided else min(1.0, 2 * above, 2 * below)


def _rank_biserial(gains: Floats) -> float:
    gains = _rounded(gains[gains != 0])
    return float(np.average(np.sign(gains), weights=stats.rankdata(abs(gains)))) if len(gains) else 0.0


def _with_interval(test: Significance, level: float) -> Significance:
    if test.error is None:
        return test
    margin = test.error.margin(level)
    return replace(test, interval=(test.difference - margin, test.difference + margin))


def _paired(
    test: str,
    differences: Floats,
    gains: Floats,
    p_value: float,
    least_p_value: float,
    statistic: float,
) -> Significance:
    return Significance(
        test=test,
        n=len(gains),
        difference=float(differences.mean()),
        interval=None,
        p_value=float(p_value),
        least_p_value=float(least_p_value),
        effect_size=_rank_biserial(gains),
        wins=int((gains > 0).sum()),
        ties=int((gains == 0).sum()),
        losses=int((gains < 0).sum()),
        leaning=int(np.sign(statistic)),
    )
