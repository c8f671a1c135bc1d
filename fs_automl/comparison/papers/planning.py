"""The comparisons that reproduce a paper, or as much of it as was asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fs_automl.checks import check_choice, check_integer
from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.protocol import POPULATION, VIEWS, Experiment
from fs_automl.comparison.papers.reproduction import Part
from fs_automl.comparison.plan import ComparisonPlan
from fs_automl.comparison.table_case import Sample

_SHARED_OPTIONS: dict[str, Any] = {"estimator": "knn", "n_neighbors": 5, "scoring": "accuracy", "alpha": 0.99}
"""Stated in full, so that no change of the selector's defaults can change a protocol."""


@dataclass(frozen=True)
class ReproductionPlan:
    """How much of a paper to run. The parameters are those of `reproduce`, and None stands for all."""

    paper: str
    experiments: Sequence[str] | None = None
    view: str | None = None
    datasets: Sequence[str] | None = None
    functions: Sequence[str] | None = None
    runs: int | None = None
    iterations: int | None = None

    def __post_init__(self) -> None:
        experiments = PAPERS[self.paper].experiments
        functions = dict.fromkeys(name for each in experiments.values() for name in each.functions)
        if self.functions and not functions:
            raise ValueError(f"{self.paper} has no experiment on functions.")
        for option, names, known in (
            ("An experiment", self.experiments, experiments),
            ("A data set", self.datasets, experiments["rivals"].datasets),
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
    def wanted_datasets(self) -> list[str]:
        names = (name for experiment in self.chosen.values() for name in experiment.datasets)
        return [name for name in dict.fromkeys(names) if not self.datasets or name in self.datasets]

    def comparisons(self, samples: Mapping[str, Sample], seed: int) -> dict[Part, ComparisonPlan]:
        """A plan for each experiment in each view. The published views come first."""
        return {
            (name, view): self._comparison(experiment, view, samples, seed)
            for view in ([self.view] if self.view else VIEWS)
            for name, experiment in self.chosen.items()
        }

    def _comparison(
        self, experiment: Experiment, view: str, samples: Mapping[str, Sample], seed: int
    ) -> ComparisonPlan:
        iterations = self.iterations or experiment.iterations
        algos = {**experiment.algos, **experiment.equalised(view, iterations)}
        options: dict[str, Any] = VIEWS[view] | {
            "runs": self.runs or experiment.runs,
            "population": POPULATION,
            "iterations": iterations,
            "random_state": seed,
        }
        if experiment.datasets:
            return ComparisonPlan.of(algos, samples, **_SHARED_OPTIONS | PAPERS[self.paper].options | options)
        names = self.functions or experiment.functions
        if view == "fair":
            # F8's optimum is far from the centre already, and shifting it would lower its minimum.
            names = [name if name == "f8" else f"{name}-shifted" for name in names]
        return ComparisonPlan.of(algos, functions=list(names), **options)
