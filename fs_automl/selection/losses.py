"""A family's scores and losses of masks, within a search's scope."""

import time
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from sklearn.model_selection import LeaveOneOut

from fs_automl.data.splits import Pairs, Splits, fewest_training_rows
from fs_automl.models.family import ESTIMATOR, Family
from fs_automl.models.guide import Guide, ScoreGuide
from fs_automl.models.validation import Validation
from fs_automl.selection.scope import SearchScope


@dataclass(frozen=True, eq=False)
class MaskLosses:
    """Masks are over all columns of the table. The family's kernels are set up when first needed."""

    scope: SearchScope
    family: Family
    seed: int
    n_jobs: int | None
    _known: dict[bytes, float] = field(default_factory=dict, init=False)

    @property
    def refits(self) -> bool:
        return self.family.refits(self.scope.score)

    def scores(self, masks: np.ndarray) -> np.ndarray:
        """The user's score of the user's model. Where that takes refits, no mask is scored twice."""
        if not (filled := masks.any(axis=1)).all():
            scores = np.full(len(masks), self._constant_score)
            scores[filled] = self.scores(masks[filled]) if filled.any() else []
            return scores
        masks = self.scope.narrowed(masks)
        if not self.refits:
            return self._validation.scores(masks)
        if new := {mask.tobytes(): mask for mask in masks if mask.tobytes() not in self._known}:
            self._known.update(zip(new, self._validation.scores(np.array([*new.values()])), strict=True))
        return np.array([self._known[mask.tobytes()] for mask in masks])

    def try_out(self) -> float:
        """Score one of the smallest masks that are allowed, and return the seconds that it took."""
        constraints = self.scope.constraints
        choices = np.arange(constraints.dimensions)[None] == 0
        constraints.repair(choices, np.zeros(choices.shape), np.random.default_rng(0))
        started = time.monotonic()
        self.scores(constraints.features(choices))
        return time.monotonic() - started

    def loss(self, masks: np.ndarray) -> np.ndarray:
        return self.scope.score.loss(self.scores(masks), self.scope.data)

    def smooth_loss(self, masks: np.ndarray) -> np.ndarray:
        return self.guide.losses(self.scope.narrowed(masks))

    def terms(self, masks: np.ndarray) -> np.ndarray:
        """Parts that sum to each mask's loss: the guide's rows, or the splits of a model that is refitted."""
        scope = self.scope
        guide = ScoreGuide(self._validation, scope.data, scope.score) if self.refits else self.guide
        return guide.row_losses(scope.narrowed(masks))

    def splits(self) -> Pairs | LeaveOneOut:
        """The splits behind `scores`, in the whole table's row numbers."""
        if isinstance(self._splits, LeaveOneOut):
            return self._splits
        return [(self.scope.rows[train], self.scope.rows[test]) for train, test in self._validation.pairs()]

    def notes(self) -> list[str]:
        if self._limited is self.family:
            return []
        given = self.family.parameters()
        return [
            f"{name.removeprefix(ESTIMATOR)} was lowered to {value}, all the training rows of a split."
            for name, value in self._limited.parameters().items()
            if value != given[name]
        ]

    @cached_property
    def guide(self) -> Guide:
        return self.family.guide(self.scope.data, self.scope.score, self._splits, self.seed, self.n_jobs)

    @cached_property
    def _validation(self) -> Validation:
        return self._limited.validation(
            self.scope.data, self.scope.score, self._splits, self.seed, self.n_jobs
        )

    @cached_property
    def _constant_score(self) -> float:
        """The score of no columns at all, which only an error-controlled selection can have."""
        target = self.scope.data.target
        score = self.scope.score
        pairs = [(target.take(train), target.take(test)) for train, test in self._validation.pairs()]
        return float(np.mean([score.of_constant(*pair) for pair in pairs if score.is_defined_on(pair[1])]))

    @cached_property
    def _splits(self) -> Splits:
        return self.scope.data.splitter.splits(self.seed)

    @cached_property
    def _limited(self) -> Family:
        return self.family.limited_to(fewest_training_rows(self._splits, len(self.scope.data)))
