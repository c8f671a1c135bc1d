"""Everything that a comparison will run, checked before any of it starts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from typing import Any

from fs_automl import __version__
from fs_automl.checks import check_choice, check_integer, seed_of
from fs_automl.comparison.case import Case, JSONDict
from fs_automl.comparison.competitors import KEEP_ALL, Competitor, competitors_of
from fs_automl.comparison.function_case import FunctionCase, functions_of
from fs_automl.comparison.measures import ALL_FEATURES
from fs_automl.comparison.store import SETTINGS, Key
from fs_automl.comparison.table_case import Sample, TableCase
from fs_automl.options import Role, options_with
from fs_automl.search.driver import Budget
from fs_automl.search.functions import check_continuous
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.identity import describe

MOST_SEARCHES = 200_000
"""Every run's record is held in memory, at about 10 kB."""


@dataclass(frozen=True)
class ComparisonPlan:
    """The runs of a comparison, and all that they need.

    Attributes
    ----------
    competitors : dict of str to Competitor
        By label, with the baselines.
    cases : dict of str to Case
        The problems by name.
    runs : int
        Of each competitor on each problem.
    reference : str
        The label that is tested against the others.
    settings : dict
        What all runs share, as JSON scalars.
    notes : list of str
        Sentences on how the runs are made.
    """

    competitors: dict[str, Competitor]
    cases: dict[str, Case]
    runs: int
    reference: str
    settings: JSONDict
    notes: list[str]

    @classmethod
    def of(
        cls,
        algos: Any,
        samples: Mapping[str, Sample] | None = None,
        *,
        functions: Any = None,
        dimensions: int = 30,
        runs: int = 10,
        outer_folds: int = 5,
        n_trials: int = 0,
        objective: str = "fitness",
        equal: str = "evaluations",
        reference: str | None = None,
        random_state: Any = 0,
        **options: Any,
    ) -> "ComparisonPlan":
        """Plan a comparison on `samples`, or else on `functions`. The parameters are those of `compare`."""
        check_integer("runs", runs, 1)
        check_integer("outer_folds", outer_folds, 0, 1000)
        check_choice("objective", objective, ("fitness",) if samples is None else ("fitness", "validation"))
        competitors = competitors_of(algos, n_trials, continuous=samples is None)
        tuned = any(competitor.n_trials for competitor in competitors.values())
        budget = _budget(options, equal, tuned)
        seed = seed_of(random_state)
        settings = {"version": __version__, "random_state": seed, "objective": objective} | budget
        notes = [_budget_note(budget, runs)]
        if tuned:
            notes.append(_tuning_note(competitors, objective))
        cases: dict[str, Case]
        if samples is None:
            _check_for_functions(competitors, options)
            found = functions_of(functions, dimensions)
            cases = {name: FunctionCase(function, Budget(**budget), seed) for name, function in found.items()}
        else:
            options = _selector_options(options)
            competitors[ALL_FEATURES] = KEEP_ALL
            tables = {
                name: _table_case(name, sample, options | budget, competitors, outer_folds, objective, seed)
                for name, sample in samples.items()
            }
            cases = dict(tables)
            settings |= {"outer_folds": outer_folds} | options
            notes.append(_scores_note(outer_folds))
            for note in dict.fromkeys(note for case in tables.values() for note in case.notes):
                notes.append(f"{', '.join(name for name in tables if note in tables[name].notes)}: {note}")
        if not cases:
            raise ValueError("There is no data set or function to compare on.")
        if (searches := len(cases) * len(competitors) * runs) > MOST_SEARCHES:
            raise ValueError(f"That is {searches:,} searches, and a comparison holds {MOST_SEARCHES:,}.")
        described = {name: describe(value) for name, value in settings.items()}
        return cls(competitors, cases, runs, _reference(reference, competitors), described, notes)

    @property
    def defaulted(self) -> list[str]:
        """The selector's options that are at their defaults."""
        defaults = default_options()
        return [name for name in defaults if self.settings.get(name) == describe(defaults[name])]

    def run_keys(self) -> list[Key]:
        """The key under which each run is stored."""
        return [("run", *key) for key in product(self.cases, self.competitors, range(self.runs))]

    @cached_property
    def methods(self) -> dict[Key, JSONDict]:
        """The version of each competitor's method on each problem, as it is stored."""
        return {
            ("method", name, label): {"version": case.method(competitor)}
            for name, case in self.cases.items()
            for label, competitor in self.competitors.items()
        }

    def identities(self) -> dict[Key, JSONDict]:
        """What must be the same for stored runs to count."""
        identities: dict[Key, JSONDict] = {SETTINGS: self.settings}
        for name, case in self.cases.items():
            identities["problem", name] = case.identity()
        for label, competitor in self.competitors.items():
            identities["algorithm", label] = competitor.settings()
        return identities


def default_options() -> dict[str, Any]:
    """The selector's options that all competitors can share, at their defaults."""
    set_here = (*options_with(Role.STOPS_EARLY | Role.PER_RUN), *asdict(Budget()))
    return {name: value for name, value in FeatureSelector().get_params().items() if name not in set_here}


def _budget(options: dict[str, Any], equal: str, tuned: bool) -> dict[str, Any]:
    """Take the budget out of the options."""
    check_choice("equal", equal, ("evaluations", "iterations"))
    for name in options_with(Role.STOPS_EARLY):
        if options.pop(name, None) is not None:
            raise ValueError(f"{name} would give the algorithms unequal budgets, so a comparison takes none.")
    given = {name: options.pop(name, None) for name in ("population", "iterations", "max_evaluations")}
    budget = Budget(**{name: value for name, value in given.items() if value is not None})
    if equal == "evaluations":
        evaluations = budget.max_evaluations or budget.population * budget.iterations
        return {"population": budget.population, "max_evaluations": evaluations}
    if budget.max_evaluations or tuned:
        raise ValueError("max_evaluations and tuning need equal='evaluations'.")
    return {"population": budget.population, "iterations": budget.iterations}


def _selector_options(options: dict[str, Any]) -> dict[str, Any]:
    """With their defaults, so that giving a default changes nothing."""
    defaults = default_options()
    for name in options:
        check_choice("An option for the selector", name, tuple(defaults))
    return defaults | options


def _check_for_functions(competitors: dict[str, Competitor], options: dict[str, Any]) -> None:
    for competitor in competitors.values():
        check_continuous(competitor.algorithm)
        for name in options | competitor.options:
            raise ValueError(f"{name} is no option for a comparison on functions.")


def _table_case(
    name: str, sample: Sample, options: dict[str, Any], competitors: dict[str, Competitor], *rest: Any
) -> TableCase:
    try:
        return TableCase(sample, options, list(competitors.values()), *rest)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _reference(reference: str | None, competitors: dict[str, Competitor]) -> str:
    labels = {label.lower().replace("_", "-"): label for label in competitors}
    if reference is not None and reference not in competitors:
        reference = labels.get(str(reference).lower().replace("_", "-"), reference)
        check_choice("reference", reference, tuple(competitors))
    return reference or next(iter(competitors))


def _budget_note(budget: dict[str, Any], runs: int) -> str:
    start = f"Runs of each algorithm on each problem: {runs}, with {budget['population']} agents and"
    if "iterations" in budget:
        return f"{start} {budget['iterations']} iterations, which cost some algorithms more evaluations."
    return f"{start} {budget['max_evaluations']:,} evaluations."


def _tuning_note(competitors: dict[str, Competitor], objective: str) -> str:
    trials = ", ".join(f"{label} {competitor.n_trials}" for label, competitor in competitors.items())
    return f"Trials of tuning by {objective}, on other seeds and outside those budgets and times: {trials}."


def _scores_note(outer_folds: int) -> str:
    own = "search_score is the score that the search itself optimised, and flatters it"
    if outer_folds:
        return f"test_score is on rows that no search or tuner saw. {own}."
    return f"No rows were held out: {own}."
