"""Everything that a comparison will run, checked before any of it starts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from fs_automl import __version__
from fs_automl.checks import check_choice, check_integer, seed_of
from fs_automl.comparison.case import Case, Record
from fs_automl.comparison.entrants import Entrant, entrants_of
from fs_automl.comparison.function_case import FunctionCase, functions_of
from fs_automl.comparison.measures import ALL_FEATURES
from fs_automl.comparison.store import Key
from fs_automl.comparison.table_case import KEEP_ALL, Sample, TableCase
from fs_automl.search.driver import Budget
from fs_automl.search.functions import check_continuous
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.identity import describe

MOST_SEARCHES = 200_000
"""Every run's record is held in memory, at about 10 kB."""
_UNEQUAL = ("time_limit", "patience", "callbacks")
_SET_PER_RUN = ("algo", "algo_params", "n_jobs", "random_state")


@dataclass(frozen=True)
class Plan:
    entrants: dict[str, Entrant]
    cases: dict[str, Case]
    runs: int
    reference: str
    settings: Record
    """What all runs share."""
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
    ) -> "Plan":
        check_integer("runs", runs, 1)
        check_integer("outer_folds", outer_folds, 0, 1000)
        check_choice("objective", objective, ("fitness",) if samples is None else ("fitness", "validation"))
        entrants = entrants_of(algos, n_trials, continuous=samples is None)
        tuned = any(entrant.n_trials for entrant in entrants.values())
        budget = _budget(options, equal, tuned)
        seed = seed_of(random_state)
        settings = {"version": __version__, "random_state": seed, "objective": objective} | budget
        notes = [_budget_note(budget, runs)]
        if tuned:
            notes.append(_tuning_note(entrants, objective))
        cases: dict[str, Case]
        if samples is None:
            _check_for_functions(entrants, options)
            found = functions_of(functions, dimensions)
            cases = {name: FunctionCase(function, Budget(**budget), seed) for name, function in found.items()}
        else:
            options = _selector_options(options)
            tables = {
                name: _table_case(name, sample, options | budget, entrants, outer_folds, objective, seed)
                for name, sample in samples.items()
            }
            cases = dict(tables)
            entrants = entrants | {ALL_FEATURES: KEEP_ALL}
            settings |= {"outer_folds": outer_folds} | options
            notes.append(_scores_note(outer_folds))
            for note in dict.fromkeys(note for case in tables.values() for note in case.notes):
                notes.append(f"{', '.join(name for name in tables if note in tables[name].notes)}: {note}")
        if not cases:
            raise ValueError("There is no data set or function to compare on.")
        if (searches := len(cases) * len(entrants) * runs) > MOST_SEARCHES:
            raise ValueError(f"That is {searches:,} searches, and a comparison holds {MOST_SEARCHES:,}.")
        described = {name: describe(value) for name, value in settings.items()}
        return cls(entrants, cases, runs, _reference(reference, entrants), described, notes)

    def identities(self) -> dict[Key, Record]:
        return {
            ("settings",): self.settings,
            **{("problem", name): case.identity() for name, case in self.cases.items()},
            **{("algorithm", label): entrant.settings() for label, entrant in self.entrants.items()},
        }


def _budget(options: dict[str, Any], equal: str, tuned: bool) -> dict[str, Any]:
    """Take the budget out of the options."""
    check_choice("equal", equal, ("evaluations", "iterations"))
    for name in _UNEQUAL:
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
    set_here = (*_UNEQUAL, *_SET_PER_RUN, *asdict(Budget()))
    defaults = {name: value for name, value in FeatureSelector().get_params().items() if name not in set_here}
    for name in options:
        check_choice("An option for the selector", name, tuple(defaults))
    return defaults | options


def _check_for_functions(entrants: dict[str, Entrant], options: dict[str, Any]) -> None:
    for entrant in entrants.values():
        check_continuous(entrant.algorithm)
        for name in options | entrant.options:
            raise ValueError(f"{name} is no option for a comparison on functions.")


def _table_case(
    name: str, sample: Sample, options: dict[str, Any], entrants: dict[str, Entrant], *rest: Any
) -> TableCase:
    try:
        return TableCase(sample, options, list(entrants.values()), *rest)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _reference(reference: str | None, entrants: dict[str, Entrant]) -> str:
    labels = {label.lower().replace("_", "-"): label for label in entrants}
    if reference is not None and reference not in entrants:
        reference = labels.get(str(reference).lower().replace("_", "-"), reference)
        check_choice("reference", reference, tuple(entrants))
    return reference or next(iter(entrants))


def _budget_note(budget: dict[str, Any], runs: int) -> str:
    start = f"Runs of each algorithm on each problem: {runs}, with {budget['population']} agents and"
    if "iterations" in budget:
        return f"{start} {budget['iterations']} iterations, which cost some algorithms more evaluations."
    return f"{start} {budget['max_evaluations']:,} evaluations."


def _tuning_note(entrants: dict[str, Entrant], objective: str) -> str:
    trials = ", ".join(f"{label} {entrant.n_trials}" for label, entrant in entrants.items())
    return f"Trials of tuning by {objective}, on other seeds and outside those budgets and times: {trials}."


def _scores_note(outer_folds: int) -> str:
    own = "search_score is the score that the search itself optimised, and flatters it"
    if outer_folds:
        return f"test_score is on rows that no search or tuner saw. {own}."
    return f"No rows were held out: {own}."
