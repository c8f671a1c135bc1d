"""Runs what a plan holds and a store lacks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from fs_automl.comparison.case import TUNING, TUNING_SPLITS, Record, seed_for
from fs_automl.comparison.measures import ALL_FEATURES
from fs_automl.comparison.plan import Plan
from fs_automl.comparison.result import Comparison
from fs_automl.comparison.store import Key, Store
from fs_automl.parallel.workers import Failure, Task, Workers
from fs_automl.tuning.study import tune_parameters


def run_plan(
    plan: Plan, store: Store, n_jobs: int | None, scheduler: str | None, progress: bool, title: str
) -> Comparison:
    runs = [("run", *key) for key in product(plan.cases, plan.entrants, range(plan.runs))]
    tuning_of = {
        ("run", problem, label, run): ("tuning", problem, label, plan.cases[problem].study_of(run))
        for _, problem, label, run in runs
        if plan.entrants[label].n_trials
    }
    tunings = list(dict.fromkeys(tuning_of.values()))
    if any(key not in store.records for key in runs):
        with Workers(n_jobs, scheduler, plan) as workers:
            _complete(store, {key: partial(_tune, key) for key in tunings}, workers, progress, "Tuning")
            params = {key: store.records[tuning]["params"] for key, tuning in tuning_of.items()}
            tasks: dict[Key, Task] = {key: partial(_run, key, params.get(key, {})) for key in runs}
            _complete(store, tasks, workers, progress, title)
    if store.release != plan.settings["version"]:
        note = f"Version {store.release} made the first runs. The changelog says which results have changed."
        plan = replace(plan, notes=[*plan.notes, note])
    return _comparison(
        plan, {key: store.records[key] for key in runs}, {k: store.records[k] for k in tunings}
    )


def _complete(store: Store, tasks: dict[Key, Task], workers: Workers, progress: bool, title: str) -> None:
    missing = [key for key in tasks if key not in store.records]
    done = len(tasks) - len(missing)
    hidden = not (progress and missing)
    with tqdm(desc=title, total=len(tasks), initial=done, disable=hidden, smoothing=0) as bar:
        for finished in workers.map((partial(_keyed, key, tasks[key]) for key in missing), ordered=False):
            if isinstance(finished, Failure):
                raise finished
            store.add(finished)
            bar.update()


def _keyed(key: Key, task: Task, plan: Plan) -> dict[Key, Record]:
    try:
        return {key: task(plan)}
    except Exception as error:
        cause = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(f"{key[2]} failed on {key[1]}: {cause}") from error


def _tune(key: Key, plan: Plan) -> Record:
    _, problem, label, study = key
    case = plan.cases[problem]
    entrant = plan.entrants[label]
    algorithm = entrant.algorithm
    loss = case.tuning_loss(entrant, study)
    space = {name: values for name, values in case.space(algorithm).items() if name not in entrant.pinned}
    tuned = tune_parameters(
        lambda params, split: loss(algorithm.with_parameters(params), split),
        space,
        algorithm.parameters(),
        n_trials=entrant.n_trials,
        n_splits=TUNING_SPLITS,
        seed=seed_for(plan.settings["random_state"], TUNING, study),
    )
    return {"params": tuned.best_params, "importances": dict.fromkeys(space) | tuned.importances()}


def _run(key: Key, params: dict[str, Any], plan: Plan) -> Record:
    _, problem, label, run = key
    entrant = plan.entrants[label]
    return plan.cases[problem].run(replace(entrant, algorithm=entrant.algorithm.with_parameters(params)), run)


def _comparison(plan: Plan, runs: dict[Key, Record], tunings: dict[Key, Record]) -> Comparison:
    table = pd.DataFrame(
        {"problem": problem, "algorithm": label, "run": run} | record
        for (_, problem, label, run), record in runs.items()
    )
    searches = table[table["algorithm"] != ALL_FEATURES]
    curves = searches.groupby(["problem", "algorithm"], sort=False)["curve"]
    tuned = [
        (problem, label, study, name, record["params"].get(name), importance)
        for (_, problem, label, study), record in tunings.items()
        for name, importance in record["importances"].items()
    ]
    problems = pd.DataFrame.from_dict({name: case.facts() for name, case in plan.cases.items()}, "index")
    return Comparison(
        runs=table.drop(columns=["curve", "notes"], errors="ignore"),
        curves={key: np.array(group.tolist()) for key, group in curves},
        tunings=pd.DataFrame(
            tuned,
            columns=["problem", "algorithm", "study", "parameter", "value", "importance"],
            dtype=object,  # or whole values would become floats
        ).astype({"study": int, "importance": float}),
        problems=problems.rename_axis("problem"),
        algorithms={label: e.settings() for label, e in plan.entrants.items() if label != ALL_FEATURES},
        settings=plan.settings | {"runs": plan.runs},
        reference=plan.reference,
        notes=[*plan.notes, *_remarks(plan, runs)],
    )


def _remarks(plan: Plan, runs: dict[Key, Record]) -> Iterator[str]:
    """What the first runs' searches noted, such as sampled rows, and who left some of the budget unspent."""
    for problem in plan.cases:
        noted = {label: runs["run", problem, label, 0].get("notes", ()) for label in plan.entrants}
        for note in dict.fromkeys(chain(*noted.values())):
            labels = [label for label in noted if note in noted[label]]
            yield f"{problem}: {note}" if labels == list(noted) else f"{problem}, {', '.join(labels)}: {note}"
    budget = plan.settings.get("max_evaluations", 0)
    early = {key[2] for key, record in runs.items() if record["n_evaluations"] < budget} - {ALL_FEATURES}
    if early:
        yield f"Some runs ended before their budget was spent: {', '.join(sorted(early))}."
