"""Runs the final study and the outer folds' studies side by side, on one set of workers."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from math import inf
from typing import Any, Self

import numpy as np

from fs_automl.checks import check_number, seed_of
from fs_automl.data.splits import Indices
from fs_automl.evaluation.result import Trial
from fs_automl.parallel.workers import Failure, Plan, Task, Workers
from fs_automl.selection.dataset import Dataset
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning import tasks
from fs_automl.tuning.effort import capped
from fs_automl.tuning.identity import data_digests, describe
from fs_automl.tuning.recipe import Recipe
from fs_automl.tuning.space import Params
from fs_automl.tuning.storage import Storage
from fs_automl.tuning.study import Record, Study

_NO_EFFECT = ("storage", "study_name", "scheduler", "n_jobs")
_MAY_CHANGE = ("n_trials", "time_limit", "callbacks")
_TUNING_SHARE = 0.3
_LAST_START = 0.85
"""Of a time limit: when trials end, and when the last task may start."""
_SEARCHING_SHARE = 0.5
"""Of the time between those. The rest is for fitting and scoring models."""
_SECONDS_AFTER_INTERRUPT = 3.0


class Coordinator:
    """Checks everything when it is made. As a context manager, it holds the workers and the storage."""

    def __init__(
        self, options: Params, data: Dataset, outer_folds: int = 0, started: float | None = None
    ) -> None:
        check_number("time_limit", options["time_limit"], 1e-6, optional=True)
        self.data = data
        self._started = started or time.time()
        self._limit = options["time_limit"]
        self.final: Any = None
        """The result of the final task."""
        self.interrupted = False
        self.advance: Callable[[], Any] = lambda: None
        """Called for each finished trial."""
        with ExitStack() as stack:
            self._storage = (
                None if options["storage"] is None else Storage(options["storage"], options["study_name"])
            )
            if self._storage:
                stack.callback(self._storage.close)
            stored = (self._storage and self._storage.settings) or {}
            given = options["random_state"]
            self.seed = stored["seed"] if stored and given is None else seed_of(given)
            own = {name: value for name, value in options.items() if name not in _NO_EFFECT}
            own["cv"] = data.splitter.cv  # a generator has been read by now
            self.recipe = Recipe(own | {"n_jobs": None, "random_state": None}, data, self.seed)
            self.settings = self._settings(own, outer_folds)
            self.work = tasks.Workload(data, self.recipe, self._parts(outer_folds))
            self.workers = Workers(options["n_jobs"], options["scheduler"], self.work, tasks.compile_kernels)
            if self._storage:
                fixed = {name: value for name, value in self.settings.items() if name not in _MAY_CHANGE}
                self._storage.claim(fixed | data_digests(data))
            self.studies = [self._study(part) for part in range(len(self.work.parts))]
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        with self._stack as stack:
            stack.enter_context(self.workers)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def start(self, finish: Callable[..., Any], folds: Sequence[Plan] = ()) -> None:
        """Begin to tune. After that, `finish(params, seconds, work)` runs beside the outer folds' plans."""
        self._finish = finish
        self.workers.start([self._final_plan(), *folds])

    def run(self) -> None:
        """After Ctrl-C, `finish` runs briefly with the best parameters so far, if there are any."""
        try:
            self.workers.run()
        except KeyboardInterrupt:
            self.workers.stop()
            if self.final is None and self.studies[0].best_trial is None:
                raise
            self.interrupted = True
            if self.final is None:
                self.final = self._finish(self.studies[0].best_params, _SECONDS_AFTER_INTERRUPT, self.work)

    def tuning(self, part: int) -> Generator[list[Task], Iterator[Any], None]:
        deadline = self.moment(_TUNING_SHARE)
        return self.studies[part].plan(
            lambda params, split: partial(tasks.run_trial, params, split, part, deadline)
        )

    def moment(self, share: float = _LAST_START) -> float:
        return self._started + share * self._limit if self._limit else inf

    def seconds(self, weight: int = 1) -> float | None:
        """The time limit of a task after the tuning. A fold has four, and the final search weighs three."""
        if not self._limit:
            return None
        left = max(self.moment() - time.time(), 0.1 * self._limit)
        return _SEARCHING_SHARE * left * min(1, weight * self.workers.count / (4 * len(self.studies) - 1))

    def trials(self) -> list[Trial]:
        read = partial(tasks.search_from, n_features=self.data.table.shape[1])
        return [
            Trial(one.number, one.params, one.state, one.losses, [*map(read, one.details)], one.error)  # type: ignore[arg-type]
            for one in self.studies[0].records
        ]

    def notes(self, selector: FeatureSelector) -> list[str]:
        recipe = self.recipe
        final = self.studies[0]
        notes = list(selector.notes_)
        records = [record for study in self.studies for record in study.records]
        if self.interrupted:
            notes.append(
                f"Interrupted after {len(final.records)} of {final.n_trials} trials: this is the best so far."
                + (" Run it again to resume." if self._storage else " With `storage`, a study can resume.")
            )
        elif len(records) < (planned := sum(study.n_trials for study in self.studies)):
            notes.append(
                f"The time limit ended the tuning after {len(final.records)} of {final.n_trials} trials"
                + (f" ({len(records)} of {planned} with the outer folds')." if self.studies[1:] else ".")
            )
        if selector.stopped_by_ == "time_limit":
            done = selector.n_evaluations_
            budget = recipe.effort.evaluations
            notes.append(f"The final search was cut short, after {done:,} of {budget:,} evaluations.")
        if failed := [record for record in records if record.state == "failed"]:
            notes.append(f"{len(failed)} of {len(records)} trials failed. The first error: {failed[0].error}")
        if self._storage and self._storage.error:
            notes.append(f"Later trials were not stored. {self._storage.error}")
        if recipe.proxy:
            notes.append(
                "To save time, the trials searched with the compiled KNN, and your model and score judged "
                "what they found (proxy=False turns this off)."
            )
        if recipe.effort.lowered:
            notes.append(
                f"A search had only {recipe.effort.evaluations} evaluations, since each refits your model. "
                "Raise max_evaluations, or use algo='auto', which needs far fewer fits."
            )
        train, test = self.work.parts[0].validation[0]
        if len(train) > (rows := recipe.effort.trial_rows):
            scored = f", and were scored on {len(test):,} other rows" if recipe.validates else ""
            notes.append(f"The trials searched samples of {rows:,} rows (max_trial_rows){scored}.")
        return notes

    def _final_plan(self) -> Plan:
        yield from self.tuning(0)
        (final,) = yield [partial(self._finish, self.studies[0].best_params, self.seconds(3))]
        if isinstance(final, Failure):
            raise final
        self.final = final

    def _settings(self, options: Params, outer_folds: int) -> dict[str, Any]:
        recipe = self.recipe
        data = self.data
        resolved = options | {
            "algo": ",".join(recipe.algorithms),
            "algo_params": recipe.pins or None,
            "max_evaluations": recipe.effort.evaluations,
            "population": recipe.effort.population,
            "proxy": recipe.proxy,
            "scoring": data.target.scoring,
            "task": "regression" if data.classes is None else "classification",
            "outer_folds": outer_folds,
            "seed": self.seed,
        }
        del resolved["random_state"], resolved["iterations"]
        return {name: describe(resolved[name]) for name in sorted(resolved)}

    def _parts(self, outer_folds: int) -> list[tasks.Part]:
        pairs = self.data.splitter.held_out(outer_folds, self.seed, repeated=True) if outer_folds else []
        return [self._part(None), *map(self._part, pairs)]

    def _part(self, fold: tuple[Indices, Indices] | None) -> tasks.Part:
        data = self.data
        n_splits = self.recipe.options["validation_splits"]
        rows, test = capped(data, fold, outer=True) if fold else (np.arange(len(data)), np.arange(0))
        splitter = data.splitter.take(rows) if fold else data.splitter
        if self.recipe.validates:
            splits = splitter.held_out(n_splits, (self.seed + 1) % 2**32)
            pairs = [(rows[fit], rows[held]) for fit, held in splits]
        else:
            pairs = [(rows, rows[:0])] * n_splits  # the same rows, with a seed for each
        validation = [capped(data, pair, outer=False) for pair in pairs]
        for fit, _ in validation:
            data.splitter.take(fit).splits(self.seed)  # too few rows or groups are refused before any search
        sampled = fold is not None and len(rows) + len(test) < sum(map(len, fold))
        return tasks.Part((rows, test), sampled, validation, self.recipe.space(len(rows)))

    def _study(self, part: int) -> Study:
        space = self.work.parts[part].space
        name = f"fold-{part}" if part else ""

        def finished(record: Record) -> None:
            if self._storage:
                self._storage.save(name, space, record)
            self.advance()

        known = self._storage.load(name, space) if self._storage else None
        n_splits = len(self.work.parts[part].validation)
        n_trials = self.recipe.options["n_trials"]
        margin = self.recipe.margin
        return Study(space, n_trials, n_splits, self.seed, known, finished, margin)
