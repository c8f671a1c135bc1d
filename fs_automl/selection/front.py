"""The size front: a search's best subset at each of several sizes."""

import numpy as np

from fs_automl.models.guide import PathRequest
from fs_automl.search.constraints import Constraints
from fs_automl.selection.consensus import nested_subsets, preference_of
from fs_automl.selection.losses import MaskLosses

_EVERY_SIZE_UP_TO = 12
_GROWTH = 1.25
_GROWTH_WHEN_WIDE = 2
_WIDE = 100
_MOST_ELIMINATED = 20


def sizes_within(constraints: Constraints) -> np.ndarray:
    """Every small number of columns that is allowed, and then ever fewer of the larger ones."""
    fewest, most = constraints.size_range
    sizes = [fewest]
    while sizes[-1] < most:
        free = sizes[-1] - int(constraints.kept.sum())
        growth = _GROWTH if free < _WIDE else _GROWTH_WHEN_WIDE
        step = 1 if free < _EVERY_SIZE_UP_TO else round(free * (growth - 1))
        sizes.append(min(sizes[-1] + step, most))
    return np.array(sizes)


def best_within(masks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each size, the first of the largest masks that fit it, or else the smallest mask."""
    counts, first = np.unique(masks.sum(axis=1), return_index=True)
    return masks[first[np.maximum(np.searchsorted(counts, sizes, side="right") - 1, 0)]]


def front_of_path(losses: MaskLosses, sizes: np.ndarray, deadline: float) -> np.ndarray:
    """The masks that the steering family's own search finds. A size may have several, best first."""
    scope = losses.scope
    constraints = scope.constraints

    def importance() -> np.ndarray:
        return scope.importance("trees")[scope.columns]

    request = PathRequest(sizes, constraints.units[scope.columns], constraints.prices, importance, deadline)
    narrow = losses.guide.path(request)
    masks = np.zeros((len(narrow), len(scope.columns)), bool)
    masks[:, scope.columns] = narrow
    if masks.sum(axis=1).min() < constraints.size_range[0]:
        # A path leaves out a column's copies, and `min_features` may need them.
        choices = constraints.choices(masks)
        preference = preference_of(constraints, np.zeros(masks.shape[1]), scope.importance("correlation"))
        constraints.repair(choices, np.tile(preference, (len(masks), 1)), np.random.default_rng(0))
        masks = constraints.features(choices)
    return masks[np.sort(np.unique(masks, axis=0, return_index=True)[1])]


def front_around(
    losses: MaskLosses,
    support: np.ndarray,
    votes: np.ndarray | None,
    sizes: np.ndarray,
    importance: np.ndarray | None = None,
) -> np.ndarray:
    """Nested masks that pass through a selection, for a search that ends with just one."""
    constraints = losses.scope.constraints
    importance = losses.scope.importance("trees") if importance is None else importance
    preference = preference_of(constraints, support * 2.0 + (0 if votes is None else votes), importance)
    selected = int(constraints.choices(support[None]).sum())
    order = _by_elimination(losses, np.argsort(-preference).tolist(), min(selected, _MOST_ELIMINATED))
    preference[order] = np.linspace(1, 0, len(order))
    counts = np.array([*(sizes - constraints.kept.sum()), selected])
    return nested_subsets(constraints, preference, counts)


def _by_elimination(losses: MaskLosses, order: list[int], leading: int) -> list[int]:
    """Reorder the first `leading` dimensions by dropping, again and again, the one that is least missed."""
    for size in range(leading, 1, -1):
        choices = np.zeros((size, len(order)), bool)
        choices[:, order[:size]] = ~np.eye(size, dtype=bool)[::-1]
        least_missed = losses.smooth_loss(losses.scope.constraints.features(choices)).argmin()
        order.insert(size - 1, order.pop(size - 1 - int(least_missed)))
    return order
