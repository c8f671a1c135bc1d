"""The smooth loss of boosted trees: a small booster's cross-validated log loss or squared error."""

from functools import cached_property

import numpy as np
from joblib import effective_n_jobs

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Splits
from fs_automl.metrics.score import Score
from fs_automl.models.boosting.folds import Folds, Problem
from fs_automl.models.boosting.search import SMALL_BOOSTER, SPLITS_OF_A_ROUND, SwapSearch
from fs_automl.models.guide import Guide, PathRequest
from fs_automl.parallel.threads import thread_map

MOST_SPLITS = 5


class BoostingGuide(Guide):
    """More than five splits, as in leave-one-out, are replaced by five of the same kind."""

    def __init__(self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None) -> None:
        self._problem = data.remember("binned", lambda: Problem.of(data))
        self._splitter = data.splitter
        self._splits = splits
        self._seed = seed
        self._threads = effective_n_jobs(n_jobs)
        weights = score.row_weights(data.target, 5)
        self.rows = weights.sum() ** 2 / (weights**2).sum()

    def row_losses(self, masks: np.ndarray) -> np.ndarray:
        return np.array(thread_map(self._folds.row_losses, map(np.flatnonzero, masks), self._threads))

    def path(self, request: PathRequest) -> np.ndarray:
        if (request.units < 0).all():
            return np.ones((1, len(request.units)), bool)
        return SwapSearch(
            self._problem,
            request,
            lambda round_: self._splitter.held_out(SPLITS_OF_A_ROUND, self._seed + round_),
            self.rows,
            self._seed,
            self._threads,
        ).masks()

    @cached_property
    def _folds(self) -> Folds:
        pairs = self._splits
        if not isinstance(pairs, list) or len(pairs) > MOST_SPLITS:
            pairs = self._splitter.held_out(MOST_SPLITS, self._seed)
        settings = SMALL_BOOSTER.for_rows(len(self._problem.y))
        return Folds(self._problem, pairs, settings, np.random.default_rng(self._seed))
