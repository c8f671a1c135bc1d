"""What workers do after the tuning. Each task takes the `Workload` last."""

from typing import Any

import numpy as np

from fs_automl.tuning.clock import from_now, is_past
from fs_automl.tuning.space import Params, Space
from fs_automl.tuning.tasks import Configuration, tune_on_all_columns
from fs_automl.tuning.trials import Search
from fs_automl.tuning.workload import Workload


def deliver(best: Configuration, seconds: float | None, work: Workload) -> tuple[Any, ...]:
    """The final selector, its profile and its model."""
    selector = best.fit(seconds, work)
    return selector, selector.profile(work.data), selector.model(work.data)


def score_search(
    configuration: Configuration, seconds: float | None, deadline: float, work: Workload
) -> tuple[float, Search] | None:
    """Search an outer fold's training rows, and score the result on its test rows."""
    if is_past(deadline):
        return None
    selector = configuration.fit(seconds, work)
    return selector.held_out_score(*work.outer(configuration.part)), Search.of(selector)


def score_baselines(
    tuned: Configuration, space: Space, seconds: float | None, deadline: float, work: Workload
) -> tuple[float, float, Params] | None:
    """The scores of all features and of a constant guess, and the model's parameters for all features."""
    if is_past(deadline):
        return None
    baseline = tune_on_all_columns(tuned, space, from_now(seconds), work)
    train, test = work.outer(tuned.part)
    score = baseline.selector(work).held_out_score(train, test, np.ones(train.n_columns, bool))
    return score, work.factory.score.of_constant(train.target, test.target), baseline.params
