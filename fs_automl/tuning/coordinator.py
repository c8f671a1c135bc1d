"""Runs the final study and the outer folds' studies side by side, on one set of workers."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from fs_automl.checks import check_integer, check_number, seed_of
from fs_automl.data.dataset import Dataset
from fs_automl.models.registry import is_open
from fs_automl.options import Role, options_with
from fs_automl.parallel.workers import Failure, Plan, Workers
from fs_automl.selection.base import SelectorBase
from fs_automl.selection.selector import FeatureSelector
from fs_automl.selection.size import HeldOutSubset
from fs_automl.tuning.clock import TimeLimit
from fs_automl.tuning.factory import SelectorFactory
from fs_automl.tuning.identity import data_digests, left_at_default
from fs_automl.tuning.notes import notes_on_savings, notes_on_trials
from fs_automl.tuning.settings import settings_of
from fs_automl.tuning.storage import Storage
from fs_automl.tuning.study import Record, Study
from fs_automl.tuning.tasks import Configuration, compile_kernels, judge_model, run_trial
from fs_automl.tuning.trials import Trial
from fs_automl.tuning.tunable import check_space, space_of
from fs_automl.tuning.workload import Workload

_SECONDS_AFTER_INTERRUPT = 3.0
_TASKS_OF_A_FOLD = 4
_WEIGHT_OF_FINAL_SEARCH = 3


class Coordinator:
    """Checks everything when it is made. As a context manager, it holds the workers and the storage."""

    def __init__(
        self, tuner: SelectorBase, data: Dataset, outer_folds: int = 0, started: float | None = None
    ) -> None:
        options = tuner.get_params(deep=False)
        defaults = type(tuner)().get_params(deep=False)
        check_number("time_limit", options["time_limit"], 1e-6, optional=True)
        self.limit = TimeLimit(started or time.time(), options["time_limit"])
        self.final: Any = None
        """The result of the final task."""
        self.interrupted = False
        self.advance: Callable[[], Any] = lambda: None
        """Called for each finished trial."""
        with ExitStack() as stack:
            self._storage = None
            if options["storage"] is not None:
                self._storage = Storage(options["storage"], options["study_name"])
                stack.callback(self._storage.close)
            stored = (self._storage and self._storage.settings) or {}
            given = options["random_state"]
            self.seed = stored["seed"] if stored and given is None else seed_of(given)

            # The workers get no address, which may hold a password, and no `cv` that has been read.
            sent = options | dict.fromkeys(options_with(Role.EXECUTION))
            sent |= {"cv": data.splitter.cv, "random_state": None}
            self.factory = SelectorFactory(sent, data, self.seed)
            space = space_of(self.factory, len(data), data.n_columns)
            check_integer("n_trials", self.factory.n_trials, len(space.starts), 100_000)
            check_space(space, self.factory, data)
            self.settings = settings_of(self.factory, data, outer_folds)
            self.work = Workload.of(data, self.factory, outer_folds)
            self.workers = Workers(options["n_jobs"], options["scheduler"], self.work, compile_kernels)
            if self._storage:
                may_change = options_with(Role.MAY_CHANGE)
                fixed = {name: value for name, value in self.settings.items() if name not in may_change}
                # `tune` asks for "auto" on behalf of a user who names no estimator.
                defaulted = left_at_default(options, defaults) | (
                    {"estimator"} if is_open(options["estimator"]) else set()
                )
                self._storage.claim(fixed | data_digests(data), defaulted)
            self._searched: dict[int, FeatureSelector] = {}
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
        """Begin to tune. After that, `finish(best, seconds, work)` runs beside the outer folds' plans."""
        self._finish = finish
        self.workers.start([self._final_plan(), *folds])

    def run(self) -> None:
        """After Ctrl-C, `finish` runs briefly with the best parameters so far, if there are any."""
        try:
            self.workers.run()
        except KeyboardInterrupt:
            self.workers.stop()
            if self.final is None and self.studies[0].best_trial is None and 0 not in self._searched:
                raise
            self.interrupted = True
            if self.final is None:
                self.final = self._finish(self.best(0), _SECONDS_AFTER_INTERRUPT, self.work)

    def tuning(self, part: int) -> Plan:
        """A part's study, after its search if the trials tune only the model."""
        deadline = self.limit.trials_end(self.factory.selects_first)
        if not self.factory.selects_first:
            yield from self.studies[part].plan(
                lambda params, split: partial(run_trial, params, split, part, deadline)
            )
            return
        seconds = self.limit.for_search(self.workers.count / len(self.studies))
        (searched,) = yield [partial(Configuration({}, part).fit, seconds)]
        if isinstance(searched, Failure):
            raise searched
        self._searched[part] = searched
        self.studies[part] = self._study(part)
        splits = self._splits_for_model(part)
        trial = partial(Configuration, part=part, searched=searched)
        yield from self.studies[part].plan(
            lambda params, split: partial(judge_model, trial(params), splits[split], deadline)
        )

    def best(self, part: int) -> Configuration:
        return Configuration(self.studies[part].best_params, part, self._searched.get(part))

    def defaults(self, part: int) -> Configuration:
        return Configuration(self.studies[part].space.starts[0], part, self._searched.get(part))

    def seconds(self, weight: int = 1) -> float | None:
        """The time limit of a search after the tuning."""
        total = _TASKS_OF_A_FOLD * (len(self.studies) - 1) + _WEIGHT_OF_FINAL_SEARCH
        return self.limit.for_search(weight * self.workers.count / total)

    def trials(self) -> list[Trial]:
        return [Trial.of(record, self.work.data.n_columns) for record in self.studies[0].records]

    def notes(self, final: FeatureSelector) -> list[str]:
        notes = [
            *final.notes_,
            *self.factory.score.notes,
            *notes_on_trials(self.studies, self.interrupted, bool(self._storage)),
            *notes_on_savings(self.work, final),
        ]
        if self._storage:
            notes += self._storage.notes
        if self._storage and self._storage.error:
            notes.append(f"Later trials were not stored. {self._storage.error}")
        return notes

    def _final_plan(self) -> Plan:
        yield from self.tuning(0)
        (final,) = yield [partial(self._finish, self.best(0), self.seconds(_WEIGHT_OF_FINAL_SEARCH))]
        if isinstance(final, Failure):
            raise final
        self.final = final

    def _splits_for_model(self, part: int) -> list[HeldOutSubset]:
        """The splits that judged the size, each with its own subset, or else the part's own."""
        searched = self._searched[part]
        rows = self.work.parts[part].outer[0]
        own = [(train, test, searched.support_) for train, test in self.work.parts[part].validation]
        return [(rows[train], rows[test], mask) for train, test, mask in searched.held_out_subsets_] or own

    def _study(self, part: int) -> Study:
        """Where the search comes first, this is a placeholder until that has settled the model."""
        rows = self.work.parts[part]
        factory = self.factory.after(self._searched.get(part))
        space = space_of(factory, len(rows.outer[0]), self.work.data.n_columns)
        n_splits = len(self._splits_for_model(part) if part in self._searched else rows.validation)
        name = f"fold-{part}" if part else ""

        def finished(record: Record) -> None:
            if self._storage:
                self._storage.save(name, space, record)
            self.advance()

        settled = part in self._searched or not factory.selects_first
        known = self._storage.load(name, space) if self._storage and settled else None
        return Study(
            space, factory.n_trials, n_splits, self.seed, known, finished, factory.margin, factory.stops_early
        )
