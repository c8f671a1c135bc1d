"""A paper's claims judged on the runs that there are, and how far those fall short of its protocol."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fs_automl.algorithms.registry import caveats
from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.claims import NOT_SETTLED, Claim, Finding
from fs_automl.comparison.papers.protocol import EQUALISED, Experiment
from fs_automl.stats.significance import holm, signed_rank


@dataclass(frozen=True)
class Standard:
    """A way to judge the claims: on the runs of one `view`, with or without the equalised algorithms."""

    view: str
    equalised: bool
    heading: str
    meaning: str


STANDARDS = {
    "published": Standard("published", False, "the published way", "by what the search itself optimised"),
    "equal": Standard("published", True, "like for like", "the same with equal encodings and evaluations"),
    "fair": Standard("fair", True, "the fair way", "like for like on unseen rows or shifted functions"),
}
MEASURES = ("accuracy", "fitness", "reduction", "n_evaluations", "cpu_seconds")


def tidy_runs(runs: pd.DataFrame, experiment: str, view: str, iterations: int) -> pd.DataFrame:
    """Bring the runs of a comparison into the form that `Verdicts` takes.

    `accuracy` is that on unseen rows where there is one, and a function goes by its unshifted name.
    """
    accuracy = runs.get("test_score", runs.get("search_score"))
    runs = runs.assign(experiment=experiment, view=view, iterations=iterations, accuracy=accuracy)
    runs["problem"] = runs["problem"].str.removesuffix("-shifted")
    tidy = runs.reindex(
        columns=["experiment", "view", "iterations", "problem", "algorithm", "run", *MEASURES]
    )
    return tidy.astype(dict.fromkeys(("accuracy", "reduction"), float))


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Judges a paper.

    Parameters
    ----------
    paper : str
        Its name in `PAPERS`.
    runs : DataFrame
        The `tidy_runs` of any of its experiments and views. They need not be complete.
    """

    paper: str
    runs: pd.DataFrame

    @property
    def standards(self) -> dict[str, Standard]:
        """Those for which there are runs."""
        return {name: each for name, each in STANDARDS.items() if each.view in set(self.runs["view"])}

    @property
    def claims(self) -> list[Claim]:
        """Those for whose experiment there are runs."""
        measured = set(self.runs["experiment"])
        return [claim for claim in PAPERS[self.paper].claims if claim.experiment in measured]

    def finding(self, claim: Claim, standard: str) -> Finding:
        """Judge one claim. Runs that fall short of the protocol give its figure, but settle nothing."""
        experiment = self._experiment(claim.experiment)
        runs = self.runs_of(claim.experiment, standard, (claim.subject, *claim.rivals))
        is_complete = runs["problem"].map(_fewest_runs(runs) >= experiment.runs).astype(bool)
        if is_complete.any():
            # A few runs on the remaining problems would only add noise to the figure.
            runs = runs[is_complete]
        problems = claim.problems(experiment, list(runs["problem"].unique()))
        runs = runs[runs["problem"].isin(problems)]
        if runs.empty:
            return Finding(NOT_SETTLED, reason="not run")
        finding = claim.judge(runs, experiment)
        cut = _cut(runs, experiment, problems)
        return finding.unsettled(cut) if cut else finding

    def runs_of(self, experiment: str, standard: str, algorithms: Sequence[str]) -> pd.DataFrame:
        """The runs that stand for these algorithms, on the problems where all of them have some."""
        view = STANDARDS[standard].view
        runs = self._part(experiment, view)
        equalised = self._experiment(experiment).equalised(view, 1) if STANDARDS[standard].equalised else {}
        names = {name + EQUALISED if name + EQUALISED in equalised else name: name for name in algorithms}
        runs = runs[runs["algorithm"].isin(names)]
        runs = runs.assign(algorithm=runs["algorithm"].map(names))
        return runs[runs.groupby("problem")["algorithm"].transform("nunique") == len(names)]

    def cut(self, experiment: str, view: str) -> str:
        """How the runs fall short of an experiment's protocol, in words. It is empty if they do not."""
        protocol = self._experiment(experiment)
        runs = self._part(experiment, view)
        runs = runs[runs["algorithm"].isin([*protocol.algos, *protocol.equalised(view, 1)])]
        return _cut(runs, protocol, protocol.problems) if len(runs) else "not run"

    def cuts(self) -> str:
        """The cuts of all the experiments that have runs."""
        parts = self.runs[["experiment", "view"]].drop_duplicates().itertuples(index=False)
        cuts = dict.fromkeys((experiment, self.cut(experiment, view)) for experiment, view in parts)
        return "; ".join(f"{experiment}: {cut}" for experiment, cut in cuts if cut)

    def ours(self, *experiments: str) -> str:
        """What this project chose, reconstructed or approximated in these experiments, as sentences."""
        protocols = [self._experiment(name) for name in experiments]
        # A choice that holds on data sets may be the paper's own on functions, and the reverse.
        choices: dict[str, dict[str, None]] = {}
        for protocol in protocols:
            kind = "functions" if protocol.functions else "data sets"
            choices.setdefault(kind, {}).update(dict.fromkeys(protocol.our_choices))
        chosen = [
            f"Our choices on {kind}, not the paper's: {'; '.join(each)}." for kind, each in choices.items()
        ]
        names = (entry["algo"] for protocol in protocols for entry in protocol.algos.values())
        return " ".join([*chosen, *caveats(names)])

    def table(self) -> pd.DataFrame:
        """A row for each claim: its figure and verdict by each standard, and what to keep in mind."""
        rows = []
        for claim in self.claims:
            row = {"claim": claim.text}
            reasons = []
            for name, standard in self.standards.items():
                finding = self.finding(claim, name)
                row |= {standard.heading: finding.detail, f"{name} verdict": finding.verdict}
                reasons.append(finding.reason)
            row["why not settled"] = "; ".join(dict.fromkeys(filter(None, reasons)))
            rows.append(row | {"ours": self.ours(claim.experiment)})
        return pd.DataFrame(rows)

    def lead(self, standard: str) -> str:
        """A sentence on the paper's algorithm against its rivals over the data sets. Empty if that is cut."""
        experiment = self._experiment("rivals")
        runs = self.runs_of("rivals", standard, list(experiment.algos))
        if runs.empty or _cut(runs, experiment, experiment.problems):
            return ""
        means = runs.pivot_table("accuracy", "problem", "algorithm")
        rivals = list(means.mean().drop(self.paper).sort_values(ascending=False).index)
        tests = holm([signed_rank(means[self.paper], means[rival]) for rival in rivals])
        above = [rival for rival, test in zip(rivals, tests, strict=True) if test.verdict == "better"]
        below = [rival for rival, test in zip(rivals, tests, strict=True) if test.verdict == "worse"]
        return (
            f"{STANDARDS[standard].heading.capitalize()}, {self.paper} has a mean accuracy of "
            f"{means[self.paper].mean():.4f}, beside {means[rivals[0]].mean():.4f} for {rivals[0]}, the best "
            f"of the others. Over the sets it is significantly above {', '.join(above) or 'none'}, and below "
            f"{', '.join(below) or 'none'}."
        )

    def _experiment(self, name: str) -> Experiment:
        return PAPERS[self.paper].experiments[name]

    def _part(self, experiment: str, view: str) -> pd.DataFrame:
        return self.runs[(self.runs["experiment"] == experiment) & (self.runs["view"] == view)]


def _cut(runs: pd.DataFrame, experiment: Experiment, problems: Sequence[str]) -> str:
    """More runs than the paper's are no cut, but more iterations are another experiment."""
    cuts = []
    fewest_runs = _fewest_runs(runs)
    short = fewest_runs[fewest_runs < experiment.runs]
    if len(short):
        where = f" on {', '.join(short.index)}" if len(short) < len(fewest_runs) else ""
        cuts.append(f"{short.min()} of {experiment.runs} runs{where}")
    iterations = runs["iterations"].iloc[0]
    if iterations != experiment.iterations:
        cuts.append(f"{iterations} iterations in place of {experiment.iterations}")
    missing = [name for name in problems if name not in fewest_runs]
    if missing:
        kind = "functions" if experiment.functions else "data sets"
        which = f" (without {', '.join(missing)})" if len(missing) <= 3 else ""
        cuts.append(f"{len(problems) - len(missing)} of {len(problems)} {kind}{which}")
    return ", ".join(cuts)


def _fewest_runs(runs: pd.DataFrame) -> pd.Series:
    """For each problem, the runs of the algorithm that has fewest."""
    return runs.groupby(["problem", "algorithm"]).size().groupby("problem").min()
