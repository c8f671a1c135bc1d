"""What one search works on: the rows and columns in its scope, and the losses of masks there."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import LeaveOneOut

from fs_automl.data.splits import Indices, Pairs, Splits, fewest_training_rows
from fs_automl.models.knn.guide import Guide
from fs_automl.models.learners import is_plain_knn
from fs_automl.models.validation import CompiledScores, RefittedScores, cross_validation
from fs_automl.search.constraints import Constraints
from fs_automl.selection.dataset import Dataset
from fs_automl.selection.ranking import merit


@dataclass(frozen=True, eq=False)
class Arena:
    """Masks are over all the table's columns. `sample` holds the table's `rows`."""

    sample: Dataset
    rows: Indices
    constraints: Constraints
    learner: Any
    n_neighbors: int
    seed: int
    n_jobs: int | None

    @cached_property
    def columns(self) -> np.ndarray:
        """The columns that a mask can hold."""
        return self.constraints.features(np.ones((1, self.constraints.dimensions), bool))[0]

    @cached_property
    def data(self) -> Dataset:
        if self.columns.all():
            return self.sample
        return self.sample.remember(self.columns.tobytes(), lambda: self.sample.select(self.columns))

    @property
    def compiled(self) -> bool:
        return isinstance(self._validation, CompiledScores)

    @property
    def notes(self) -> list[str]:
        return [f"n_neighbors was lowered to {self._lowered_k}, all the training rows of a split."] * bool(
            self._lowered_k
        )

    def scores(self, masks: np.ndarray) -> np.ndarray:
        """The user's score of the user's model."""
        return self._validation(self._encoded(masks))

    def loss(self, masks: np.ndarray) -> np.ndarray:
        return self.data.loss(self.scores(masks))

    def smooth_loss(self, masks: np.ndarray) -> np.ndarray:
        return self.guide(self._encoded(masks))

    def parts(self, masks: np.ndarray) -> np.ndarray:
        """Terms that sum to each mask's loss: the guide's rows for the KNN, or another model's splits."""
        if isinstance(self._validation, CompiledScores):
            return self.guide.parts(self._encoded(masks))
        losses = self.data.loss(self._validation.per_split(self._encoded(masks)))
        return losses / losses.shape[1]

    def merit(self, ranker: str) -> np.ndarray:
        values = np.full(len(self.columns), -np.inf)
        values[self.columns] = merit(self.data, ranker)
        return values

    def splits(self) -> Pairs | LeaveOneOut:
        """In the table's row numbers. A KNN's distance ties go to the row that comes first in `train`."""
        if isinstance(self._splits, LeaveOneOut):
            return self._splits
        return [(self.rows[train], self.rows[test]) for train, test in self._validation.pairs()]

    @cached_property
    def guide(self) -> Guide:
        data = self.data
        splits = LeaveOneOut() if data.splitter.rows_are_independent else self._splits
        k = self.learner.n_neighbors if is_plain_knn(self.learner) else self.n_neighbors
        return Guide(data.matrix, data.target, splits, k, self.seed, self.n_jobs)

    @cached_property
    def _splits(self) -> Splits:
        return self.data.splitter.splits(self.seed)

    @cached_property
    def _validation(self) -> CompiledScores | RefittedScores:
        learner = self.learner
        data = self.data
        if self._lowered_k:
            learner = clone(learner).set_params(n_neighbors=self._lowered_k)
        return cross_validation(data.matrix, data.target, self._splits, learner, self.seed, self.n_jobs)

    @cached_property
    def _lowered_k(self) -> int | None:
        room = fewest_training_rows(self._splits, len(self.data))
        return room if is_plain_knn(self.learner) and self.learner.n_neighbors > room else None

    def _encoded(self, masks: np.ndarray) -> np.ndarray:
        own = masks if self.data is self.sample else masks.compress(self.columns, axis=1)
        return self.data.encoder.widened(own)
