"""Cross-validated scores of masks."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import config_context
from sklearn.utils.parallel import Parallel, delayed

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
    """Fits an estimator for every split of every mask. `owners` gives the table column of each of X's."""

    def __init__(
        self,
        estimator: Any,
        X: np.ndarray,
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
        chunks = np.array_split(masks[:, self._owners], min(len(masks), effective_n_jobs(self._n_jobs)))
        return np.concatenate(Parallel(self._n_jobs)(delayed(self._refit)(chunk) for chunk in chunks))

    def _refit(self, masks: np.ndarray) -> np.ndarray:
        scores = np.empty((len(masks), len(self._pairs), max(len(self._score.exponents), 1)))
        with config_context(enable_metadata_routing=False):  # weights are passed by hand
            for index, (train, test) in enumerate(self._pairs):
                known = self._target.take(train)
                unseen = self._target.take(test)
                X_train = self._X[train]
                X_test = self._X[test]
                for row, mask in enumerate(masks):
                    model = fit_copy(self._estimator, X_train.compress(mask, axis=1), known)
                    scores[row, index] = self._score.of_thresholds(
                        model, X_test.compress(mask, axis=1), unseen, self._target
                    )
        # Each mask gets the threshold that is best over all splits.
        return scores[np.arange(len(masks)), :, scores.mean(axis=1).argmax(axis=1)]
