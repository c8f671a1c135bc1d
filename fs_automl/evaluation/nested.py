"""Nested evaluation: outer folds score the whole procedure, and the delivered selection uses all rows."""

import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any, NamedTuple, Self

import numpy as np

from fs_automl.checks import check_integer
from fs_automl.data.dataset import Dataset
from fs_automl.evaluation import tasks
from fs_automl.evaluation.design import Design, describe_splits
from fs_automl.evaluation.folds import METHODS, Fold
from fs_automl.evaluation.held_out import Tested
from fs_automl.evaluation.refitting import detached, joined_predictions
from fs_automl.evaluation.result import TuneResult
from fs_automl.evaluation.substitutes import Substitutes
from fs_automl.evaluation.variants import FoldScorer, Variants, effort_of, required_columns
from fs_automl.parallel.progress import progress_bar
from fs_automl.parallel.workers import Failure, Plan, Task
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.coordinator import Coordinator
from fs_automl.tuning.identity import data_digests, digest
from fs_automl.tuning.selector import TunedFeatureSelector
from fs_automl.tuning.space import Params
from fs_automl.tuning.trials import Search

_INTERRUPTED = "the run was interrupted"
_SPARE_FITS = 3
"""Under a time limit, the size curve stops with time left for so many fits of the model."""


class _Scored(NamedTuple):
    fold: Fold
    tested: Tested
    selector: FeatureSelector


class TuneJob:
    """One run of `tune`. Making it checks the data, the options and any stored study.

    Entering it sets the workers going.

    Parameters
    ----------
    selector : TunedFeatureSelector
        The options.
    data : Dataset
        The rows and columns that take part.
    outer_folds : int, default=5
        The number of folds that score the procedure.
    started : float, default=None
        The `time.time()` from which a time limit counts. None is now.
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
        self._scored: dict[int, _Scored] = {}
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
            bar.update(sum(len(study.records) for study in studies))  # These were stored.
            coordinator.advance = bar.update
            coordinator.run()
            scored = [self._scored[part] for part in sorted(self._scored)]
            result = self._result(scored)
            if scored:
                # These come after every fold's headline, so they are the first to give way to a time limit.
                result = self._with_rivals(self._with_variants(result, scored))
            bar.update(max(0, steps - bar.n))  # A study may have stopped early.
        return replace(result, seconds=time.time() - self._started, interrupted=coordinator.interrupted)

    def _fold_plan(self, part: int) -> Plan:
        coordinator = self._coordinator
        yield from coordinator.tuning(part)
        score = coordinator.factory.score
        if not score.is_telling_on(self.data.target.take(coordinator.work.parts[part].outer[1])):
            self._unscored[part] = f"{score.name} needs two classes among their test rows"
            coordinator.advance()
            return
        best = coordinator.best(part)
        limits = (coordinator.seconds(), coordinator.limit.last_start)
        selection = partial(tasks.score_selection, best, *limits)
        all_features = partial(tasks.score_all_features, best, coordinator.studies[part].space, *limits)
        results = list((yield [selection, all_features]))
        coordinator.advance()
        if reason := self._obstacle(results):
            self._unscored[part] = reason
        else:
            self._record(part, *results)

    def _record(
        self, part: int, selection: tuple[Tested, FeatureSelector], baseline: tuple[float, np.ndarray, Params]
    ) -> None:
        tested, selector = selection
        all_features, replicates, params = baseline
        scores = tested.scores | {"all_features": all_features}
        if not all(map(isfinite, scores.values())):
            self._unscored[part] = f"{self._coordinator.factory.score.name} has no value on their test rows"
            return
        study = self._coordinator.studies[part]
        train, test = self._coordinator.work.parts[part].outer
        fold = Fold(
            scores=scores,
            searches={"tuned": Search.of(selector)},
            params=study.best_params,
            all_features_params=params,
            train=train,
            test=test,
            keeps_defaults=not study.best_trial,
            family=selector.family_,
            further_scores=tested.further_scores,
            replicates=tested.replicates | {"all_features": replicates},
        )
        self._scored[part] = _Scored(fold, tested, selector)

    def _result(self, scored: list[_Scored]) -> TuneResult:
        coordinator = self._coordinator
        factory = coordinator.factory
        selector, profile, model = coordinator.final
        study = coordinator.studies[0]
        data = self.data
        folds = [each.fold for each in scored]
        classes = None if data.classes is None else data.classes.tolist()
        left_out = [(label, data.left_out.get(str(label))) for label in data.user_columns]
        chosen = np.any([selector.support_, *(fold.support for fold in folds)], axis=0)
        return TuneResult(
            feature_names=list(data.table.names),
            feature_labels=list(data.table.labels),
            left_out=[(label, reason) for label, reason in left_out if reason],
            likely_leaks=dict(data.likely_leaks),
            n_rows=len(data),
            task=self.settings["task"],
            classes=classes,
            positive_class=classes[data.target.positive] if classes and len(classes) == 2 else None,
            scoring=factory.score.name,
            digest=self.digest,
            seed=self.seed,
            settings=self.settings,
            algo=factory.algorithms.chosen(study.best_params),
            family=selector.family_,
            family_reason=selector.family_reason_,
            best_params=study.best_params,
            best_trial=study.best_trial,
            search=Search.of(selector),
            splits=selector.splits_,
            feature_q_values=getattr(selector, "q_values_", None),
            profile=profile,
            required=required_columns(selector, data),
            substitutes=Substitutes.of(data.table, selector.support_, chosen),
            model=model,
            study=study.optuna,
            trials=coordinator.trials(),
            importances=study.importances(),
            folds=folds,
            design=Design.of(data, factory.score, folds) if folds else None,
            predictions=joined_predictions([each.tested for each in scored]),
            notes=list(dict.fromkeys([*coordinator.notes(selector), *self._fold_notes()])),
            split_notes=[*([describe_splits(data, len(folds))] if folds else []), *data.split_notes],
            data=detached(data),
            selector=TunedFeatureSelector(**factory.options).set_params(callbacks=None),
        )

    def _with_variants(self, result: TuneResult, scored: list[_Scored]) -> TuneResult:
        """Add each fold's size curve, and what each column gains."""
        coordinator = self._coordinator
        effort = effort_of([each.selector for each in scored], result.folds, self.data)
        variants = Variants.of(result, coordinator.final.selector, self.data, effort)
        deadline = coordinator.limit.last_start - _SPARE_FITS * max(each.tested.seconds for each in scored)
        scorers = [FoldScorer(each.selector, each.fold, each.tested.decision_weights) for each in scored]
        folds = self._run([partial(tasks.score_variants, scorer, variants, deadline) for scorer in scorers])
        if reason := self._obstacle(folds):
            return _noted(result, f"Other sizes and single columns were not scored on unseen rows: {reason}.")
        return replace(result, folds=folds)

    def _with_rivals(self, result: TuneResult) -> TuneResult:
        """Add the scores of the default parameters and of random search, where every fold gets one."""
        coordinator = self._coordinator
        parts = sorted(self._scored)
        rivals = {
            "defaults": {
                part: coordinator.defaults(part)
                for part in parts
                if not self._scored[part].fold.keeps_defaults
            },
            "random": {part: coordinator.best(part).with_random_search() for part in parts},
        }
        for method, configurations in rivals.items():
            limits = (coordinator.seconds(), coordinator.limit.last_start)
            found = self._run(
                [partial(tasks.score_rival, rival, *limits) for rival in configurations.values()]
            )
            if reason := self._obstacle(found):
                result = _noted(result, f"There is no comparison with {METHODS[method]}: {reason}.")
                continue
            by_part = dict(zip(configurations, found, strict=True))
            folds = []
            for part, fold in zip(parts, result.folds, strict=True):
                score, search = by_part.get(part, (fold.scores["tuned"], fold.searches["tuned"]))
                folds.append(
                    replace(
                        fold, scores=fold.scores | {method: score}, searches=fold.searches | {method: search}
                    )
                )
            result = replace(result, folds=folds)
        return result

    def _run(self, jobs: list[Task]) -> list[Any]:
        """The tasks' results, or None for each after Ctrl-C."""
        coordinator = self._coordinator
        try:
            if not coordinator.interrupted:
                return list(coordinator.workers.map(jobs))
        except KeyboardInterrupt:
            coordinator.workers.stop()
            coordinator.interrupted = True
        return [None] * len(jobs)

    def _obstacle(self, results: list[Any]) -> str | None:
        """Why some of these tasks gave nothing."""
        if any(result is None for result in results):
            return _INTERRUPTED if self._coordinator.interrupted else "the time limit came first"
        return next((str(result).rstrip(".") for result in results if isinstance(result, Failure)), None)

    def _fold_notes(self) -> list[str]:
        parts = self._coordinator.work.parts[1:]
        notes = []
        if len(self._scored) < len(parts):
            reason = next(iter(self._unscored.values()), _INTERRUPTED)
            notes.append(
                f"{len(parts) - len(self._scored)} of {len(parts)} outer folds were not scored: {reason}."
            )
        if sampled := [part.outer for part in parts if part.sampled]:
            train, test = map(len, sampled[-1])
            notes.append(
                f"To save time, an outer fold used samples of {train:,} training and {test:,} test rows. "
                "The delivered model is fitted on all rows."
            )
        return notes


def _noted(result: TuneResult, note: str) -> TuneResult:
    return replace(result, notes=[*result.notes, note])
