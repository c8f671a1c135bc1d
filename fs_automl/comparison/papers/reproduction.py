"""The result of `reproduce`: a paper's comparisons, with its claims beside them."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.claims import VERDICTS
from fs_automl.comparison.papers.protocol import EQUALISED, POPULATION
from fs_automl.comparison.papers.verdicts import STANDARDS, Verdicts, tidy_runs
from fs_automl.comparison.result import Comparison, Report, cut_sentences

Part = tuple[str, str]
"""An experiment's name, and a view of it."""


def folder_name(part: Part) -> str:
    return "-".join(part)


def iterations_of(settings: dict[str, int]) -> int:
    """The iterations that the settings of a reproduction's comparison stand for, in either view."""
    return settings.get("iterations") or settings["max_evaluations"] // POPULATION


@dataclass(repr=False)
class Reproduction(Report):
    """What `reproduce` returns.

    Attributes
    ----------
    paper : str
    comparisons : dict of (str, str) to Comparison
        By experiment and view. Each states its cut, and what in it is this project's choice.
    claims : DataFrame
        A row for each claim of the experiments that ran, with its figure and verdict by each standard.
    accuracies : DataFrame
        The paper's own algorithm on each data set: as printed, where that survives, and by each standard.
    cut : str
        How the runs fall short of the protocol. It is empty if they do not.
    """

    paper: str
    comparisons: dict[Part, Comparison]

    def __post_init__(self) -> None:
        self.comparisons = {part: self._marked(part) for part in self.comparisons}

    @cached_property
    def verdicts(self) -> Verdicts:
        parts = [
            tidy_runs(comparison.runs, *part, iterations_of(comparison.settings))
            for part, comparison in self.comparisons.items()
        ]
        return Verdicts(self.paper, pd.concat(parts, ignore_index=True))

    @cached_property
    def claims(self) -> pd.DataFrame:
        return self.verdicts.table()

    @property
    def cut(self) -> str:
        return self.verdicts.cuts()

    @property
    def accuracies(self) -> pd.DataFrame:
        columns = {}
        for name, standard in self.verdicts.standards.items():
            runs = self.verdicts.runs_of("rivals", name, [self.paper])
            columns[standard.heading] = runs.groupby("problem")["accuracy"].mean()
        table = pd.DataFrame(columns).rename_axis("data set")
        printed = PAPERS[self.paper].printed
        if printed is not None:
            table.insert(
                0, "printed", printed[printed["algorithm"] == self.paper].set_index("problem")["accuracy"]
            )
        return table.reset_index()

    @property
    def caveats(self) -> list[str]:
        """What is this project's choice. It stands beside every table."""
        return [self.verdicts.ours(*(experiment for experiment, _ in self.comparisons))]

    def verdict(self) -> list[str]:
        sentences = cut_sentences(self.cut)
        for name, standard in self.verdicts.standards.items():
            if len(self.claims):
                counts = self.claims[f"{name} verdict"].value_counts()
                tally = ", ".join(f"{verdict} {counts.get(verdict, 0)}" for verdict in VERDICTS)
                sentences.append(f"{standard.heading.capitalize()}, {standard.meaning}: {tally}.")
        sentences += filter(None, map(self.verdicts.lead, ("equal", "fair")))
        return [*sentences, *self.caveats]

    def as_text(self) -> str:
        lines = []
        for claim in self.claims.to_dict("records"):
            lines.append(claim["claim"])
            for name, standard in self.verdicts.standards.items():
                lines.append(
                    f"  {standard.heading:<19}{claim[f'{name} verdict']:<13}{claim[standard.heading]}"
                )
            if claim["why not settled"]:
                lines.append(f"  Not settled: {claim['why not settled']}.")
        for (experiment, view), comparison in self.comparisons.items():
            if experiment == "parameters":  # Most of its variants appear in no claim.
                lines.append(f"\n{experiment}, {STANDARDS[view].heading}:\n{comparison.as_text()}")
        return "\n".join(lines)

    def _marked(self, part: Part) -> Comparison:
        comparison = self.comparisons[part]
        caveats = [self.verdicts.ours(part[0])]
        if any(label.endswith(EQUALISED) for label in comparison.algorithms):
            caveats.append(
                f"To compare like with like, read each entry marked{EQUALISED} in place of its namesake: "
                "it has its rivals' encoding and evaluations."
            )
        return replace(comparison, caveats=tuple(caveats), cut=self.verdicts.cut(*part))
