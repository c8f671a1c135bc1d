"""Nested evaluation: outer folds score the whole procedure, and the delivered selection uses all rows."""

import time
from contextlib import ExitStack
from functools import partial
from math import isfinite
from typing import Any, Self

from fs_automl.checks import check_integer
from fs_automl.data.dataset import Dataset
from fs_automl.evaluation import tasks
from fs_automl.evaluation.result import Fold, TuneResult
from fs_automl.parallel.progress import progress_bar
from fs_automl.parallel.workers import Failure, Plan, Task
from fs_automl.tuning.coordinator import Coordinator
from fs_automl.tuning.identity import data_digests, digest
from fs_automl.tuning.selector import TunedFeatureSelector
from fs_automl.tuning.trials import Search


class TuneJob:
    """Making one checks the data, the options and any stored study. Entering it sets the workers going.

    `started` is the `time.time()` from which a time limit counts.
    """

    def __init__(
        self,
        selector: TunedFeatureSelector,
        data: Dataset,
        outer_folds: int = 5,
        started: float | None = None,
    ) -> None:
        check_integer("outer_folds", outer_folds, 0, 1000)
        self._started = started or time.time()
        self.data = data
        selector.check(data)
        self._coordinator = Coordinator(selector, self.data, outer_folds, self._started)
        self.settings = self._coordinator.settings
        self.seed = self._coordinator.seed
        self.digest = digest(data_digests(self.data))
        self._folds: dict[int, Fold] = {}
        self._unscored: dict[int, str] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            coordinator = stack.enter_context(self._coordinator)
            coordinator.start(tasks.deliver, [*map(self._fold_plan, range(1, len(coordinator.studies)))])
            stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._coordinator.__exit__(*error)

    def run(self, progress: bool = True) -> TuneResult:
        """After Ctrl-C, this returns the best result so far, or raises if no trial had finished."""
        coordinator = self._coordinator
        studies = self._coordinator.studies
        steps = sum(study.n_trials + 1 for study in studies) - 1
        shape = "Tuning {percentage:3.0f}%|{bar}| {elapsed}, about {remaining} left"
        with progress_bar(progress, total=steps, bar_format=shape, smoothing=0) as bar:
            bar.update(sum(len(study.records) for study in studies))  # those that were stored
            coordinator.advance = bar.update
            coordinator.run()
        (selector, profile, model) = coordinator.final
        study = studies[0]
        return TuneResult(
            feature_names=list(self.data.table.names),
            n_rows=len(self.data),
            task=self.settings["task"],
            scoring=coordinator.factory.score.name,
            digest=self.digest,
            seed=self.seed,
            settings=self.settings,
            algo=coordinator.factory.algorithms.chosen(study.best_params),
            best_params=study.best_params,
            best_trial=study.best_trial,
            search=Search.of(selector),
            splits=selector.splits_,
            profile=profile,
            model=model,
            study=study.optuna,
            trials=coordinator.trials(),
            importances=study.importances(),
            folds=[self._folds[part] for part in sorted(self._folds)],
            notes=[*coordinator.notes(selector), *self._fold_notes()],
            seconds=time.time() - self._started,
            interrupted=coordinator.interrupted,
        )

    def _fold_plan(self, part: int) -> Plan:
        coordinator = self._coordinator
        study = self._coordinator.studies[part]
        yield from coordinator.tuning(part)
        best = coordinator.best(part)
        limits = (coordinator.seconds(), coordinator.limit.last_start)
        jobs: dict[str, Task] = {
            "tuned": partial(tasks.score_search, best, *limits),
            "random": partial(tasks.score_search, best.with_random_search(), *limits),
            "defaults": partial(tasks.score_search, coordinator.defaults(part), *limits),
            "baselines": partial(tasks.score_baselines, best, study.space, *limits),
        }
        if not study.best_trial:
            del jobs["defaults"]
        results = dict(zip(jobs, (yield list(jobs.values())), strict=True))
        coordinator.advance()
        if any(result is None for result in results.values()):
            self._unscored[part] = "the time limit came first"
        elif failures := [result for result in results.values() if isinstance(result, Failure)]:
            self._unscored[part] = str(failures[0])
        else:
            self._record(part, {"defaults": results["tuned"]} | results)

    def _record(self, part: int, results: dict[str, Any]) -> None:
        all_features, constant, params = results.pop("baselines")
        scores = {method: score for method, (score, _) in results.items()}
        scores |= {"all_features": all_features, "constant": constant}
        if not all(map(isfinite, scores.values())):
            self._unscored[part] = f"{self._coordinator.factory.score.name} has no value on their test rows"
            return
        searches = {method: search for method, (_, search) in results.items()}
        train, test = self._coordinator.work.parts[part].outer
        best = self._coordinator.studies[part].best_params
        self._folds[part] = Fold(scores, searches, best, params, train, test)

    def _fold_notes(self) -> list[str]:
        parts = self._coordinator.work.parts[1:]
        notes = []
        if len(self._folds) < len(parts):
            reason = next(iter(self._unscored.values()), "the run was interrupted").rstrip(".")
            notes.append(
                f"{len(parts) - len(self._folds)} of {len(parts)} outer folds were not scored: {reason}."
            )
        if sampled := [part.outer for part in parts if part.sampled]:
            train, test = map(len, sampled[-1])
            notes.append(
                f"To save time, an outer fold used samples of {train:,} training and {test:,} test rows. "
                "The delivered model is fitted on all rows."
            )
        return notes
