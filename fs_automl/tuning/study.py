"""An Optuna study whose result depends on its seed alone: not on workers, nor on where it was interrupted."""

import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from math import isfinite
from typing import Any, Literal

import numpy as np
import optuna
from optuna import Study as OptunaStudy
from optuna.trial import FrozenTrial, Trial, TrialState

from fs_automl.checks import check_integer
from fs_automl.parallel.workers import Failure, Task, Workers
from fs_automl.tuning.space import Params, Ranges, Space

BATCH = 5
"""Trials that are asked for together, and so can run together."""
_FEWEST_TO_PRUNE_BY = 3

Measure = tuple[float, Any]
"""A task's result: the loss on one split, and details that JSON can hold. None means that time is up."""


@dataclass
class Record:
    """A trial."""

    number: int
    params: Params
    state: Literal["running", "complete", "pruned", "failed"] = "running"
    losses: list[float] = field(default_factory=list)
    details: list[Any] = field(default_factory=list)
    error: str | None = None


class Study:
    """Minimises the mean of a loss over splits that all trials share.

    `known` holds the trials of an earlier run, which are replayed at no cost. `on_finish` gets every trial.
    With `stops_early`, the study ends after a batch that brought no new best trial.
    """

    def __init__(
        self,
        space: Space,
        n_trials: int,
        n_splits: int,
        seed: int,
        known: Mapping[int, Record] | None = None,
        on_finish: Callable[[Record], None] = lambda record: None,
        margin: float = 1,
        stops_early: bool = False,
    ) -> None:
        check_integer("n_trials", n_trials, len(space.starts), 100_000)
        self.space = space
        self.n_splits = n_splits
        self._seed = seed
        self.n_trials = n_trials if space.ranges else 1
        self.records: list[Record] = []
        self._known = known or {}
        self._on_finish = on_finish
        self._margin = margin
        self._stops_early = stops_early
        self._failure: Failure | None = None

    def plan(self, task_of: Callable[[Params, int], Task]) -> Generator[list[Task], Iterator[Any], None]:
        """A plan for `Workers.run`. `task_of(params, split)` gives a task that returns a `Measure`."""
        with quiet():
            asker = optuna.create_study()
        for first in range(0, self.n_trials, BATCH):
            batch = [self._ask(asker, number) for number in range(first, min(first + BATCH, self.n_trials))]
            waiting = [record for _, record in batch]
            self._finish(waiting)
            for splits in self._stages():
                running = [record for _, record in batch if record.state == "running"]
                results = yield [task_of(record.params, split) for record in running for split in splits]
                for record in running:
                    measures = [next(results) for _ in splits]
                    if any(measure is None for measure in measures):
                        list(results)
                        return
                    self._judge(record, measures)
                    self._finish(waiting)
            # Told only now, so that no trial depends on which others of its batch had been stored.
            for trial, record in batch:
                self._tell(asker, trial, record)
            if self._failure and all(record.state == "failed" for record in self.records):
                raise self._failure
            if self._stops_early and (self.best_trial or 0) < max(first, 1):
                self.n_trials = len(self.records)
                return

    @property
    def best_trial(self) -> int | None:
        """The defaults, unless the best trial beats them by over `margin` paired standard errors."""
        complete = [record for record in self.records if record.state == "complete"]
        if not complete:
            return None
        best = min(complete, key=lambda record: np.mean(record.losses))
        if complete[0].number > 0:
            return best.number
        gains = np.subtract(complete[0].losses, best.losses)
        error = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0.0
        # A gain on one split and ties on the rest equals its standard error, which rounding must not tip.
        return best.number if gains.mean() > self._margin * error * (1 + 1e-9) else 0

    @property
    def best_params(self) -> Params:
        return dict(self.space.starts[0] if (best := self.best_trial) is None else self.records[best].params)

    @property
    def optuna(self) -> OptunaStudy:
        """The finished trials, for Optuna's plots and tables."""
        with quiet():
            study = optuna.create_study(study_name="fs-automl")
        study.add_trials([frozen(record, self.space) for record in self.records])
        return study

    def importances(self) -> dict[str, float]:
        """Each parameter's share in the objective's variation. Empty unless complete trials differ."""
        if len({np.mean(record.losses) for record in self.records if record.state == "complete"}) < 3:
            return {}
        with quiet():
            shares = optuna.importance.get_param_importances(self.optuna)
        return {name: float(shares[name]) for name in sorted(shares, key=lambda name: (-shares[name], name))}

    def _stages(self) -> Iterator[range]:
        """Splits between one chance to prune and the next: one, then two, then four."""
        for stage in range(self.n_splits.bit_length()):
            yield range(2**stage - 1, min(2 ** (stage + 1) - 1, self.n_splits))

    def _ask(self, asker: OptunaStudy, number: int) -> tuple[Trial, Record]:
        known = self._known.get(number)
        starts = self.space.starts
        given = starts[number] if number < len(starts) else known.params if known else None
        fixed = None if given is None else self.space.to_optuna(given)
        with quiet():
            # A sampler that lived on would have to be stored, or it would repeat itself after a resume.
            seed = int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0])
            asker.sampler = optuna.samplers.TPESampler(seed=seed, group=True)
            if fixed is not None:
                asker.enqueue_trial(fixed)
            trial = asker.ask()
            self.space.suggest(trial, fixed)
        record = known or Record(number, {})
        record.params = self.space.from_optuna(trial.params) if given is None else dict(given)
        return trial, record

    def _judge(self, record: Record, measures: list[Measure | Failure]) -> None:
        for measure in measures:
            if not isinstance(measure, Failure) and not isfinite(measure[0]):
                measure = Failure(f"The objective is {measure[0]} with {record.params}.")
            if isinstance(measure, Failure):
                record.state = "failed"
                record.error = str(measure)
                self._failure = self._failure or measure
                return
            record.losses.append(float(measure[0]))
            record.details.append(measure[1])
        if len(record.losses) == self.n_splits:
            record.state = "complete"
        elif record.number >= len(self.space.starts) and self._is_behind(record):
            record.state = "pruned"

    def _is_behind(self, record: Record) -> bool:
        """Whether its mean loss so far is over the median of the earlier batches' on the same splits.

        Optuna's median pruner would judge a trial by its best step, which an easy first split always is.
        """
        earlier = self.records[: record.number // BATCH * BATCH]
        means = [np.mean(one.losses[: len(record.losses)]) for one in earlier if one.state == "complete"]
        return len(means) >= _FEWEST_TO_PRUNE_BY and bool(np.mean(record.losses) > np.median(means))

    def _finish(self, waiting: list[Record]) -> None:
        """Trials finish in the order of their numbers."""
        while waiting and waiting[0].state != "running":
            self.records.append(waiting.pop(0))
            self._on_finish(self.records[-1])

    def _tell(self, asker: OptunaStudy, trial: Trial, record: Record) -> None:
        for step, mean in _running_means(record).items():
            trial.report(mean, step)
        value = float(np.mean(record.losses)) if record.state == "complete" else None
        asker.tell(trial, value, _STATES[record.state])


def tune_parameters(
    loss: Callable[[Params, int], float | None],
    space: Ranges,
    defaults: Params,
    *,
    n_trials: int,
    n_splits: int = 3,
    seed: int = 0,
) -> Study:
    """Tune in this process. `loss(params, split)` may give None to end the study early."""

    def measure(params: Params, split: int, _: None) -> Measure | None:
        return None if (value := loss(params, split)) is None else (value, None)

    check_integer("n_splits", n_splits, 1)
    study = Study(Space(space, [{name: defaults[name] for name in space}]), n_trials, n_splits, seed)
    with Workers(1) as workers:
        workers.run([study.plan(lambda params, split: partial(measure, params, split))])
    return study


_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


def frozen(record: Record, space: Space, user_attrs: dict[str, Any] | None = None) -> FrozenTrial:
    params = space.to_optuna(record.params)
    means = _running_means(record)
    return optuna.trial.create_trial(
        state=_STATES[record.state],
        value=None if record.state == "failed" else means[len(means) - 1],
        params=params,
        distributions={name: space.distributions[name] for name in params},
        intermediate_values=means,
        user_attrs=user_attrs,
    )


@contextmanager
def quiet() -> Iterator[None]:
    """Without Optuna's notices, which would name internal studies and storage addresses."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _running_means(record: Record) -> dict[int, float]:
    return {step: float(np.mean(record.losses[: step + 1])) for step in range(len(record.losses))}
