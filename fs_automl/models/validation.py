"""Cross-validated scores of batches of masks, by the kernels where they apply and by refitting otherwise."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import config_context
from sklearn.utils.parallel import Parallel, delayed

from fs_automl.data.splits import Pairs, Splits
from fs_automl.metrics.target import Target
from fs_automl.models.knn.neighbours import Neighbours
from fs_automl.models.knn.rounds import rounds_of
from fs_automl.models.knn.votes import Weighting
from fs_automl.models.learners import fit_learner, is_plain_knn

Scores = Callable[[np.ndarray], np.ndarray]
"""Masks of the matrix's columns in, mean scores out. Higher is better."""

_CHUNK_CELLS = 2**18  # of neighbours and votes: they stay in the CPU's cache between the kernels
_WORTH_A_THREAD = 4e6  # pairs of rows in a batch


def cross_validation(
    X: np.ndarray, target: Target, splits: Splits, learner: Any, seed: int, n_jobs: int | None
) -> "CompiledScores | RefittedScores":
    if is_plain_knn(learner) and target.metric:
        return CompiledScores(X, target, splits, learner.n_neighbors, learner.weights, seed, n_jobs)
    return RefittedScores(X, target, splits, learner, seed, n_jobs)


class CompiledScores:
    def __init__(
        self,
        X: np.ndarray,
        target: Target,
        splits: Splits,
        k: int,
        weighting: Weighting,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        assert target.metric
        self.neighbours = Neighbours(X, target, splits, k, weighting, np.random.default_rng(seed))
        self._target = target
        self._threads = effective_n_jobs(n_jobs)
        self._truth = target.truth(self.neighbours.tested, self.neighbours.split_of)
        self._pairs_of_rows = len(self.neighbours.tested) * len(X)
        width = k + (self._truth.n_classes if target.metric.output == "shares" else 0)
        self._chunk = 1 + _CHUNK_CELLS // (max(len(X), len(self.neighbours.tested)) * width)

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        return self.in_chunks(self._score, masks)

    def in_chunks(self, function: Scores, masks: np.ndarray) -> np.ndarray:
        threads = self._threads if len(masks) * self._pairs_of_rows > _WORTH_A_THREAD else 1
        size = min(self._chunk, -(-len(masks) // threads))
        if size == len(masks):
            return function(masks)
        chunks = [masks[start : start + size] for start in range(0, len(masks), size)]
        each: Any = map if threads == 1 else _pool(threads, os.getpid()).map
        return np.concatenate(list(each(function, chunks)))

    def pairs(self) -> Pairs:
        """The splits, with training rows in the order that breaks distance ties."""
        return [pair for round_ in self.neighbours.rounds for pair in round_.pairs()]

    def _score(self, masks: np.ndarray) -> np.ndarray:
        metric: Any = self._target.metric
        scores = metric.score(self._truth, self.neighbours.predict(masks, metric.output))
        return scores.round(13) if metric.output == "label" else scores  # equal counts tie, however summed


class RefittedScores:
    def __init__(
        self, X: np.ndarray, target: Target, splits: Splits, learner: Any, seed: int, n_jobs: int | None
    ) -> None:
        self._X = X
        self._target = target
        self._learner = learner
        self._n_jobs = n_jobs
        self._pairs: Pairs = splits if isinstance(splits, list) else list(splits.split(X))
        if is_plain_knn(learner):
            rng = np.random.default_rng(seed)
            self._pairs = [
                pair for round_ in rounds_of(splits, len(X)) for pair in round_.shuffled(rng).pairs()
            ]
        self._pairs = [pair for pair in self._pairs if target.take(pair[1]).can_be_scored] or self._pairs

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        return self.per_split(masks).mean(axis=1)

    def per_split(self, masks: np.ndarray) -> np.ndarray:
        chunks = np.array_split(masks, min(len(masks), effective_n_jobs(self._n_jobs)))
        return np.concatenate(Parallel(self._n_jobs)(delayed(self._score)(chunk) for chunk in chunks))

    def pairs(self) -> Pairs:
        return self._pairs

    def _score(self, masks: np.ndarray) -> np.ndarray:
        scores = np.empty((len(masks), len(self._pairs)))
        with config_context(enable_metadata_routing=False):  # weights are passed by hand
            for index, (train, test) in enumerate(self._pairs):
                known = self._target.take(train)
                unseen = self._target.take(test)
                X_train = self._X[train]
                X_test = self._X[test]
                for row, mask in enumerate(masks):
                    model = fit_learner(self._learner, X_train.compress(mask, axis=1), known)
                    scores[row, index] = unseen.score(model, X_test.compress(mask, axis=1))
        return scores


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork keeps the pool but not its threads."""
    return ThreadPoolExecutor(threads)
