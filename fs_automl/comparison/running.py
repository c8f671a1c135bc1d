"""Runs what a plan holds and a store lacks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.algorithms.registry import caveats
from fs_automl.comparison.case import TUNING, TUNING_SPLITS, JSONDict, seed_for
from fs_automl.comparison.measures import ALL_FEATURES
from fs_automl.comparison.plan import ComparisonPlan
from fs_automl.comparison.result import Comparison
from fs_automl.comparison.resuming import outdated
from fs_automl.comparison.store import Key, Store
from fs_automl.parallel.progress import progress_bar
from fs_automl.parallel.workers import Failure, Task, Workers
from fs_automl.tuning.study import tune_parameters


def run_plan(
    plan: ComparisonPlan, store: Store, n_jobs: int | None, scheduler: str | None, progress: bool, title: str
) -> Comparison:
    """Make the missing tunings and runs, store each as it ends, and gather all into a result."""
    runs = plan.run_keys()
    tuning_of = {
        ("run", problem, label, run): ("tuning", problem, label, plan.cases[problem].study_of(run))
        for _, problem, label, run in runs
        if plan.competitors[label].n_trials
    }
    tunings = list(dict.fromkeys(tuning_of.values()))
    if any(key not in store.records for key in runs):
        with Workers(n_jobs, scheduler, plan) as workers:
            _complete(store, {key: partial(_tune, key) for key in tunings}, workers, progress, "Tuning")
            params = {key: store.records[tuning]["params"] for key, tuning in tuning_of.items()}
            tasks: dict[Key, Task] = {key: partial(_run, key, params.get(key, {})) for key in runs}
            _complete(store, tasks, workers, progress, title)
    return _comparison(plan, store, tunings)


def _complete(store: Store, tasks: dict[Key, Task], workers: Workers, progress: bool, title: str) -> None:
    missing = [key for key in tasks if key not in store.records]
    done = len(tasks) - len(missing)
    with progress_bar(
        progress and bool(missing), desc=title, total=len(tasks), initial=done, smoothing=0
    ) as bar:
        for finished in workers.map((partial(_keyed, key, tasks[key]) for key in missing), ordered=False):
            if isinstance(finished, Failure):
                raise finished
            store.add(finished)
            bar.update()


def _keyed(key: Key, task: Task, plan: ComparisonPlan) -> dict[Key, JSONDict]:
    try:
        return {key: task(plan)}
    except Exception as error:
        cause = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(f"{key[2]} failed on {key[1]}: {cause}") from error


def _tune(key: Key, plan: ComparisonPlan) -> JSONDict:
    _, problem, label, study = key
    case = plan.cases[problem]
    competitor = plan.competitors[label]
    algorithm = competitor.algorithm
    loss = case.tuning_loss(competitor, study)
    space = {name: values for name, values in case.space(algorithm).items() if name not in competitor.pinned}
    tuned = tune_parameters(
        lambda params, split: loss(algorithm.with_parameters(params), split),
        space,
        algorithm.parameters(),
        n_trials=competitor.n_trials,
        n_splits=TUNING_SPLITS,
        seed=seed_for(plan.settings["random_state"], TUNING, study),
    )
    return {"params": tuned.best_params, "importances": dict.fromkeys(space) | tuned.importances()}


def _run(key: Key, params: dict[str, Any], plan: ComparisonPlan) -> JSONDict:
    _, problem, label, run = key
    competitor = plan.competitors[label]
    return plan.cases[problem].run(
        replace(competitor, algorithm=competitor.algorithm.with_parameters(params)), run
    )


def _comparison(plan: ComparisonPlan, store: Store, tunings: list[Key]) -> Comparison:
    table = store.runs(plan.run_keys())
    searches = table[table["algorithm"] != ALL_FEATURES]
    curves = searches.groupby(["problem", "algorithm"], sort=False)["curve"]
    tuned = [
        (*key[1:], name, store.records[key]["params"].get(name), importance)
        for key in tunings
        for name, importance in store.records[key]["importances"].items()
    ]
    problems = pd.DataFrame.from_dict({name: case.facts() for name, case in plan.cases.items()}, "index")
    return Comparison(
        runs=table.drop(columns=["curve", "notes"], errors="ignore"),
        curves={key: np.array(group.tolist()) for key, group in curves},
        tunings=pd.DataFrame(
            tuned,
            columns=["problem", "algorithm", "study", "parameter", "value", "importance"],
            dtype=object,  # Otherwise whole values would become floats.
        ).astype({"study": int, "importance": float}),
        problems=problems.rename_axis("problem"),
        algorithms={
            label: store.records["algorithm", label] for label in plan.competitors if label != ALL_FEATURES
        },
        settings=plan.settings | {"runs": plan.runs},
        reference=plan.reference,
        caveats=tuple(caveats(competitor.name for competitor in plan.competitors.values())),
        notes=[*plan.notes, *_notes_on_versions(plan, store), *_notes_on_runs(plan, store)],
    )


def _notes_on_versions(plan: ComparisonPlan, store: Store) -> Iterator[str]:
    if store.release != plan.settings["version"]:
        yield f"Version {store.release} made the first runs. The changelog says which results have changed."
    if labels := outdated(plan, store):
        yield f"Another version of the method made the runs of {', '.join(labels)}. Today's would differ."


def _notes_on_runs(plan: ComparisonPlan, store: Store) -> Iterator[str]:
    """What the first runs' searches noted, such as sampled rows, and who left some of the budget unspent."""
    runs = {key: store.records[key] for key in plan.run_keys()}
    for problem in plan.cases:
        noted = {label: runs["run", problem, label, 0].get("notes", ()) for label in plan.competitors}
        for note in dict.fromkeys(chain(*noted.values())):
            labels = [label for label in noted if note in noted[label]]
            yield f"{problem}: {note}" if labels == list(noted) else f"{problem}, {', '.join(labels)}: {note}"
    budget = plan.settings.get("max_evaluations", 0)
    early = {key[2] for key, record in runs.items() if record["n_evaluations"] < budget} - {ALL_FEATURES}
    if early:
        yield f"Some runs ended before their budget was spent: {', '.join(sorted(early))}."
