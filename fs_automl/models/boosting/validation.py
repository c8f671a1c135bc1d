"""The user's score of the delivered booster."""

import copy

import numpy as np
from joblib import effective_n_jobs

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Pairs
from fs_automl.metrics.score import Score
from fs_automl.models.boosting.estimators import BoostedTrees, Training
from fs_automl.models.validation import Validation, at_best_threshold
from fs_automl.parallel.threads import thread_map

_KEPT_SPLITS = 10  # With more, such as leave-one-out, their bins would not fit in memory.


class BoostingValidation(Validation):
    """Equal to `cross_val_score` of the estimator on each mask's columns. Each split is binned once."""

    def __init__(
        self, estimator: BoostedTrees, data: Dataset, score: Score, pairs: Pairs, n_jobs: int | None
    ) -> None:
        self._estimator = estimator
        self._data = data
        self._score = score
        self._pairs = [pair for pair in pairs if score.is_defined_on(data.target.take(pair[1]))] or pairs
        self._threads = effective_n_jobs(n_jobs)
        self._trainings: dict[int, Training] = {}

    def scores(self, masks: np.ndarray) -> np.ndarray:
        return self.split_scores(masks).mean(axis=1)

    def pairs(self) -> Pairs:
        return self._pairs

    def split_scores(self, masks: np.ndarray) -> np.ndarray:
        scores = np.empty((len(masks), len(self._pairs), max(len(self._score.exponents), 1)))
        for first in range(0, len(self._pairs), _KEPT_SPLITS):
            splits = range(first, min(first + _KEPT_SPLITS, len(self._pairs)))
            if first not in self._trainings:
                self._trainings = dict(zip(splits, map(self._training, splits), strict=True))
            fits = [(np.flatnonzero(mask), split) for mask in masks for split in splits]
            found = thread_map(lambda fit: self._split_score(*fit), fits, self._threads)
            scores[:, splits] = np.reshape(found, (len(masks), len(splits), -1))
        return at_best_threshold(scores)

    def _training(self, split: int) -> Training:
        train = self._pairs[split][0]
        known = self._data.target.take(train)
        return self._estimator.training(self._data.table.values[train], known.labels, known.weights)

    def _split_score(self, columns: np.ndarray, split: int) -> np.ndarray:
        test = self._pairs[split][1]
        model = copy.copy(self._estimator).fit_columns(self._trainings[split], columns)
        X = self._data.table.values[np.ix_(test, columns)]
        return self._score.of_thresholds(model, X, self._data.target.take(test), self._data.target)
