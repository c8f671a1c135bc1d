"""`fdr` as an option of the other selectors: the stable columns take the place of a search's result."""

from dataclasses import replace
from typing import Any

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.search.driver import Outcome
from fs_automl.search.subsets import weighted_fitness
from fs_automl.selection.consensus import nested_subsets, preference_of
from fs_automl.selection.front import sizes_within
from fs_automl.selection.losses import MaskLosses
from fs_automl.selection.searcher import Found, Searcher
from fs_automl.selection.stability.selector import StabilitySelector

_SIZE_OPTIONS = {
    "min_features": 1,
    "max_features": None,
    "max_loss": None,
    "feature_groups": None,
    "costs": None,
}
_RUNNERS_UP = 20


def stability_selector(options: dict[str, Any], seed: int) -> StabilitySelector:
    """For a `FeatureSelector`'s options. Those that would overrule the evidence are refused."""
    for name, default in _SIZE_OPTIONS.items():
        if options[name] is not None and (default is None or options[name] != default):
            raise ValueError(f"With fdr, the evidence alone decides what is selected, so leave out {name}.")
    return StabilitySelector(
        options["fdr"], keep=options["keep"], n_jobs=options["n_jobs"], random_state=seed
    )


def as_found(stable: StabilitySelector, searcher: Searcher, data: Dataset) -> tuple[MaskLosses, Found]:
    """The other sizes follow the q-values, and go a little past the selection."""
    support = stable.support_
    order = np.lexsort((-stable.stability_, stable.q_values_))
    losses = replace(searcher, candidates=order[: support.sum() + _RUNNERS_UP]).losses(data)
    scope = losses.scope
    constraints = scope.constraints
    preference = preference_of(constraints, -stable.q_values_, stable.stability_)
    front = nested_subsets(constraints, preference, sizes_within(constraints) - constraints.kept.sum())
    share = constraints.share(support[None])
    fitness = float(weighted_fitness(losses.loss(support[None]), share, searcher.options["alpha"])[0])
    outcome = Outcome(support, fitness, len(front), 1, np.array([[len(front), fitness]]), "algorithm")
    notes = [note for note in stable.notes_ if note not in data.notes]
    return losses, Found(outcome, front=front, notes=notes)
