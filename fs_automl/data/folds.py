"""Kinds of folds that scikit-learn lacks."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

Pair = tuple[np.ndarray, np.ndarray]
_TURNS = 3


class LaterHalfSplit(TimeSeriesSplit):
    """Forward splits that test only the later half of the rows, in as many folds as have two rows each.

    The first fold of a `TimeSeriesSplit` trains on a sixth of the rows, and nested ones on next to none.
    """

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Pair]:
        if len(X) < 2:
            raise ValueError("Too few rows to split in time order: a training part has only one.")
        rows = np.arange(len(X))
        later = rows[len(rows) // 2 :]
        for test in np.array_split(later, np.clip(len(later) // 2, 1, self.n_splits)):
            yield rows[: test[0]], test


def dealt_groups(y: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> list[Pair]:
    """Stratified folds of many groups, which are dealt out by their rarest class and their size."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    # Classes go by their size and then by their first row, so that their spelling changes no fold.
    _, first_rows, codes, counts = np.unique(y, return_index=True, return_inverse=True, return_counts=True)
    rarity = np.lexsort((first_rows, counts)).argsort()[codes]
    rarest = np.full(len(sizes), len(counts))
    np.minimum.at(rarest, groups, rarity)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, rarest))
    folds = (order.argsort() % n_folds)[groups]
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(n_folds)]


def forward_pairs(pairs: Iterable[Pair], times: np.ndarray, groups: np.ndarray | None) -> list[Pair]:
    """The splits of a `TimeSeriesSplit`, for rows that have the order of `times`.

    Rows of one time stay on one side, unless there are too few times for any such split. A group's earlier
    rows are not trained on when its later ones are tested.
    """
    order = np.argsort(times, kind="stable")
    first_of_time = np.append(np.searchsorted(times[order], times[order]), len(times))
    pairs = list(pairs)
    whole = []
    for train, test in pairs:
        start, stop = first_of_time[[test[0], test[-1] + 1]]
        gap = test[0] - train[-1] - 1
        whole.append((train[train < start - gap], np.arange(start, stop)))
    pairs = [(order[train], order[test]) for train, test in _filled(whole) or pairs]
    if groups is not None:
        pairs = _filled([_apart(train, test, groups, turn) for turn, (train, test) in enumerate(pairs)])
    return [(np.sort(train), np.sort(test)) for train, test in pairs]


def _apart(train: np.ndarray, test: np.ndarray, groups: np.ndarray, turn: int) -> Pair:
    # In a panel, every group has rows at every time. Then the groups take turns to be tested.
    if np.isin(groups[train], groups[test]).mean() > 0.5:
        tested = np.unique(groups[test])
        test = test[np.isin(groups[test], tested[turn % min(_TURNS, len(tested)) :: _TURNS])]
    return train[~np.isin(groups[train], groups[test])], test


def _filled(pairs: list[Pair]) -> list[Pair]:
    return [(train, test) for train, test in pairs if len(train) and len(test)]
