"""What workers do for a study. Each task takes the `Workload` last."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Self

import numpy as np

from fs_automl.options import Role, options_with
from fs_automl.parallel.workers import Workers
from fs_automl.selection.selector import FeatureSelector, listed
from fs_automl.tuning.clock import is_past
from fs_automl.tuning.identity import describe
from fs_automl.tuning.objective import held_out_loss, validation_loss
from fs_automl.tuning.space import Params, Space
from fs_automl.tuning.study import Measure, Study
from fs_automl.tuning.trials import Search
from fs_automl.tuning.workload import Workload


@dataclass(frozen=True)
class Configuration:
    """A way to select on the training rows of one part: a study's best parameters, or its defaults."""

    params: Params
    part: int
    random: bool = False
    """Whether random masks take the place of the algorithm, with all else the same."""

    def with_random_search(self) -> Self:
        return replace(self, random=True)

    def selector(self, work: Workload) -> FeatureSelector:
        """Unfitted. It can already give the model of any columns."""
        factory = work.factory
        selector = factory.selector(self.params, factory.seed)
        if not self.random:
            return selector
        algo = factory.algorithms.chosen(self.params)
        names = options_with(Role.PROTECTION)
        protections = {name: self.params.get(name, factory.protection(name, algo)) for name in names}
        return selector.set_params(algo="random", algo_params=None, **protections)

    def fit(self, seconds: float | None, work: Workload) -> FeatureSelector:
        """Search the part's training rows, within a time limit."""
        train, _ = work.outer(self.part)
        return self.selector(work).set_params(time_limit=seconds).fit_dataset(train)


def compile_kernels(work: Workload) -> None:
    """A tiny search, which compiles or loads the code that the real ones need."""
    rng = np.random.default_rng(0)
    factory = work.factory
    y = rng.random(20) if work.data.classes is None else np.arange(20) % 2
    guide = any(factory.protection("guide", algo) for algo in factory.algorithms)
    selector = FeatureSelector("random", max_evaluations=4, estimator=factory.family.steering, guide=guide)
    selector.fit(rng.random((20, 3)), y)


def run_trial(params: Params, split: int, part: int, deadline: float, work: Workload) -> Measure | None:
    """One search on a validation split. A search that the deadline cuts short counts for nothing."""
    if is_past(deadline):
        return None
    factory = work.factory
    train, test = work.split(part, split)
    selector = factory.selector(params, work.seed(split))
    searcher = copy(selector).set_params(max_rows=factory.budget.trial_rows)
    if deadline < inf:
        searcher.callbacks = [*listed(selector.callbacks), lambda _: is_past(deadline)]
    if factory.proxy:
        searcher.estimator = selector.family(train).steering
        searcher.estimator_params = None
        if not factory.score.metric:  # the kernels need a score that has a batched form
            searcher.scoring = "r2" if train.classes is None else "balanced_accuracy"
    searcher.fit_dataset(train)
    if is_past(deadline):
        return None
    loss = searcher.fitness_
    if factory.validates:
        loss = validation_loss(selector, searcher, train, test, factory.options["size_penalty"])
    return float(loss), None if part else Search.of(searcher).to_json()


def tune_on_all_columns(tuned: Configuration, whole: Space, deadline: float, work: Workload) -> Configuration:
    """The model's parameters for all columns. Those `tuned` for the selection are always candidates."""
    factory = work.factory
    part = tuned.part
    ranges = factory.model_params(whole.ranges)
    chosen = factory.model_params(tuned.params)
    if not (ranges and factory.validates):  # the fitness objective holds out no rows to tune on
        return Configuration(chosen, part)
    defaults = factory.model_params(whole.starts[0])
    space = Space(ranges, [defaults] if tuned.params == whole.starts[0] else [defaults, chosen])
    everything = np.ones(work.data.n_columns, bool)
    losses: dict[tuple[str, int], float] = {}  # a small space, such as k's, repeats itself

    def measure(params: Params, split: int, _: None) -> Measure | None:
        if is_past(deadline):
            return None
        if (key := (describe(params), split)) not in losses:
            selector = factory.selector(params, work.seed(split))
            losses[key] = held_out_loss(selector, *work.split(part, split), everything)
        return losses[key], None

    n_splits = len(work.parts[part].validation)
    study = Study(space, factory.options["n_trials"], n_splits, factory.seed, margin=factory.margin)
    Workers(1).run([study.plan(lambda params, split: partial(measure, params, split))])
    return Configuration(study.best_params if len(study.records) >= len(space.starts) else chosen, part)
