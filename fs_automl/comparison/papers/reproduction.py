"""A paper's experiments as plans, and its claims beside their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fs_automl.checks import check_choice, check_integer
from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.protocol import VIEWS, Experiment
from fs_automl.comparison.plan import Plan
from fs_automl.comparison.result import Comparison, Report
from fs_automl.comparison.table_case import Sample

Part = tuple[str, str]
"""An experiment's name, and a view of it."""
_HEADINGS = {"published": "the published way", "fair": "the fair way"}


def folder_name(part: Part) -> str:
    return "-".join(part)


@dataclass(frozen=True)
class Scope:
    """How much of a paper to run. None is all of it."""

    paper: str
    experiments: Sequence[str] | None = None
    view: str | None = None
    datasets: Sequence[str] | None = None
    functions: Sequence[str] | None = None
    runs: int | None = None
    iterations: int | None = None

    def __post_init__(self) -> None:
        paper = PAPERS[self.paper]
        functions = dict.fromkeys(name for each in paper.experiments.values() for name in each.functions)
        if self.functions and not functions:
            raise ValueError(f"{self.paper} has no experiment on functions.")
        for option, names, known in (
            ("An experiment", self.experiments, paper.experiments),
            ("A data set", self.datasets, paper.datasets),
            ("A function", self.functions, functions),
        ):
            for name in names or ():
                check_choice(f"{option} of {self.paper}", name, tuple(known))
        check_choice("view", self.view, (None, *VIEWS))
        check_integer("runs", self.runs, 1, optional=True)
        check_integer("iterations", self.iterations, 1, optional=True)

    @property
    def chosen(self) -> dict[str, Experiment]:
        experiments = PAPERS[self.paper].experiments
        return {name: experiments[name] for name in self.experiments or experiments}

    @property
    def wanted_datasets(self) -> Sequence[str]:
        if all(experiment.functions for experiment in self.chosen.values()):
            return ()
        return self.datasets or PAPERS[self.paper].datasets

    def plans(self, samples: Mapping[str, Sample], random_state: Any) -> dict[Part, Plan]:
        return {
            (name, view): self._plan(experiment, view, samples, random_state)
            for name, experiment in self.chosen.items()
            for view in ([self.view] if self.view else VIEWS)
        }

    def notes(self, samples: Mapping[str, Sample]) -> list[str]:
        """Each way in which this falls short of the paper's protocol."""
        paper = PAPERS[self.paper]
        notes = []
        if missing := [name for name in self.wanted_datasets if name not in samples]:
            notes.append(f"Not in the folder: {', '.join(missing)}.")
        for name, experiment in self.chosen.items():
            problems = self._functions(experiment) or samples
            sizes = {
                "runs": (self.runs, experiment.runs),
                "iterations": (self.iterations, experiment.iterations),
                "problems": (len(problems), len(experiment.functions or paper.datasets)),
            }
            cuts = [
                f"{what} {ours} in place of {theirs}"
                for what, (ours, theirs) in sizes.items()
                if ours not in (None, theirs)
            ]
            if cuts:
                notes.append(f"Not the full protocol of {name!r}: {', '.join(cuts)}.")
        notes += [f"{name}: {note}" for name, sample in samples.items() for note in sample.notes]
        return [*notes, *paper.notes]

    def _functions(self, experiment: Experiment) -> Sequence[str]:
        return (self.functions or experiment.functions) if experiment.functions else ()

    def _plan(self, experiment: Experiment, view: str, samples: Mapping[str, Sample], seed: Any) -> Plan:
        options: dict[str, Any] = VIEWS[view] | {
            "runs": self.runs or experiment.runs,
            "iterations": self.iterations or experiment.iterations,
            "random_state": seed,
        }
        if functions := self._functions(experiment):
            # F8's optimum is far from the centre already, and shifting it would lower its minimum.
            names = [name if view == "published" or name == "f8" else f"{name}-shifted" for name in functions]
            return Plan.of(experiment.algos, functions=names, **options)
        return Plan.of(experiment.algos, samples, scoring="accuracy", **PAPERS[self.paper].options, **options)


@dataclass(repr=False)
class Reproduction(Report):
    """What `reproduce` returns."""

    paper: str
    comparisons: dict[Part, Comparison]

    @property
    def claims(self) -> pd.DataFrame:
        """A row for each claim that was measured: in each view, the figure and whether the claim holds."""
        rows = []
        for claim in PAPERS[self.paper].claims:
            row: dict[str, str] = {}
            for (experiment, view), comparison in self.comparisons.items():
                if experiment == claim.experiment:
                    finding = claim.check(comparison)
                    row |= {_HEADINGS[view]: finding.measured, f"{view} verdict": finding.verdict}
            if row:
                rows.append({"claim": claim.text} | row)
        return pd.DataFrame(rows)

    @property
    def accuracies(self) -> pd.DataFrame:
        """The paper's own algorithm on each data set: as printed, where that survives, and in each view."""
        columns = {
            _HEADINGS[view]: comparison.table(comparison.tested_measures[0])[self.paper]
            for (experiment, view), comparison in self.comparisons.items()
            if experiment == "rivals"
        }
        table = pd.DataFrame(columns).rename_axis("data set")
        if printed := PAPERS[self.paper].accuracies:
            table.insert(0, "printed", table.index.map(printed))
        return table.reset_index()

    def verdict(self) -> list[str]:
        claims = self.claims
        words = {
            "published": "The published way, by what the search itself optimised",
            "fair": "The fair way, at equal evaluations on unseen rows or shifted functions",
        }
        return [
            f"{words[view]}: {(claims[column] == 'holds').sum()} of {len(claims)} claims hold."
            for view in VIEWS
            if (column := f"{view} verdict") in claims
        ]

    def as_text(self) -> str:
        claims = self.claims
        tables = [claims.to_string(index=False)] if len(claims) else []
        tables += [
            f"\n{experiment}, {_HEADINGS[view]}:\n{comparison.as_text()}"
            for (experiment, view), comparison in self.comparisons.items()
            if all(claim.experiment != experiment for claim in PAPERS[self.paper].claims)
        ]
        return "\n".join(tables)
