"""A steadier loss than one count of errors, for choices that rest on few splits."""

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Pairs
from fs_automl.metrics.batched import METRICS
from fs_automl.metrics.score import Score

_MANY_ROWS = 2_000
_MOST_CLASSES = 50
"""With more, ROC AUC is slow, and close to 1 for any subset."""


def steady_scores(score: Score, data: Dataset, pairs: Pairs) -> list[Score]:
    """A score of predicted labels moves only when one flips, so ROC AUC gets an equal say beside it."""
    metric = METRICS.get(score.name)
    if (
        data.classes is None
        or len(data.classes) > _MOST_CLASSES
        or metric is None
        or metric.output != "label"
    ):
        return [score]
    area = Score.of("roc_auc" if len(data.classes) == 2 else "roc_auc_ovr", data.target)
    return [score, area] if all(area.is_defined_on(data.target.take(test)) for _, test in pairs) else [score]


def held_out_splits(data: Dataset, score: Score, seed: int) -> Pairs:
    """More for a small table, where they are cheap and each is noisy. Rows are in ascending order."""
    n_splits = 3 if len(data) >= _MANY_ROWS else 5
    pairs = data.splitter.held_out(min(n_splits, max(len(data) // 4, 2)), (seed + 1) % 2**32)
    scored = [pair for pair in pairs if score.is_defined_on(data.target.take(pair[1]))]
    return [(np.sort(train), np.sort(test)) for train, test in scored or pairs]
