"""What workers do for a study. Each task takes the `Workload` last."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Self

import numpy as np

from fs_automl.models.registry import CANDIDATES, is_open
from fs_automl.options import Role, options_with
from fs_automl.parallel.workers import Workers
from fs_automl.selection.screening import PROTECTED_COLUMNS
from fs_automl.selection.selector import FeatureSelector, listed
from fs_automl.selection.size import HeldOutSubset
from fs_automl.tuning.clock import is_past
from fs_automl.tuning.identity import describe
from fs_automl.tuning.objective import held_out_loss, validation_loss
from fs_automl.tuning.space import Params, Space
from fs_automl.tuning.study import Measure, Study
from fs_automl.tuning.trials import Search
from fs_automl.tuning.workload import Workload

_TINY = 40
_BASELINE_SECONDS = 4.0


@dataclass(frozen=True)
class Configuration:
    """A way to select on the training rows of one part: a study's best parameters, or its defaults."""

    params: Params
    part: int
    searched: FeatureSelector | None = None
    """The part's finished search, where the trials tune only the model."""
    random: bool = False
    """Whether random masks take the place of the algorithm, with all else the same."""

    def with_random_search(self) -> Self:
        return replace(self, random=True)

    def selector(self, work: Workload) -> FeatureSelector:
        """Unfitted. It can already give the model of any columns."""
        factory = work.factory.after(self.searched)
        selector = factory.selector(self.params, factory.seed)
        if not self.random:
            return selector
        algo = factory.algorithms.chosen(self.params)
        names = options_with(Role.PROTECTION)
        same = {name: self.params.get(name, factory.protection(name, algo)) for name in names}
        if self.searched:
            # The size was settled apart from the masks, so chance gets that size and as many masks.
            size = max(int(self.searched.support_.sum()), 1)
            same |= {
                "min_features": size,
                "max_features": size,
                "max_loss": None,
                "fdr": None,
                "consensus": False,
            }
            same |= {
                "max_evaluations": self.searched.n_evaluations_,
                "max_columns": selector.max_columns or PROTECTED_COLUMNS,
            }
        return selector.set_params(algo="random", algo_params=None, **same)

    def fit(self, seconds: float | None, work: Workload) -> FeatureSelector:
        """The selector of the part's training rows, found within a time limit."""
        selector = self.selector(work)
        train, _ = work.outer(self.part)
        if self.searched is None or self.random:
            return selector.set_params(time_limit=seconds).fit_dataset(train)
        names = (*options_with(Role.MODEL), "estimator_params")
        tuned = copy(self.searched).set_params(**{name: getattr(selector, name) for name in names})
        same = describe(tuned.family(train).parameters()) == describe(
            self.searched.family(train).parameters()
        )
        return self.searched if same else tuned.rescore(train)


def compile_kernels(work: Workload) -> None:
    """Tiny searches, which compile or load the code that the real ones need."""
    rng = np.random.default_rng(0)
    factory = work.factory
    classes = work.data.classes
    X = rng.random((_TINY, 3))
    y = rng.random(_TINY) if classes is None else np.arange(_TINY) % min(len(classes), 3)
    guide = any(factory.protection("guide", algo) for algo in factory.algorithms)
    estimators = CANDIDATES if is_open(factory.defaults["estimator"]) else [factory.family.steering]
    for estimator in estimators:
        algo = "auto" if factory.selects_first else "random"
        FeatureSelector(algo, max_evaluations=4, estimator=estimator, guide=guide, cv=2).fit(X, y)


def judge_model(
    trial: Configuration, split: HeldOutSubset, deadline: float, work: Workload
) -> Measure | None:
    """The loss of a trial's model on one split, with the columns that its training rows gave."""
    if is_past(deadline):
        return None
    train, test, support = split
    return held_out_loss(trial.selector(work), work.data.take(train), work.data.take(test), support), None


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
        steering = selector.family(train).steering
        searcher.estimator = None if steering.refits(factory.score) else steering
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
    factory = work.factory.after(tuned.searched)
    ranges = factory.model_params(whole.ranges)
    chosen = factory.model_params(tuned.params)
    if not (ranges and factory.validates):  # the fitness objective holds out no rows to tune on
        return replace(tuned, params=chosen)
    defaults = factory.model_params(whole.starts[0])
    space = Space(ranges, [defaults] if tuned.params == whole.starts[0] else [defaults, chosen])
    everything = np.ones(work.data.n_columns, bool)
    losses: dict[tuple[str, int], float] = {}  # a small space, such as k's, repeats itself

    def measure(params: Params, split: int, _: None) -> Measure | None:
        if is_past(deadline):
            return None
        if (key := (describe(params), split)) not in losses:
            selector = factory.selector(params, work.seed(split))
            losses[key] = held_out_loss(selector, *work.split(tuned.part, split), everything)
        return losses[key], None

    splits = work.parts[tuned.part].validation
    n_trials = factory.n_trials
    if factory.stops_early:  # On a very wide table, only what the selection has tried is affordable.
        cost = factory.family.cost(len(splits[0][0]), 2 * work.data.n_columns)
        n_trials = min(n_trials, max(len(space.starts), int(_BASELINE_SECONDS / cost)))
    if n_trials == 1:
        return replace(tuned, params=defaults)
    study = Study(
        space, n_trials, len(splits), factory.seed, margin=factory.margin, stops_early=factory.stops_early
    )
    Workers(1).run([study.plan(lambda params, split: partial(measure, params, split))])
    return replace(tuned, params=study.best_params if len(study.records) >= len(space.starts) else chosen)
