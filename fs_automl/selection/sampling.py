"""How many rows of a large table a search looks at, and for how long."""

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.data.target import Target
from fs_automl.metrics.score import Score
from fs_automl.models.family import Family
from fs_automl.selection.screening import PROTECTED_COLUMNS

MAX_ROWS = 20_000
PROTECTED_ROWS = 5_000
_SECONDS = 3.2
"""What a protected search may cost, by the family's estimate."""
_FEWEST_EVALUATIONS = 450
_PATH_SECONDS = 0.3
"""What one mask may cost for a family with a search of its own, which scores few."""
_PATH_ROWS = 50_000
_PATH_CELLS = 2e7


def row_limit(family: Family, n_columns: int, protected: bool) -> int:
    if not protected:
        return MAX_ROWS
    if family.steering.has_path:
        width = min(n_columns, PROTECTED_COLUMNS)
        affordable = min(family.steering.rows_within(_PATH_SECONDS, width), _PATH_CELLS / width, _PATH_ROWS)
        return max(int(affordable) // 1000 * 1000, PROTECTED_ROWS)
    affordable = family.steering.rows_within(_SECONDS / _FEWEST_EVALUATIONS, n_columns)
    return min(PROTECTED_ROWS, max(int(affordable) // 100 * 100, 1000))


def affordable_evaluations(family: Family, data: Dataset) -> int:
    return max(_FEWEST_EVALUATIONS, int(_SECONDS / family.steering.cost(len(data), data.n_columns)))


def sampled_rows(target: Target, limit: int, favour_rare: bool) -> Indices:
    """In ascending order. Every class is drawn from, by its share or by the square root of it."""
    order = np.random.default_rng(0).permutation(len(target.y))
    if target.classes is not None:
        order = order[np.argsort(target.y[order], kind="stable")]
        y = target.y[order]
        turn = (np.arange(len(y)) - np.searchsorted(y, y)) / np.bincount(y)[y] ** (0.5 if favour_rare else 1)
        order = order[np.argsort(turn, kind="stable")]
    return np.sort(order[:limit])


def sample_rows(data: Dataset, score: Score, limit: int) -> tuple[Indices, Dataset]:
    if len(data) <= limit:
        return np.arange(len(data)), data
    favour_rare = score.weighs_classes_alike(data.target)

    def sample() -> tuple[Indices, Dataset]:
        rows = sampled_rows(data.target, limit, favour_rare)
        return rows, data.take(rows)

    return data.remember(("sample", limit, favour_rare), sample)
