"""The kinds of claim that the papers make, and how each is checked against a comparison."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np
import pandas as pd

from fs_automl.comparison.measures import MEASURES
from fs_automl.comparison.result import Comparison
from fs_automl.stats import significance

HEADLINE = "headline"
"""The score on unseen rows where there is one, else the search's own score, and for a function its value."""


@dataclass(frozen=True)
class Finding:
    measured: str
    holds: bool | None
    """None if there were too few runs to tell."""

    @property
    def verdict(self) -> str:
        return {True: "holds", False: "fails", None: "too few runs"}[self.holds]


@dataclass(frozen=True)
class Claim(ABC):
    text: str
    """The claim, with its published figure."""
    ours: str
    rivals: tuple[str, ...] = ()
    _: KW_ONLY
    measure: str = HEADLINE
    experiment: str = "rivals"

    @abstractmethod
    def check(self, comparison: Comparison) -> Finding: ...

    def _column(self, comparison: Comparison) -> str:
        return comparison.tested_measures[0] if self.measure == HEADLINE else self.measure

    def _merits(self, comparison: Comparison, statistic: str = "mean") -> tuple[pd.Series, pd.Series]:
        """Ours and the best rival's on each problem, signed so that more is better."""
        column = self._column(comparison)
        sign = 1 if MEASURES[column].higher_is_better and statistic != "std" else -1
        merits = sign * comparison.table(column, statistic)
        return merits[self.ours], merits[list(self.rivals)].max(axis=1)


@dataclass(frozen=True, kw_only=True)
class Count(Claim):
    """Something holds on some of the problems. Not all may be at hand, so shares are compared."""

    on: tuple[int, int]
    """On so many of so many."""

    def _finding(self, hits: int, problems: int, detail: str = "") -> Finding:
        return Finding(f"{hits} of {problems}{detail}", hits * self.on[1] >= self.on[0] * problems)


@dataclass(frozen=True, kw_only=True)
class Best(Count):
    """No rival is better. A tie counts for the claim, as in the papers' tables, unless it is `strict`."""

    statistic: str = "mean"
    strict: bool = False

    def check(self, comparison: Comparison) -> Finding:
        ours, theirs = self._merits(comparison, self.statistic)
        if ours.isna().any():
            return Finding("", None)
        tied = np.isclose(ours, theirs, rtol=1e-9, atol=0)
        wins = int(((ours > theirs) & ~tied).sum())
        ties = int(tied.sum())
        if self.strict:
            return self._finding(wins, len(ours), f", and {ties} tied" if ties else "")
        return self._finding(wins + ties, len(ours), f", {ties} of them tied" if ties else "")


@dataclass(frozen=True, kw_only=True)
class Significant(Count):
    """Better than the one rival by the papers' test: one-sided rank-sum, with no correction."""

    def check(self, comparison: Comparison) -> Finding:
        column = self._column(comparison)
        scores = comparison.runs.groupby(["problem", "algorithm"])[column].agg(list)
        higher = MEASURES[column].higher_is_better
        test = partial(significance.rank_sum, higher_is_better=higher, one_sided=True)
        tests = [
            test(scores[name, self.ours], scores[name, self.rivals[0]]) for name in comparison.problems.index
        ]
        if tests[0].too_few_runs:
            return Finding("", None)
        return self._finding(sum(each.verdict == "better" for each in tests), len(tests))


@dataclass(frozen=True, kw_only=True)
class Mean(Claim):
    """The mean over the problems reaches a value, or with `rivals` leads the best of them by it."""

    value: float
    tolerance: float = 0.01

    def check(self, comparison: Comparison) -> Finding:
        column = self._column(comparison)
        means = comparison.table(column).mean()
        sign = 1 if MEASURES[column].higher_is_better else -1
        best_rival = max((means[rival] for rival in self.rivals), key=lambda mean: sign * mean, default=0)
        measured = means[self.ours] - best_rival
        holds = bool(sign * (measured - self.value) > -self.tolerance)
        return Finding(f"{measured:+.3f}" if self.rivals else f"{measured:.3f}", holds)


@dataclass(frozen=True, kw_only=True)
class ReachesZero(Count):
    """Every run ends at exactly 0."""

    def check(self, comparison: Comparison) -> Finding:
        worst = comparison.table("fitness", "max")[self.ours]
        return self._finding(int((worst == 0).sum()), len(worst))


@dataclass(frozen=True, kw_only=True)
class RanksFirst(Claim):
    """A better mean rank over the problems than each rival."""

    def check(self, comparison: Comparison) -> Finding:
        column = self._column(comparison)
        means = comparison.table(column)[[self.ours, *self.rivals]]
        ranks = means.rank(axis=1, ascending=not MEASURES[column].higher_is_better).mean().sort_values()
        measured = "mean ranks " + ", ".join(f"{name} {rank:.1f}" for name, rank in ranks.items())
        return Finding(measured, bool(ranks[self.ours] < ranks[list(self.rivals)].min()))
