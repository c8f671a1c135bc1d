"""How much of a large table a search looks at, and for how long."""

import numpy as np

from fs_automl.data.splits import Indices
from fs_automl.metrics.target import Target
from fs_automl.models.knn.guide import weighs_classes_alike
from fs_automl.selection.dataset import Dataset
from fs_automl.selection.ranking import discoveries, merit

MAX_ROWS = 20_000
MAX_COLUMNS = 10_000
PROTECTED_ROWS = 5_000
PROTECTED_COLUMNS = 2_000
_WORK = (
    1.6e11  # a few seconds of `_work_per_pair`, and the same on every machine so that a seed fixes the result
)
_FEWEST_EVALUATIONS = 450


def row_limit(data: Dataset, protected: bool) -> int:
    affordable = np.sqrt(2 * _WORK / _FEWEST_EVALUATIONS / _work_per_pair(data))
    return min(PROTECTED_ROWS, int(affordable) // 100 * 100) if protected else MAX_ROWS


def affordable_evaluations(data: Dataset) -> int:
    return max(_FEWEST_EVALUATIONS, int(2 * _WORK / len(data) ** 2 / _work_per_pair(data)))


def _work_per_pair(data: Dataset) -> float:
    return 10 + min(data.table.shape[1] / 2, 100)


def sampled_rows(target: Target, limit: int, favour_rare: bool) -> Indices:
    """In ascending order. Every class is drawn from, by its share or by the square root of it."""
    order = np.random.default_rng(0).permutation(len(target.y))
    if target.classes is not None:
        order = order[np.argsort(target.y[order], kind="stable")]
        y = target.y[order]
        turn = (np.arange(len(y)) - np.searchsorted(y, y)) / np.bincount(y)[y] ** (0.5 if favour_rare else 1)
        order = order[np.argsort(turn, kind="stable")]
    return np.sort(order[:limit])


def sample_rows(data: Dataset, limit: int) -> tuple[Indices, Dataset]:
    if len(data) <= limit:
        return np.arange(len(data)), data

    def sample() -> tuple[Indices, Dataset]:
        rows = sampled_rows(data.target, limit, weighs_classes_alike(data.target))
        return rows, data.take(rows)

    return data.remember(("sample", limit), sample)


def screen_columns(data: Dataset, limit: int | None, fewest: int, protected: bool) -> Indices | None:
    """The columns to search among, or None for all. Past the limit, those that do best alone."""
    width = data.table.shape[1]
    most = max(fewest, limit or (PROTECTED_COLUMNS if protected else MAX_COLUMNS))
    columns = _best(merit(data, "correlation"), most) if width > most else None
    if limit or not protected or width <= max(2 * len(data), 200):
        return columns

    # Among this many columns, enough fit these rows by chance to make any large subset look perfect.
    def credible() -> Indices:
        considered = np.arange(width) if columns is None else np.sort(columns)
        count = max(fewest, discoveries(data, 0.5), len(data) // 10, 10)
        if count >= len(considered):
            return considered
        return considered[_best(merit(data.select(np.isin(np.arange(width), considered)), "trees"), count)]

    return data.remember(("credible", fewest), credible)


def _best(merits: np.ndarray, count: int) -> Indices:
    return np.argsort(-merits, kind="stable")[:count]


def notes(data: Dataset, seen: Dataset) -> list[str]:
    (rows, columns) = data.table.shape
    (seen_rows, seen_columns) = seen.table.shape
    sampled = f"The search used a sample of {seen_rows:,} of the {rows:,} rows (max_rows)."
    screened = (
        f"The search considered {seen_columns:,} of the {columns:,} columns (max_columns, max_features)."
    )
    return [sampled] * (seen_rows < rows) + [screened] * (seen_columns < columns)
