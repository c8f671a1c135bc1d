"""What a smaller or larger subset would score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fs_automl.selection.losses import MaskLosses
from fs_automl.selection.ranking import Ranking

_SECONDS = 2.0
"""What scoring the masks of one curve may cost, by the family's estimate."""
_FEWEST_POINTS = 3


@dataclass(frozen=True)
class Profile:
    ranking: np.ndarray
    """The positions of all features, best first. The selected ones lead."""
    curve: pd.DataFrame
    """`n_features`, `cost`, `search_score` and `features` of the best subset at each size."""


def profile_of(
    losses: MaskLosses, support: np.ndarray, front: np.ndarray, costs: np.ndarray | None
) -> Profile:
    """`front` holds the selection among its masks, which ascend in size."""
    scope = losses.scope
    names = scope.sample.table.names
    curve = {
        "n_features": front.sum(axis=1),
        "cost": front @ (np.ones(len(names)) if costs is None else costs),
        "search_score": _affordable_scores(losses, front, support),
        "features": [[names[index] for index in np.flatnonzero(mask)] for mask in front],
    }
    # Columns rank by the number of sizes at which they are chosen, and then by correlation.
    alone = Ranking(scope.sample, scope.score, scope.scale).importance("correlation")
    ranking = np.lexsort((-alone, -front.sum(axis=0), ~scope.constraints.kept, ~support))
    return Profile(ranking, pd.DataFrame(curve))


def _affordable_scores(losses: MaskLosses, masks: np.ndarray, selection: np.ndarray) -> np.ndarray:
    """With a slow model, only the selection and a few evenly spread masks get a score, and the rest NaN."""
    data = losses.scope.data
    count = max(_FEWEST_POINTS, int(_SECONDS / losses.family.cost(len(data), int(masks.sum(axis=1).max()))))
    scored = (masks == selection).all(axis=1)
    scored[np.linspace(0, len(masks) - 1, min(count, len(masks))).round().astype(int)] = True
    scores = np.full(len(masks), np.nan)
    scores[scored] = losses.scores(masks[scored])
    return scores
