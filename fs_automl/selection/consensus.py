"""Choose a subset from what many good masks agree on, and keep more where the evidence is weak."""

from math import inf
from typing import Any

import numpy as np

from fs_automl.algorithms.contract import WORST
from fs_automl.search.constraints import Constraints
from fs_automl.search.subsets import SubsetProblem
from fs_automl.selection.losses import MaskLosses

SIZES_TO_REFIT = 12
_SIZES = 50
SIZE_PRICE = 0.05
"""The loss, as a share of a constant guess's, that keeping every feature must save to be worth it."""
SIZE_MARGIN = 2.0
"""Standard errors by which another size must beat the majority's, and another model's subset all features."""
OPTIMISM_MARGIN = 1.5
"""Standard errors added to a subset's loss when it meets all features, since it was fitted to these rows."""
TOLERANCE = 0.02
RELATIVE_TOLERANCE = 0.25
"""What this worst case may add to all features' loss: the lesser of an amount, and a share of that loss."""


class VotingProblem(SubsetProblem):
    """Counts how often each feature is in the better half of a batch. Later batches count more."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._tally: Any = 0.0
        self._total = 0.0
        self._evaluations = 0

    @property
    def votes(self) -> np.ndarray:
        return self._tally / self._total

    def evaluate(
        self, positions: np.ndarray, rng: np.random.Generator, deadline: float = inf
    ) -> tuple[np.ndarray, np.ndarray]:
        masks, fitness = super().evaluate(positions, rng, deadline)
        self._evaluations += len(masks)
        ranked = np.fmin(fitness, WORST)
        better = masks[ranked <= np.median(ranked)]
        weight = len(masks) * float(self._evaluations) ** 2
        self._tally += better.sum(axis=0, dtype=np.int32) * (weight / len(better))
        self._total += weight
        return masks, fitness


def preference_of(constraints: Constraints, votes: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """Rank the dimensions, from 0 to 1, by their votes and then by their importance."""
    order = np.lexsort((constraints.per_dimension(importance), constraints.per_dimension(votes)))
    return np.argsort(order) / max(len(order), 1)


def nested_subsets(constraints: Constraints, preference: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The allowed masks nearest to the most preferred dimensions, for each number of them."""
    choices = np.argsort(np.argsort(-preference, kind="stable")) < sizes[:, None]
    constraints.repair(choices, np.tile(preference, (len(sizes), 1)), np.random.default_rng(0))
    return constraints.features(choices)


def agreed_subset(losses: MaskLosses, votes: np.ndarray, importance: np.ndarray, alpha: float) -> np.ndarray:
    constraints = losses.scope.constraints
    majority = np.count_nonzero(constraints.per_dimension(votes) > 0.5)
    spread = np.geomspace(1, constraints.dimensions, SIZES_TO_REFIT if losses.refits else _SIZES).round()
    sizes = np.unique([*spread, majority])
    masks = nested_subsets(constraints, preference_of(constraints, votes, importance), sizes)
    terms = alpha * losses.terms(masks)
    shares = constraints.share(masks)

    def worst_case(reference: int, errors: float, price: float) -> np.ndarray:
        gaps = terms - terms[reference]
        margin = errors * gaps.std(axis=1) * np.sqrt(gaps.shape[1])
        charge = (1 - alpha + price) * (shares - shares[reference])
        return np.nan_to_num(gaps.sum(axis=1) + margin + charge, nan=inf)

    chosen = int(worst_case(int(np.searchsorted(sizes, majority)), SIZE_MARGIN, SIZE_PRICE).argmin())
    if not losses.refits:
        safe = worst_case(-1, OPTIMISM_MARGIN, 0) <= min(TOLERANCE, RELATIVE_TOLERANCE * abs(terms[-1].sum()))
    else:  # a stand-in chose the order, and this model may need the columns that it dropped
        safe = worst_case(-1, SIZE_MARGIN, 0) <= 0
    return masks[chosen + safe[chosen:].argmax()]
