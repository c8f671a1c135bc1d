"""The result of a comparison: its runs, and the tables and sentences that follow from them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.algorithms.contract import Floats
from fs_automl.comparison.measures import ALL_FEATURES, MEASURES, RANDOM
from fs_automl.comparison.significance import Ranking, rank, within_problems

_OUTCOMES = {"better": "wins", "inconclusive": "ties", "no difference": "ties", "worse": "losses"}


@dataclass(repr=False, kw_only=True)
class Report(ABC):
    """What a comparison and a reproduction share: a summary, and where their records are."""

    notes: list[str] = field(default_factory=list)
    output: Path | None = None
    run_id: str | None = None
    run_url: str | None = None
    ui_command: str | None = None

    @abstractmethod
    def verdict(self) -> list[str]:
        """What the tests show, as sentences."""

    @abstractmethod
    def as_text(self) -> str:
        """The main table."""

    def summary(self) -> str:
        places = {"Tables and plots": self.output, "Start the UI": self.ui_command, "Run": self.run_url}
        ending = [f"{label}: {place}" for label, place in places.items() if place]
        return "\n".join([*self.verdict(), "", self.as_text(), "", *self.notes, *ending])

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        """Sentences wrap in a notebook, and the table keeps its columns."""
        verdict, notes = (
            "".join(f"<p>{escape(line)}</p>" for line in part) for part in (self.verdict(), self.notes)
        )
        link = f'<a href="{escape(self.run_url)}">Open the run</a>' if self.run_url else ""
        return f"{verdict}<pre>{escape(self.as_text())}</pre>{notes}{link}"


@dataclass(repr=False)
class Comparison(Report):
    """What `compare` returns."""

    runs: pd.DataFrame
    """A row for each problem, algorithm and run."""
    curves: dict[tuple[str, str], Floats]
    """For each problem and algorithm, runs x points x (evaluations, best fitness so far)."""
    tunings: pd.DataFrame
    """A row for each tuned parameter of each study: its value and its importance."""
    problems: pd.DataFrame
    """A row for each problem: its size, and for a table its scoring."""
    algorithms: dict[str, dict[str, Any]]
    """Each algorithm's settings, by its label."""
    settings: dict[str, Any]
    reference: str
    """The algorithm that is tested against each rival."""

    @property
    def measures(self) -> list[str]:
        return [measure for measure in MEASURES if measure in self.runs]

    @property
    def tested_measures(self) -> list[str]:
        """The first is the headline: the score on unseen rows where there is one."""
        return [measure for measure in self.measures if MEASURES[measure].tested]

    @property
    def one_scale(self) -> bool:
        """Whether scores of different problems can be averaged, as functions' values and errors cannot."""
        scorings = set(self.problems.get("scoring", ()))
        return bool(scorings) and not any(name.startswith("neg_") for name in scorings)

    def table(self, measure: str, statistic: str = "mean") -> pd.DataFrame:
        """Problems x algorithms. `statistic` is taken over the runs: "mean", "std", "min", "median", ..."""
        values = self.runs.groupby(["problem", "algorithm"])[measure].agg(statistic).unstack()
        return values.loc[self.runs["problem"].unique(), self.runs["algorithm"].unique()]

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each problem and algorithm, with the mean and the spread of each measure."""
        groups = self.runs.groupby(["problem", "algorithm"], sort=False)
        spreads = groups[self.measures].std().add_suffix("_sd")
        extremes = groups["fitness"].agg(["min", "median", "max"]).add_prefix("fitness_")
        return groups[self.measures].mean().join([spreads, extremes]).reset_index()

    @cached_property
    def convergence(self) -> pd.DataFrame:
        """The quartiles, over the runs, of the best fitness so far."""
        bands = []
        for (problem, algorithm), curves in self.curves.items():
            quartiles = np.quantile(curves[..., 1], (0.25, 0.5, 0.75), axis=0)
            band = {"problem": problem, "algorithm": algorithm, "evaluations": curves[..., 0].mean(0).round()}
            bands.append(pd.DataFrame(band | dict(zip(("low", "median", "high"), quartiles, strict=True))))
        return pd.concat(bands).drop_duplicates(["problem", "algorithm", "evaluations"], keep="last")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Within each problem: the reference against its rivals, and everyone against the baselines."""
        rows = (within_problems(self.runs, measure, self.reference) for measure in self.tested_measures)
        columns = ["measure", "problem", "algorithm", "against", "too_few_runs", "verdict"]
        tests = pd.DataFrame([row for family in rows for row in family])
        return tests if len(tests) else pd.DataFrame(columns=columns)

    @cached_property
    def win_tie_loss(self) -> pd.DataFrame:
        """On how many problems each test found the algorithm better, neither, or worse."""
        outcomes = self.tests["verdict"].map(_OUTCOMES)
        counts = {outcome: outcomes == outcome for outcome in ("wins", "ties", "losses")}
        groups = self.tests.assign(**counts).groupby(["measure", "algorithm", "against"], sort=False)
        return groups[list(counts)].sum().reset_index()

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """The ranking over the problems, for each tested measure."""
        return {
            measure: rank(self.table(measure), MEASURES[measure].higher_is_better, one_scale=self.one_scale)
            for measure in self.tested_measures
        }

    @property
    def tests_across_problems(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"measure": measure, "algorithm": ours, "against": theirs}
            | test.to_dict()
            | {"friedman_p_value": ranking.friedman.p_value, "kendall_w": ranking.friedman.effect_size}
            for measure, ranking in self.rankings.items()
            for (ours, theirs), test in ranking.pairs.items()
        )

    @property
    def overview(self) -> pd.DataFrame:
        """A row for each algorithm, best first: its means over the problems, and its mean ranks."""
        ranks = {f"{measure}_rank": ranking.mean_ranks for measure, ranking in self.rankings.items()}
        averaged = self.one_scale or len(self.problems) == 1
        measures = [measure for measure in self.measures if averaged or not MEASURES[measure].tested]
        means = self.results.groupby("algorithm")[measures].mean()
        return means.join(pd.DataFrame(ranks)).loc[list(self.rankings[self.tested_measures[0]].mean_ranks)]

    @property
    def brief_overview(self) -> pd.DataFrame:
        return self.overview.drop(columns=["reduction", "cpu_seconds", "search_score_rank"], errors="ignore")

    def verdict(self) -> list[str]:
        headline = self.tested_measures[0]
        sentences = []
        if len(self.problems) > 1:
            sentences.append(self._leader(headline))
        for measure, baseline, words in (
            ("test_score", ALL_FEATURES, "On unseen rows against all features"),
            ("fitness", RANDOM, "In fitness against random search"),
        ):
            counts = self.win_tie_loss
            counts = counts[(counts["measure"] == measure) & (counts["against"] == baseline)]
            listed = [f"{row.algorithm} {row.wins}/{row.ties}/{row.losses}" for row in counts.itertuples()]
            if listed:
                sentences.append(f"{words} (problems better/inconclusive/worse): {', '.join(listed)}.")
        powerless = self.tests.loc[self.tests["too_few_runs"].astype(bool), "measure"].unique()
        if len(powerless):
            sentences.append(f"There are too few runs for some tests of {', '.join(powerless)} to reject.")
        return sentences

    def as_text(self) -> str:
        return self.brief_overview.rename_axis(None).to_string(float_format="{:.4g}".format)

    def _leader(self, measure: str) -> str:
        ranking = self.rankings[measure]
        first, best_rank = next(iter(ranking.mean_ranks.items()))
        leaders = " and ".join(name for name, value in ranking.mean_ranks.items() if value == best_rank)
        tests = {theirs: test for (ours, theirs), test in ranking.pairs.items() if ours == first}
        beaten = [name for name, test in tests.items() if test.verdict == "better"]
        if beaten:
            evidence = f"{first} is significantly better than {', '.join(beaten)}"
        elif ranking.too_few_problems:
            evidence = "there are too few problems to tell any two apart"
        else:
            evidence = "its lead over no other is significant"
        return (
            f"First by {MEASURES[measure].title.lower()} over {len(self.problems)} problems: {leaders} "
            f"(mean rank {best_rank:.2f}, Friedman p = {ranking.friedman.p_value:.2g}); {evidence}."
        )
