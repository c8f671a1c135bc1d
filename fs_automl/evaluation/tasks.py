"""What workers do after the tuning. Each task takes the `Workload` last."""

from math import isfinite
from typing import NamedTuple

import numpy as np

from fs_automl.evaluation.folds import Fold
from fs_automl.evaluation.held_out import HeldOut, Tested, evaluate_selection
from fs_automl.evaluation.variants import FoldScorer, Variants
from fs_automl.selection.model import SelectedModel
from fs_automl.selection.profile import Profile
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.clock import from_now, is_past
from fs_automl.tuning.space import Params, Space
from fs_automl.tuning.tasks import Configuration, tune_on_all_columns
from fs_automl.tuning.trials import Search
from fs_automl.tuning.workload import Workload


class Delivery(NamedTuple):
    """The final selector, on all rows, with its profile and its model."""

    selector: FeatureSelector
    profile: Profile
    model: SelectedModel


def deliver(best: Configuration, seconds: float | None, work: Workload) -> Delivery:
    """Select on all rows."""
    selector = best.fit(seconds, work)
    return Delivery(selector, selector.profile(work.data), selector.model(work.data))


def score_selection(
    best: Configuration, seconds: float | None, deadline: float, work: Workload
) -> tuple[Tested, FeatureSelector] | None:
    """Select on an outer fold's training rows, and test the selection and a constant guess."""
    if is_past(deadline):
        return None
    selector = best.fit(seconds, work)
    return evaluate_selection(selector, selector.support_, work.data, *work.outer(best.part)), selector


def score_rival(
    rival: Configuration, seconds: float | None, deadline: float, work: Workload
) -> tuple[float, Search] | None:
    """The score of another way to select on that fold."""
    if is_past(deadline):
        return None
    selector = rival.fit(seconds, work)
    score = HeldOut.of(selector, selector.support_, *work.outer(rival.part)).value()
    if not isfinite(score):
        raise ValueError("its score has no value on a fold's test rows")
    return score, Search.of(selector)


def score_all_features(
    best: Configuration, space: Space, seconds: float | None, deadline: float, work: Workload
) -> tuple[float, np.ndarray, Params] | None:
    """The score of all features, its replicates, and the model's parameters as they were tuned for them."""
    if is_past(deadline):
        return None
    baseline = tune_on_all_columns(best, space, from_now(seconds), work)
    model = HeldOut.of(baseline.selector(work), np.ones(work.data.n_columns, bool), *work.outer(best.part))
    return model.value(), model.replicates(), baseline.params


def score_variants(scorer: FoldScorer, variants: Variants, deadline: float, work: Workload) -> Fold | None:
    """Give a fold its size curve and its gains, as far as the time allows."""
    return None if is_past(deadline) else scorer.complete(variants, work.data, deadline)
