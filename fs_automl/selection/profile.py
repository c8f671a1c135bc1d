"""What a smaller or larger subset would score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fs_automl.search.constraints import Constraints

_POINTS = 25


@dataclass(frozen=True)
class Profile:
    ranking: np.ndarray
    """The positions of all features, best first. The selected ones lead."""
    curve: pd.DataFrame
    """`n_features`, `cost`, `search_score` and `features` of subsets that follow the ranking."""


def profile_of(
    support: np.ndarray,
    merit: np.ndarray,
    scores: Callable[[np.ndarray], np.ndarray],
    constraints: Constraints,
    costs: np.ndarray | None,
    names: list[str],
    eliminate: int,
) -> Profile:
    """The last `eliminate` selected features are ordered by dropping the least missed, and the rest by merit."""
    merits = constraints.per_dimension(merit)
    place = constraints.features(np.zeros((1, constraints.dimensions), bool))[0].astype(float) * -1
    chosen = constraints.per_dimension(support.astype(float)) > 0
    order = np.lexsort((-merits, ~chosen)).tolist()

    def masks_of(subsets: list[list[int]]) -> np.ndarray:
        choices = np.zeros((len(subsets), constraints.dimensions), bool)
        for choice, subset in zip(choices, subsets, strict=True):
            choice[subset] = True
        return constraints.features(choices)

    for size in range(min(int(chosen.sum()), eliminate), 1, -1):
        without = masks_of([order[:drop] + order[drop + 1 : size] for drop in range(size)])
        order.insert(size - 1, order.pop(size - 1 - int(scores(without)[::-1].argmax())))

    spread = np.geomspace(1, max(len(order), 1), _POINTS).round().astype(int)
    sizes = np.unique([*range(min(len(order), 10) + 1), *spread, chosen.sum()])
    masks = masks_of([order[:size] for size in sizes if size <= len(order)])
    masks = masks[masks.any(axis=1)]
    # Give each feature the place of its dimension: a kept one comes first.
    for bit in range(len(order).bit_length()):
        place += (
            masks_of([[d for rank, d in enumerate(order) if rank >> bit & 1]])[0] * ~constraints.kept * 2**bit
        )
    curve = {
        "n_features": masks.sum(axis=1),
        "cost": masks @ (np.ones(len(names)) if costs is None else costs),
        "search_score": scores(masks),
        "features": [[names[index] for index in np.flatnonzero(mask)] for mask in masks],
    }
    return Profile(np.lexsort((-merit, place)), pd.DataFrame(curve))
