"""What workers do. Each task takes the `Workload` last."""

import base64
import time
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from math import inf, isnan
from typing import Any

import numpy as np

from fs_automl.data.splits import Indices, Pairs
from fs_automl.evaluation.result import Search
from fs_automl.parallel.workers import Workers
from fs_automl.selection.dataset import Dataset, constant_score
from fs_automl.selection.selector import FeatureSelector, listed
from fs_automl.tuning.identity import describe
from fs_automl.tuning.recipe import PROTECTIONS, Recipe, of_model
from fs_automl.tuning.space import Params, Space
from fs_automl.tuning.study import Measure, Study

_MEMO_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Part:
    """The rows of one study. The final study trains on all, and has no test rows."""

    outer: tuple[Indices, Indices]
    sampled: bool
    validation: Pairs
    space: Space


@dataclass(frozen=True)
class Workload:
    """What every worker receives once. Part 0 is the final study."""

    data: Dataset
    recipe: Recipe
    parts: list[Part]

    @cached_property
    def split(self) -> Callable[[int, int], tuple[Dataset, Dataset]]:
        """A part's validation split. Trials reuse it, and with it what its searches have in common."""

        def take(part: int, split: int) -> tuple[Dataset, Dataset]:
            train, test = self.parts[part].validation[split]
            return self.data.take(train), self.data.take(test)

        cells = sum(map(len, self.parts[0].validation[0])) * self.data.table.shape[1]
        return lru_cache(max(2, _MEMO_BYTES // (16 * cells)))(take)

    def seed(self, split: int) -> int:
        return (self.recipe.seed + 1 + split) % 2**32

    def outer(self, part: int) -> tuple[Dataset, Dataset]:
        train, test = self.parts[part].outer
        return self.data.take(train), self.data.take(test)


def compile_kernels(work: Workload) -> None:
    """A tiny search, which compiles or loads the code that the real ones need."""
    rng = np.random.default_rng(0)
    recipe = work.recipe
    y = rng.random(20) if work.data.classes is None else np.arange(20) % 2
    guide = any(recipe.protection("guide", algo) for algo in recipe.algorithms)
    selector = FeatureSelector("random", max_evaluations=4, weights=recipe.options["weights"], guide=guide)
    selector.fit(rng.random((20, 3)), y)


def run_trial(params: Params, split: int, part: int, deadline: float, work: Workload) -> Measure | None:
    """One search on a validation split. A search that the deadline cuts short counts for nothing."""
    if time.time() > deadline:
        return None
    recipe = work.recipe
    (train, test) = work.split(part, split)
    selector = recipe.selector(params, work.seed(split))
    searcher = copy(selector).set_params(max_rows=recipe.effort.trial_rows)
    if deadline < inf:
        searcher.callbacks = [*listed(selector.callbacks), lambda _: time.time() > deadline]
    if recipe.proxy:
        searcher.estimator = None
    searcher.fit_dataset(_on_kernels(train) if recipe.proxy else train)
    if time.time() > deadline:
        return None
    loss = searcher.fitness_
    if recipe.validates:
        size = recipe.options["size_penalty"] * searcher.share_
        loss = _held_out_loss(selector, train, test, searcher.support_) + size
    return float(loss), None if part else _details(search_of(searcher))


def run_final(params: Params, seconds: float | None, work: Workload) -> FeatureSelector:
    return (
        work.recipe.selector(params, work.recipe.seed).set_params(time_limit=seconds).fit_dataset(work.data)
    )


def deliver(params: Params, seconds: float | None, work: Workload) -> tuple[Any, ...]:
    """The final selector, its profile and its model."""
    selector = run_final(params, seconds, work)
    return selector, selector.profile(work.data), selector.model(work.data)


def score_search(
    params: Params, random: bool, part: int, seconds: float | None, deadline: float, work: Workload
) -> tuple[float, Search] | None:
    """Search an outer fold's training rows, and score the result on its test rows."""
    if time.time() > deadline:
        return None
    recipe = work.recipe
    (train, test) = work.outer(part)
    selector = recipe.selector(params, recipe.seed).set_params(time_limit=seconds)
    if random:  # only the algorithm differs
        same = {name: params.get(name, recipe.protection(name, recipe.algo(params))) for name in PROTECTIONS}
        selector.set_params(algo="random", algo_params=None, **same)
    return selector.fit_dataset(train).held_out_score(train, test), search_of(selector)


def score_baselines(
    tuned: Params, part: int, seconds: float | None, deadline: float, work: Workload
) -> tuple[float, float, Params] | None:
    """The scores of all features and of a constant guess, and the model's parameters for all features."""
    if time.time() > deadline:
        return None
    everything = np.ones(work.data.table.shape[1], bool)
    params = _tune_model(everything, tuned, part, time.time() + (seconds or inf), work)
    train, test = work.outer(part)
    score = work.recipe.selector(params, work.recipe.seed).held_out_score(train, test, everything)
    return score, constant_score(train, test), params


def _tune_model(support: np.ndarray, tuned: Params, part: int, deadline: float, work: Workload) -> Params:
    """The model's parameters for fixed columns. Those `tuned` for the selection are always candidates."""
    recipe = work.recipe
    whole = work.parts[part].space
    ranges = {name: values for name, values in whole.ranges.items() if of_model(name)}
    if not (ranges and recipe.validates):  # the fitness objective holds out no rows to tune on
        return {name: tuned[name] for name in ranges}
    defaults, chosen = ({name: params[name] for name in ranges} for params in (whole.starts[0], tuned))
    space = Space(ranges, [defaults] if tuned == whole.starts[0] else [defaults, chosen])
    losses: dict[tuple[str, int], float] = {}  # a small space, such as k's, repeats itself

    def measure(params: Params, split: int, _: None) -> Measure | None:
        if time.time() > deadline:
            return None
        if (key := (describe(params), split)) not in losses:
            selector = recipe.selector(params, work.seed(split))
            losses[key] = _held_out_loss(selector, *work.split(part, split), support)
        return losses[key], None

    study = Study(
        space, recipe.options["n_trials"], len(work.parts[part].validation), recipe.seed, margin=recipe.margin
    )
    Workers(1).run([study.plan(lambda params, split: partial(measure, params, split))])
    return study.best_params if len(study.records) >= len(space.starts) else chosen


def search_of(selector: Any) -> Search:
    return Search(
        selector.support_,
        selector.search_score_,
        selector.fitness_,
        selector.n_evaluations_,
        selector.history_,
    )


def search_from(details: dict[str, Any], n_features: int) -> Search:
    bits = np.frombuffer(base64.b64decode(details["support"]), np.uint8)
    support = np.unpackbits(bits, count=n_features).astype(bool)
    return replace(Search(**details), support=support, history=np.array(details["history"]))


def _details(search: Search) -> dict[str, Any]:
    support = base64.b64encode(np.packbits(search.support).tobytes()).decode()
    return vars(search) | {"support": support, "history": search.history.tolist()}


def _held_out_loss(selector: FeatureSelector, train: Dataset, test: Dataset, support: np.ndarray) -> float:
    if not test.remember("has a score", lambda: _has_score(train, test)):
        return 0.0  # all trials tie
    return train.loss(selector.held_out_score(train, test, support))


def _has_score(train: Dataset, test: Dataset) -> bool:
    """Whether the labels allow one: ROC AUC, for example, needs two classes."""
    try:
        return test.target.metric is None or not isnan(constant_score(train, test))
    except ValueError:
        return False


def _on_kernels(data: Dataset) -> Dataset:
    """With a score that the compiled KNN has."""
    if data.target.metric:
        return data
    target = replace(data.target, scoring="r2" if data.classes is None else "balanced_accuracy")
    return data.remember("on kernels", lambda: replace(data, target=target))
