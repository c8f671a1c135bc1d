"""What a smaller or larger subset would score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fs_automl.selection.consensus import nested_subsets, preference_of
from fs_automl.selection.losses import MaskLosses
from fs_automl.selection.ranking import Ranking

_MOST_ELIMINATED = 20


@dataclass(frozen=True)
class Profile:
    ranking: np.ndarray
    """The positions of all features, best first. The selected ones lead."""
    curve: pd.DataFrame
    """`n_features`, `cost`, `search_score` and `features` of subsets that follow the ranking."""


def profile_of(
    losses: MaskLosses, support: np.ndarray, votes: np.ndarray | None, costs: np.ndarray | None
) -> Profile:
    constraints = losses.scope.constraints
    names = losses.scope.sample.table.names
    preference = preference_of(
        constraints, support * 2.0 + (0 if votes is None else votes), losses.scope.importance("trees")
    )
    selected = int(constraints.per_dimension(support * 1.0).sum())
    order = _by_elimination(losses, np.argsort(-preference).tolist(), min(selected, _MOST_ELIMINATED))
    preference[order] = np.linspace(1, 0, len(order))

    spread = np.geomspace(1, max(len(order), 1), 8 if losses.refits else 30).round()
    masks = nested_subsets(constraints, preference, np.array([0, *spread, selected]))
    masks = masks[np.unique(masks.sum(axis=1), return_index=True)[1]]
    curve = {
        "n_features": masks.sum(axis=1),
        "cost": masks @ (np.ones(len(names)) if costs is None else costs),
        "search_score": losses.scores(masks),
        "features": [[names[index] for index in np.flatnonzero(mask)] for mask in masks],
    }
    # The correlation orders the columns that screening left out.
    alone = Ranking(losses.scope.sample, losses.scope.score, losses.scope.scale).importance("correlation")
    ranking = np.lexsort((-alone, -constraints.per_feature(preference)))
    return Profile(ranking, pd.DataFrame(curve))


def _by_elimination(losses: MaskLosses, order: list[int], leading: int) -> list[int]:
    """Reorder the first `leading` dimensions by dropping, again and again, the one that is least missed."""
    for size in range(leading, 1, -1):
        choices = np.zeros((size, len(order)), bool)
        choices[:, order[:size]] = ~np.eye(size, dtype=bool)[::-1]
        least_missed = losses.smooth_loss(losses.scope.constraints.features(choices)).argmin()
        order.insert(size - 1, order.pop(size - 1 - int(least_missed)))
    return order
