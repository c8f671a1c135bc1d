"""Cross-validated scores of masks."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import config_context
from sklearn.utils.parallel import Parallel, delayed

from fs_automl.data.containers import part_of
from fs_automl.data.splits import Pairs
from fs_automl.data.target import Target
from fs_automl.metrics.score import Score
from fs_automl.models.fitting import fit_copy


class Validation(ABC):
    """The user's score of a model on fixed splits. Masks are over the table's columns, and never empty."""

    @abstractmethod
    def scores(self, masks: np.ndarray) -> np.ndarray:
        """Each mask's mean score over the splits."""

    @abstractmethod
    def pairs(self) -> Pairs:
        """The (train, test) rows on which `cross_val_score` would give the same scores."""

    def split_scores(self, masks: np.ndarray) -> np.ndarray:
        """A column for each split, or just the mean where the splits are scored as one."""
        return self.scores(masks)[:, None]


class RefitValidation(Validation):
    """Fits an estimator for every split of every mask.

    X is a matrix or a frame, and `owners` gives the table column behind each of its columns.
    """

    def __init__(
        self,
        estimator: Any,
        X: Any,
        owners: np.ndarray,
        target: Target,
        score: Score,
        pairs: Pairs,
        n_jobs: int | None,
    ) -> None:
        self._estimator = estimator
        self._X = X
        self._owners = owners
        self._target = target
        self._score = score
        self._pairs = [pair for pair in pairs if score.is_defined_on(target.take(pair[1]))] or pairs
        self._n_jobs = n_jobs

    def scores(self, masks: np.ndarray) -> np.ndarray:
        return self.split_scores(masks).mean(axis=1)

    def pairs(self) -> Pairs:
        return self._pairs

    def split_scores(self, masks: np.ndarray) -> np.ndarray:
        chunks = np.array_split(masks, min(len(masks), effective_n_jobs(self._n_jobs)))
        # A memory map would leave a copy of the table behind a job that is killed.
        parallel = Parallel(self._n_jobs if len(chunks) > 1 else 1, max_nbytes=None)
        return np.concatenate(parallel(delayed(self._refit)(chunk) for chunk in chunks))

    def fit(self, X: Any, rows: np.ndarray, mask: np.ndarray) -> Any:
        """The model of these rows and columns, whose cells X holds."""
        return fit_copy(self._estimator, X, self._target.take(rows))

    def _refit(self, masks: np.ndarray) -> np.ndarray:
        scores = np.empty((len(masks), len(self._pairs), max(len(self._score.exponents), 1)))
        with config_context(enable_metadata_routing=False):  # Scorers get the weights by hand.
            for row, mask in enumerate(masks):
                X = part_of(self._X, None, np.flatnonzero(mask[self._owners]))
                X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
                for index, (train, test) in enumerate(self._pairs):
                    model = self.fit(part_of(X, train, None), train, mask)
                    scores[row, index] = self._score.of_thresholds(
                        model, part_of(X, test, None), self._target.take(test), self._target
                    )
        return at_best_threshold(scores)


def at_best_threshold(scores: np.ndarray) -> np.ndarray:
    """From scores by mask, split and threshold, those at each mask's best threshold over all splits."""
    return scores[np.arange(len(scores)), :, scores.mean(axis=1).argmax(axis=1)]
