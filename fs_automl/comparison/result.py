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
from fs_automl.comparison.significance import Ranking, all_pairs, rank, within_problems

_OUTCOMES = {"better": "wins", "inconclusive": "ties", "no difference": "ties", "worse": "losses"}


@dataclass(repr=False, kw_only=True)
class Report(ABC):
    """What a comparison and a reproduction share: a summary, and where their records are.

    Attributes
    ----------
    notes : list of str
        Sentences on how the runs were made.
    output : Path or None
        The folder with the tables, plots and report.
    run_id, run_url, ui_command : str or None
        The MLflow run, its page, and the command that starts a local UI.
    """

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
    """What `compare` returns.

    Attributes
    ----------
    runs : DataFrame
        A row for each problem, algorithm and run.
    curves : dict of (str, str) to ndarray of shape (n_runs, n_points, 2)
        For each problem and algorithm, the evaluations spent and the best fitness so far.
    tunings : DataFrame
        A row for each tuned parameter of each study: its value and its importance.
    problems : DataFrame
        A row for each problem: its size, and for a table its scoring.
    algorithms : dict of str to dict
        Each algorithm's settings, by its label.
    settings : dict
        What all runs share.
    reference : str
        The algorithm that is tested against each rival.
    caveats : tuple of str
        Sentences on what is this project's reading of a paper. They stand beside every table.
    cut : str
        In a reproduction, how these runs fall short of the paper's protocol.
    """

    runs: pd.DataFrame
    curves: dict[tuple[str, str], Floats]
    tunings: pd.DataFrame
    problems: pd.DataFrame
    algorithms: dict[str, dict[str, Any]]
    settings: dict[str, Any]
    reference: str
    caveats: tuple[str, ...] = ()
    cut: str = ""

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
        """Summarise one measure for each problem and algorithm.

        Parameters
        ----------
        measure : str
            One of `measures`, such as "test_score" or "fitness".
        statistic : str, default="mean"
            What to take over the runs: "mean", "std", "min", "median" and so on.

        Returns
        -------
        table : DataFrame of shape (n_problems, n_algorithms)
        """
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
        sentences = cut_sentences(self.cut)
        if len(self.problems) > 1:
            sentences.append(self._leader_over_problems(headline))
        elif self.runs["algorithm"].nunique() > 1:
            sentences.append(self._leader_on_one_problem(headline))
        sentences += self._against("test_score", ALL_FEATURES, "On unseen rows against all features")
        sentences += self._against("fitness", RANDOM, "In fitness against random search")
        powerless = self.tests.loc[self.tests["too_few_runs"].astype(bool), "measure"].unique()
        if len(powerless):
            sentences.append(f"There are too few runs for some tests of {', '.join(powerless)} to reject.")
        return [*sentences, *self.caveats]

    def as_text(self) -> str:
        return self.brief_overview.rename_axis(None).to_string(float_format="{:.4g}".format)

    def _against(self, measure: str, baseline: str, opening: str) -> list[str]:
        """A sentence on how the algorithms fare against a baseline, if any was tested against it."""
        tests = self.tests[(self.tests["measure"] == measure) & (self.tests["against"] == baseline)]
        if tests.empty:
            return []
        if len(self.problems) == 1:
            groups = tests.groupby("verdict")["algorithm"]
            listed = [f"{verdict} for {', '.join(names)}" for verdict, names in groups]
            return [f"{opening}: {'; '.join(listed)}."]
        counts = self.win_tie_loss
        counts = counts[(counts["measure"] == measure) & (counts["against"] == baseline)]
        listed = [f"{row.algorithm} {row.wins}/{row.ties}/{row.losses}" for row in counts.itertuples()]
        return [f"{opening} (problems better/inconclusive/worse): {', '.join(listed)}."]

    def _leader_on_one_problem(self, measure: str) -> str:
        spec = MEASURES[measure]
        means = self.table(measure).iloc[0].sort_values(ascending=not spec.higher_is_better, kind="stable")
        first, second = means.index[:2]
        pairs = all_pairs(self.runs, measure, list(means.index))
        tests = {theirs: test for (ours, theirs), test in pairs.items() if ours == first}
        beaten = [name for name, test in tests.items() if test.verdict == "better"]
        if len(beaten) == len(tests):
            evidence = (
                f"It is significantly better than every other (p = {tests[second].p_value:.2g} for {second})"
            )
        elif all(test.too_few_runs for test in tests.values()):
            evidence = "There are too few runs to tell it from any other"
        else:
            nearest = next(name for name in tests if name not in beaten)
            evidence = (
                f"Its lead over {nearest} may be chance (p = {tests[nearest].p_value:.2g}), and it is "
                f"significantly better than {', '.join(beaten) or 'no other'}"
            )
        return (
            f"First by {spec.title.lower()} on {means.name}: {first}, with {means[first]:.4g} beside "
            f"{means[second]:.4g} for {second}. {evidence}."
        )

    def _leader_over_problems(self, measure: str) -> str:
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


def cut_sentences(cut: str) -> list[str]:
    """The warning that opens every summary and table of a cut protocol, or nothing."""
    return (
        [f"The paper's protocol is cut ({cut}), so claims that need it in full are not settled."]
        if cut
        else []
    )
