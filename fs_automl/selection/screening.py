"""Which columns of a wide table a search looks at."""

from dataclasses import replace

import numpy as np

from fs_automl.data.splits import Indices
from fs_automl.selection.ranking import Ranking

MAX_COLUMNS = 10_000
PROTECTED_COLUMNS = 2_000


def screen_columns(ranking: Ranking, limit: int | None, fewest: int, protected: bool) -> Indices | None:
    """The columns to search among, or None for all. Past the limit, those that do best alone."""
    data = ranking.data
    width = data.n_columns
    most = max(fewest, limit or (PROTECTED_COLUMNS if protected else MAX_COLUMNS))
    columns = _best(ranking.importance("correlation"), most) if width > most else None
    if limit or not protected or width <= max(2 * len(data), 200):
        return columns

    # Among this many columns, enough fit these rows by chance to make any large subset look perfect.
    def credible() -> Indices:
        considered = np.arange(width) if columns is None else np.sort(columns)
        count = max(fewest, ranking.discoveries(0.5), len(data) // 10, 10)
        if count >= len(considered):
            return considered
        narrowed = replace(ranking, data=data.select(np.isin(np.arange(width), considered)))
        return considered[_best(narrowed.importance("trees"), count)]

    return data.remember(("credible", fewest, *ranking.key), credible)


def leading_columns(ranking: Ranking, count: int) -> np.ndarray:
    """A mask of the columns that do best alone."""
    positions = np.arange(ranking.data.n_columns)
    return np.isin(
        positions, positions if count >= len(positions) else _best(ranking.importance("correlation"), count)
    )


def _best(importance: np.ndarray, count: int) -> Indices:
    return np.argsort(-importance, kind="stable")[:count]
