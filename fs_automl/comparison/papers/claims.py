"""The kinds of claim that the papers make, and how each is judged on a table of runs.

The table has a row for each run, with its `problem`, its `algorithm` and its measures.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from math import ceil
from typing import Literal

import numpy as np
import pandas as pd

from fs_automl.comparison.papers.protocol import Experiment
from fs_automl.search.benchmarks import benchmark
from fs_automl.stats.significance import rank_sum

HOLDS = "holds"
FAILS = "fails"
NOT_SETTLED = "not settled"
VERDICTS = (HOLDS, FAILS, NOT_SETTLED)

MEAN_TOLERANCE = 0.01
"""How far a measured mean accuracy may lie from a printed one."""
GAIN_TOLERANCE = 0.2
"""The share by which a measured gain may fall short of a printed one."""
_HIGHER_IS_BETTER = ("accuracy", "reduction")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Finding:
    """What was measured for a claim.

    Attributes
    ----------
    verdict : {"holds", "fails", "not settled"}
    figure : str
        The measured figure. That of a count is wins/ties/losses.
    detail : str
        The figure in words, with the bar that it had to reach.
    bar : str
        The wins that a count needs.
    reason : str
        Why the claim is not settled.
    """

    verdict: str
    figure: str = ""
    detail: str = ""
    bar: str = ""
    reason: str = ""

    def unsettled(self, reason: str) -> "Finding":
        return replace(self, verdict=NOT_SETTLED, reason=reason)


@dataclass(frozen=True)
class Claim(ABC):
    """Something that a paper says of one algorithm, `subject`, and perhaps of its `rivals`."""

    text: str
    subject: str
    rivals: tuple[str, ...] = ()
    _: KW_ONLY
    measure: str = "accuracy"
    experiment: str = "rivals"

    def problems(self, experiment: Experiment, measured: Sequence[str]) -> Sequence[str]:
        """The problems on which the claim is judged, given those that were measured."""
        return experiment.problems

    @abstractmethod
    def judge(self, runs: pd.DataFrame, experiment: Experiment) -> Finding:
        """Judge runs of only the claim's algorithms and problems, as if they were the full protocol."""

    def _table(self, runs: pd.DataFrame, statistic: str = "mean") -> pd.DataFrame:
        """Problems x algorithms."""
        aggregate = _standard_deviation if statistic == "std" else statistic
        return runs.groupby(["problem", "algorithm"])[self.measure].agg(aggregate).unstack()

    @property
    def _sign(self) -> int:
        return 1 if self.measure in _HIGHER_IS_BETTER else -1


@dataclass(frozen=True, kw_only=True)
class Count(Claim):
    """The subject wins on some of the problems.

    No bar is higher than what the paper's own result is sure to reach on the problems that we have.

    Parameters
    ----------
    on : tuple of (int, int)
        The paper's wins, and its number of problems.
    wins_on : tuple of str, default=()
        The wins that it names. The claim is then judged on these alone.
    losses_on : tuple of str, default=()
        The losses that it names. The claim is then judged on the other problems.
    ties : {"unstated", "lose", "win"}, default="unstated"
        What a tie is in the paper. If it does not say, a claim that depends on ties is not settled.
    """

    on: tuple[int, int]
    wins_on: tuple[str, ...] = ()
    losses_on: tuple[str, ...] = ()
    ties: Literal["unstated", "lose", "win"] = "unstated"

    @abstractmethod
    def outcomes(self, runs: pd.DataFrame) -> pd.Series:
        """For each problem: 1 for a win, 0 for a tie and -1 for a loss."""

    def problems(self, experiment: Experiment, measured: Sequence[str]) -> Sequence[str]:
        return self.wins_on or [name for name in experiment.problems if name not in self.losses_on]

    def bars(self, experiment: Experiment) -> tuple[int, int]:
        """The claim fails below the first number of wins, and holds from the second."""
        judged = len(self.problems(experiment, ()))
        if self.wins_on:
            return judged, judged
        claimed, total = self.on
        certain = claimed - experiment.n_absent
        return certain, certain if self.losses_on else ceil(claimed * judged / total)

    def judge(self, runs: pd.DataFrame, experiment: Experiment) -> Finding:
        outcomes = self.outcomes(runs)
        wins, ties, losses = (int((outcomes == outcome).sum()) for outcome in (1, 0, -1))
        fewest, enough = self.bars(experiment)
        which = " named" if self.wins_on else " others" if self.losses_on else ""
        bar = f"{enough} of {len(self.problems(experiment, ()))}{which}"
        if 0 < fewest < enough:
            bar += f" (fails below {fewest})"
        detail = f"wins {wins}, ties {ties}, losses {losses}; needs {bar}"
        finding = Finding(HOLDS, f"{wins}/{ties}/{losses}", detail, bar)
        if wins + ties * (self.ties == "win") >= enough:
            return finding
        at_best = wins + ties * (self.ties != "lose")
        if at_best < fewest:
            return replace(finding, verdict=FAILS)
        if at_best >= enough:
            return finding.unsettled("it depends on ties, and the paper does not say how it counts them")
        return finding.unsettled("it depends on which problems the paper used")


@dataclass(frozen=True, kw_only=True)
class Beats(Count):
    """The subject's mean or standard deviation is better than that of every rival.

    Parameters
    ----------
    statistic : {"mean", "std"}, default="mean"
    factor : float, default=1
        How many times lower a standard deviation must be.
    against : {"best", "worst"}, default="best"
        The rival to beat on each problem.
    """

    statistic: str = "mean"
    factor: float = 1
    against: str = "best"

    def outcomes(self, runs: pd.DataFrame) -> pd.Series:
        own, rival = self._contest(runs)
        return np.sign(own - rival).mask(np.isclose(own, rival, rtol=_ROUNDING, atol=0), 0)

    def judge(self, runs: pd.DataFrame, experiment: Experiment) -> Finding:
        if self.statistic == "std" and runs["run"].max() == 0:
            return Finding(NOT_SETTLED, reason="one run has no spread")
        finding = super().judge(runs, experiment)
        if self.measure != "accuracy" or self.statistic != "mean":
            return finding
        own, rival = self._contest(runs)
        points = 100 * (own - rival)
        return replace(finding, detail=f"{finding.detail}; {points.min():+.2f} to {points.max():+.2f} points")

    def _contest(self, runs: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        """The subject's figure and the rival's on each problem, signed so that more is better."""
        table = self._table(runs, self.statistic) * (-1 if self.statistic == "std" else self._sign)
        rivals = table[list(self.rivals)]
        rival = rivals.max(axis=1) if self.against == "best" else rivals.min(axis=1)
        return self.factor * table[self.subject], rival


@dataclass(frozen=True, kw_only=True)
class Fastest(Beats):
    """A claim about time. It is measured, but our programs' times say nothing about the authors'."""

    measure: str = "cpu_seconds"

    def judge(self, runs: pd.DataFrame, experiment: Experiment) -> Finding:
        return super().judge(runs, experiment).unsettled("the times are those of our programs")


@dataclass(frozen=True, kw_only=True)
class Significant(Count):
    """Better than one rival by the papers' test: one-sided rank-sum at 5%, with no correction.

    A tie is a problem on which the test finds neither better.
    """

    ties: Literal["unstated", "lose", "win"] = "lose"

    def outcomes(self, runs: pd.DataFrame) -> pd.Series:
        samples = runs.groupby(["problem", "algorithm"])[self.measure].agg(list).unstack()
        own = samples[self.subject]
        rival = samples[self.rivals[0]]
        return own.combine(rival, lambda a, b: self._is_better(a, b) - self._is_better(b, a))

    def _is_better(self, first: list[float], second: list[float]) -> int:
        test = rank_sum(first, second, higher_is_better=self._sign > 0, one_sided=True)
        return int(test.verdict == "better")


@dataclass(frozen=True, kw_only=True)
class Attains(Count):
    """The subject's means are these `values`, by measure, to the four decimals that papers print."""

    values: Mapping[str, float]

    def outcomes(self, runs: pd.DataFrame) -> pd.Series:
        means = runs.groupby("problem")[list(self.values)].mean()
        attained = ((means - pd.Series(self.values)).abs() < 5e-5).all(axis=1)
        return 2 * attained - 1


@dataclass(frozen=True, kw_only=True)
class ReachesMinimum(Count):
    """The subject's mean is a function's minimum. It is a tie if a rival's is too.

    Parameters
    ----------
    among : tuple of str, default=()
        The functions that count. By default all do.
    tolerance : float, default=0
        The distance from the minimum that is allowed: absolute, or relative where the minimum is beyond 1.
    """

    among: tuple[str, ...] = ()
    tolerance: float = 0
    ties: Literal["unstated", "lose", "win"] = "lose"

    def problems(self, experiment: Experiment, measured: Sequence[str]) -> Sequence[str]:
        return self.among or experiment.problems

    def outcomes(self, runs: pd.DataFrame) -> pd.Series:
        means = self._table(runs)
        minima = pd.Series({name: benchmark(name).minimum for name in means.index})
        reached = means.le(minima + self.tolerance * minima.abs().clip(lower=1), axis=0)
        alone = ~reached[list(self.rivals)].any(axis=1)
        return alone.astype(int).where(reached[self.subject], -1)


@dataclass(frozen=True, kw_only=True)
class PrintedMean(Claim):
    """The mean accuracy is that of the `printed` figures, over whichever of their data sets were measured.

    The paper's own algorithm may also do better. A rival, which is `two_sided`, must come close.
    """

    printed: Mapping[str, float] = field(repr=False)
    two_sided: bool = False

    def problems(self, experiment: Experiment, measured: Sequence[str]) -> Sequence[str]:
        return measured

    def judge(self, runs: pd.DataFrame, experiment: Experiment) -> Finding:
        means = self._table(runs)[self.subject]
        printed = float(np.mean([self.printed[name] for name in means.index]))
        shortfall = printed - means.mean()
        holds = (abs(shortfall) if self.two_sided else shortfall) <= MEAN_TOLERANCE
        figure = f"{means.mean():.3f}"
        detail = f"{figure}; printed {printed:.3f}"
        if len(means) < len(self.printed):
            figure += f" on {len(means)} sets, for {printed:.3f}"
            detail += f" for {', '.join(means.index)}"
        return Finding(HOLDS if holds else FAILS, figure, detail)


@dataclass(frozen=True, kw_only=True)
class Gain(Claim):
    """The subject's mean over the problems is better than one rival's, by `size`.

    The papers do not say whether a percentage is in points or relative, so either reading may reach it.
    """

    size: float = 0

    def judge(self, runs: pd.DataFrame, experiment: Experiment) -> Finding:
        means = self._table(runs).mean()
        difference = means[self.subject] - means[self.rivals[0]]
        relative = difference / means[self.rivals[0]] if means[self.rivals[0]] else 0.0
        gain = max(self._sign * difference, self._sign * relative)
        holds = gain > _ROUNDING and gain >= (1 - GAIN_TOLERANCE) * self.size
        figure = f"{100 * difference:+.2f} points"
        if self.size:
            figure += f", {relative:+.1%}"
        return Finding(HOLDS if holds else FAILS, figure, figure)


@dataclass(frozen=True, kw_only=True)
class RanksFirst(Claim):
    """The subject has a better mean rank over the problems than each rival."""

    def judge(self, runs: pd.DataFrame, experiment: Experiment) -> Finding:
        ranks = self._table(runs).rank(axis=1, ascending=self._sign < 0).mean().sort_values()
        own = ranks[self.subject]
        rival = ranks[list(self.rivals)].min()
        detail = "mean ranks " + ", ".join(f"{name} {rank:.2f}" for name, rank in ranks.items())
        return Finding(HOLDS if own < rival else FAILS, f"rank {own:.2f} against {rival:.2f}", detail)


def _standard_deviation(values: pd.Series) -> float:
    """Exactly 0 where the runs differ by rounding alone, and safe for values whose squares underflow."""
    size = values.abs().max()
    deviation = (values / size).std() if size else 0.0
    return size * deviation if deviation > 1e-14 else 0.0
