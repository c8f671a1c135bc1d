"""The smooth loss by which a search steers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.validation import Validation


@dataclass(frozen=True)
class PathRequest:
    """Asks a family's own search for its best subset at each of several sizes."""

    sizes: np.ndarray
    """Numbers of columns in ascending order, counting those that are always kept."""
    units: np.ndarray
    """For each column, the number of the unit with which it enters and leaves, or -1 if it is always kept."""
    prices: np.ndarray | None
    """What each unit costs, or None where all columns cost alike."""
    importance: Callable[[], np.ndarray]
    """Gives each column's importance to extra trees, blended with its correlation with the target."""
    deadline: float = inf
    """Past this `time.monotonic()`, the search ends with its cheapest answer."""


class Guide(ABC):
    """A cross-validated loss in which every row counts, as a share of a constant guess's loss.

    Masks are over the table's columns, and never empty.
    """

    rows: float
    """The effective number of rows, which tells a real gain from noise."""

    def losses(self, masks: np.ndarray) -> np.ndarray:
        return self.row_losses(masks).sum(axis=1)

    @abstractmethod
    def row_losses(self, masks: np.ndarray) -> np.ndarray:
        """Each tested row's part in the loss of each mask."""

    def path(self, request: PathRequest) -> np.ndarray:
        """For each size, the best mask with at most that many columns, and up to two rivals after it.

        Only a family with `has_path` offers this.
        """
        raise NotImplementedError


class ScoreGuide(Guide):
    """For a family with no smoother loss: the user's score as a loss, with splits in the place of rows."""

    def __init__(self, validation: Validation, data: Dataset, score: Score) -> None:
        self._validation = validation
        self._data = data
        self._score = score
        self.rows = len(data)

    def row_losses(self, masks: np.ndarray) -> np.ndarray:
        losses = self._score.loss(self._validation.split_scores(masks), self._data)
        return losses / losses.shape[1]
