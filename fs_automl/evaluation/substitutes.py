"""Columns that could stand in for each other. They are found from X alone, so they leak no label."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fs_automl.data.table import Table

SIMILAR = 0.9
"""The least rank correlation, or for categories the least Goodman and Kruskal's lambda, of substitutes."""
_MOST_ANCHORS = 300
_MOST_FOR_A_COLUMN = 5
_MOST_LEVELS = 100
_CELLS = 500_000
_FEWEST_ROWS = 200
_MOST_ROWS = 1_000
_AT_ONCE = 5_000


@dataclass(frozen=True, eq=False)
class Substitutes:
    """Pairs of columns that nearly copy each other.

    Attributes
    ----------
    pairs : ndarray of shape (n_pairs, 2)
        The columns' positions, with the most similar pair first.
    similarities : ndarray of shape (n_pairs,)
        From `SIMILAR` to 1.
    """

    pairs: np.ndarray
    similarities: np.ndarray

    @classmethod
    def of(cls, table: Table, support: np.ndarray, others: np.ndarray) -> Self:
        """Find the near-copies of the columns in two masks. Those in `support` come first."""
        anchors = np.concatenate([np.flatnonzero(support), np.flatnonzero(others & ~support)])[:_MOST_ANCHORS]
        if not table.is_sparse:
            n_rows = int(np.clip(_CELLS // table.shape[1], _FEWEST_ROWS, _MOST_ROWS))
            table = table.take(np.sort(np.random.default_rng(0).permutation(len(table))[:n_rows]))
        matrix = _ranks(table)
        codes = _category_codes(table)
        found: dict[tuple[int, int], float] = {}
        for start in range(0, table.shape[1] if len(anchors) else 0, _AT_ONCE):
            columns = np.arange(start, min(start + _AT_ONCE, table.shape[1]))
            similar = _correlations(matrix[:, anchors], matrix[:, columns])
            _add_categories(similar, anchors, columns, codes, table)
            similar[anchors[:, None] == columns] = 0
            for index in np.flatnonzero(similar.max(axis=0) >= SIMILAR):
                near = np.flatnonzero(similar[:, index] >= SIMILAR)
                near = near[np.lexsort((-similar[near, index], ~support[anchors[near]]))]
                for place in near[:_MOST_FOR_A_COLUMN]:
                    first, second = sorted((int(anchors[place]), int(columns[index])))
                    found[first, second] = min(float(similar[place, index]), 1.0)
        pairs = sorted(found, key=lambda pair: (-round(found[pair], 9), pair))
        return cls(np.array(pairs, np.intp).reshape(-1, 2), np.array([found[pair] for pair in pairs]))

    def by_column(self) -> dict[int, dict[int, float]]:
        """For each column that has any, its substitutes and their similarities, the closest first."""
        near: dict[int, dict[int, float]] = defaultdict(dict)
        for (first, second), similarity in zip(self.pairs.tolist(), self.similarities.tolist(), strict=True):
            near[first][second] = similarity
            near[second][first] = similarity
        return dict(near)

    def groups(self, ranking: np.ndarray) -> np.ndarray:
        """For each column, the one that heads its group: itself, or a substitute that ranks before it.

        A column joins only a head, so a chain of similar neighbours does not become one group.
        """
        near = self.by_column()
        groups = np.arange(len(ranking))
        heads: set[int] = set()
        for column in ranking[np.isin(ranking, list(near))].tolist():
            groups[column] = next((other for other in near[column] if other in heads), column)
            heads.add(int(groups[column]))
        return groups


def with_substitutes(masks: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each mask with every column of the groups that it touches."""
    return np.array([np.isin(groups, groups[mask]) for mask in masks], bool).reshape(masks.shape)


def _ranks(table: Table) -> Any:
    """Ranks about their middle, where a gap is 0. A sparse table keeps its values, and so stays sparse."""
    if table.is_sparse:
        matrix = sparse.csc_array(table.cells, dtype=float, copy=True)
        np.nan_to_num(matrix.data, copy=False)
        return matrix
    ranks = pd.DataFrame(table.values).rank()
    return (ranks - ranks.mean()).fillna(0).to_numpy()


def _correlations(first: Any, second: Any) -> np.ndarray:
    """The size of the correlation of each column of one matrix with each of the other."""
    n_rows = first.shape[0]
    products = first.T @ second / n_rows
    means = [matrix.sum(axis=0) / n_rows for matrix in (first, second)]
    variances = [
        (matrix * matrix).sum(axis=0) / n_rows - mean**2
        for matrix, mean in zip((first, second), means, strict=True)
    ]
    spreads = [np.sqrt(np.where(variance > 0, variance, np.inf)) for variance in variances]
    products = products.toarray() if sparse.issparse(products) else products
    return np.abs(products - np.outer(*means)) / np.outer(*spreads)


def _category_codes(table: Table) -> dict[int, np.ndarray]:
    """The columns with few values, as codes. They are needed only where some text has no order."""
    if table.is_sparse or not any(levels and len(levels) > 2 for levels in table.levels):
        return {}
    most = min(_MOST_LEVELS, len(table) // 5)
    codes = (pd.factorize(column, use_na_sentinel=False)[0] for column in table.values.T)
    return {index: column for index, column in enumerate(codes) if 2 <= column.max() < most}


def _add_categories(
    similar: np.ndarray, anchors: np.ndarray, columns: np.ndarray, codes: dict[int, np.ndarray], table: Table
) -> None:
    """Raise the similarity of a category to a column that tells the same under other names."""
    listed = np.array([index for index, column in enumerate(columns.tolist()) if column in codes], np.intp)
    if not len(listed):
        return
    others = np.array([codes[column] for column in columns[listed]])
    counts = others.max(axis=1) + 1
    is_text = np.array(table.kinds) == "text"
    for place, anchor in enumerate(anchors.tolist()):
        if anchor not in codes:
            continue
        ratios = counts / (codes[anchor].max() + 1)
        alike = (is_text[anchor] | is_text[columns[listed]]) & (ratios > 2 / 3) & (ratios < 3 / 2)
        if alike.any():
            found = _lambdas(codes[anchor], others[alike])
            similar[place, listed[alike]] = np.maximum(similar[place, listed[alike]], found)


def _lambdas(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of wrong guesses at a level that knowing the other column saves, in the worse direction."""
    shape = len(others), codes.max() + 1, others.max() + 1
    cells = (np.arange(shape[0])[:, None] * shape[1] + codes) * shape[2] + others
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    saved = []
    for axis in (1, 2):
        commonest = joint.sum(axis=3 - axis).max(axis=1)
        saved.append((joint.max(axis=axis).sum(axis=1) - commonest) / (len(codes) - commonest))
    return np.minimum(*saved)
