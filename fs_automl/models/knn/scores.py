"""The KNN's cross-validated scores, by the kernels."""

from collections.abc import Callable

import numpy as np
from joblib import effective_n_jobs

from fs_automl.data.splits import Pairs, Splits
from fs_automl.data.target import Target
from fs_automl.metrics.batched import Metric, Truth
from fs_automl.models.encoder import Encoded
from fs_automl.models.knn.neighbours import Neighbours
from fs_automl.models.knn.votes import Weighting
from fs_automl.models.validation import Validation
from fs_automl.parallel.threads import thread_map

_CHUNK_CELLS = 2**18
"""So many neighbours and votes stay in the CPU's cache between the kernels."""
_WORTH_A_THREAD = 4e6
"""Pairs of rows in a batch of masks."""


class KnnValidation(Validation):
    def __init__(
        self,
        table: Encoded,
        target: Target,
        metric: Metric,
        splits: Splits,
        k: int,
        weighting: Weighting,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self._encoder, X = table
        self.neighbours = Neighbours(X, target, splits, k, weighting, np.random.default_rng(seed))
        self._metric = metric
        self._threads = effective_n_jobs(n_jobs)
        self._truth = Truth.of(target, self.neighbours.tested, self.neighbours.split_of)
        self._pairs_of_rows = len(self.neighbours.tested) * len(X)
        width = k + (self._truth.n_classes if metric.output == "shares" else 0)
        self._chunk = 1 + _CHUNK_CELLS // (max(len(X), len(self.neighbours.tested)) * width)

    def scores(self, masks: np.ndarray) -> np.ndarray:
        return self.in_chunks(self._score, masks)

    def pairs(self) -> Pairs:
        """Training rows come in the order that breaks distance ties."""
        return [pair for round_ in self.neighbours.rounds for pair in round_.pairs()]

    def in_chunks(self, function: Callable[[np.ndarray], np.ndarray], masks: np.ndarray) -> np.ndarray:
        """Apply a function of masks over the encoded columns, with threads where they pay."""
        masks = self._encoder.widened(masks)
        threads = self._threads if len(masks) * self._pairs_of_rows > _WORTH_A_THREAD else 1
        size = min(self._chunk, -(-len(masks) // threads))
        if size == len(masks):
            return function(masks)
        chunks = [masks[start : start + size] for start in range(0, len(masks), size)]
        return np.concatenate(thread_map(function, chunks, threads))

    def _score(self, masks: np.ndarray) -> np.ndarray:
        output = self._metric.output
        scores = self._metric.score(self._truth, self.neighbours.predict(masks, output))
        return scores.round(13) if output == "label" else scores  # equal counts tie, however they are summed
