"""How rows are divided: for a search, and in the same manner for the tuning and evaluation around it."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import model_selection as sk

from fs_automl.checks import check_integer
from fs_automl.data.containers import part_of
from fs_automl.data.folds import LaterHalfSplit, dealt_groups, forward_pairs

Indices = NDArray[np.intp]
Pairs = list[tuple[Indices, Indices]]
Splits: TypeAlias = Pairs | sk.LeaveOneOut
"""Leave-one-out stays a splitter, because its list would be a rows x rows array."""

_MOST_GROUPS_TO_BALANCE = 300
"""Past this, `StratifiedGroupKFold` is slow, and dealing the groups out balances as well."""
_REPEATED = (sk.RepeatedKFold, sk.RepeatedStratifiedKFold)
_OF_INDEPENDENT_ROWS = (
    sk.StratifiedKFold,
    sk.ShuffleSplit,
    sk.StratifiedShuffleSplit,
    sk.LeaveOneOut,
    sk.LeavePOut,
)
_OF_GROUPS = (
    sk.GroupKFold,
    sk.StratifiedGroupKFold,
    sk.GroupShuffleSplit,
    sk.LeaveOneGroupOut,
    sk.LeavePGroupsOut,
)


@dataclass(frozen=True)
class Splitter:
    """A user's `cv`, with the labels, groups and times of the rows that it divides."""

    cv: Any
    y: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    """What puts the rows in order for a `TimeSeriesSplit`. None is the order that they have."""
    arguments: tuple[Any, np.ndarray] | None = None
    """The user's X and y, for a splitter that is not scikit-learn's and so may read them."""

    @classmethod
    def of(
        cls,
        cv: Any,
        y: np.ndarray,
        groups: Any = None,
        times: np.ndarray | None = None,
        arguments: tuple[Any, np.ndarray] | None = None,
    ) -> "Splitter":
        if cv is None and times is not None:
            cv = LaterHalfSplit()
        elif cv is None or isinstance(cv, Integral):
            cv = 5 if cv is None else cv
            check_integer("cv", cv, 2)
        elif isinstance(cv, sk.PredefinedSplit):
            cv = _checked_pairs(cv.split(), len(y))
        elif isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
            raise ValueError(f"cv must be a number of folds, a splitter or (train, test) pairs, not {cv!r}.")
        elif not hasattr(cv, "split"):
            cv = _checked_pairs(cv, len(y))
        if times is not None:
            cv = sk.TimeSeriesSplit(cv) if isinstance(cv, Integral) else cv
            if not isinstance(cv, sk.TimeSeriesSplit):
                raise ValueError(
                    "order_by splits in time order, so cv must be a number or a TimeSeriesSplit."
                )
            if groups is None and (np.diff(times) > 0).all():
                times = None
        is_known = not hasattr(cv, "split") or type(cv).__module__.startswith(("sklearn.", "fs_automl."))
        groups = None if groups is None else _group_numbers(groups, len(y))
        return cls(cv, y, groups, times, None if is_known else arguments)

    @property
    def tests_single_rows(self) -> bool:
        """Whether each split tests one row, as leave-one-out does."""
        cv = self.cv
        if isinstance(cv, list):
            return all(len(test) == 1 for _, test in cv)
        n_folds = int(cv) if isinstance(cv, Integral) else getattr(cv, "n_splits", 0)
        leaves_one_out = isinstance(cv, sk.LeaveOneOut) or (isinstance(cv, sk.LeavePOut) and cv.p == 1)
        return leaves_one_out or (isinstance(cv, (Integral, sk.KFold)) and n_folds >= len(self.y))

    @property
    def rows_are_independent(self) -> bool:
        """Whether any row may help to predict any other."""
        shuffled_folds = isinstance(self.cv, sk.KFold) and self.cv.shuffle
        known = shuffled_folds or isinstance(self.cv, (Integral, *_REPEATED, *_OF_INDEPENDENT_ROWS))
        return known and self.groups is None

    def take(self, rows: Indices) -> "Splitter":
        """The same manner of splitting, for some of the rows in ascending order."""
        cv = self.cv
        if isinstance(cv, list) and all(train.max() < test.min() for train, test in cv):
            cv = sk.TimeSeriesSplit(max(len(cv), 2))
        elif isinstance(cv, list):
            place = np.full(len(self.y), -1)
            place[rows] = np.arange(len(rows))
            kept = [[place[side][place[side] >= 0] for side in pair] for pair in cv]
            cv = [(train, test) for train, test in kept if len(train) and len(test)] or 5
        elif isinstance(cv, sk.TimeSeriesSplit) and (cv.test_size or 0) * (cv.n_splits + 1) + cv.gap > len(
            rows
        ):
            cv = sk.TimeSeriesSplit(cv.n_splits, max_train_size=cv.max_train_size, gap=cv.gap)
        return replace(
            self,
            cv=cv,
            y=self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            arguments=self.arguments and (part_of(self.arguments[0], rows, None), self.arguments[1][rows]),
        )

    def splits(self, seed: int) -> Splits:
        """The splits that `cv` describes. A number of folds is shuffled, since many files are sorted."""
        cv = self.cv
        if isinstance(cv, Integral):
            return self._folds(int(cv), seed)
        if isinstance(cv, _REPEATED) and self.groups is not None:
            return self.held_out(cv.get_n_splits() // cv.n_repeats, seed, repeated=True)
        if isinstance(cv, sk.LeaveOneOut) and self.groups is None:
            return cv
        if hasattr(cv, "split"):
            if getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True):
                cv = copy.copy(cv)
                cv.random_state = seed
            cv = self._split(cv)
        if self.groups is not None and any(np.isin(self.groups[b], self.groups[a]).any() for a, b in cv):
            raise ValueError("cv puts a group on both sides of a split: give a number or a group splitter.")
        return cv

    def held_out(self, n_splits: int, seed: int, *, repeated: bool = False) -> Pairs:
        """Splits of the same kind as `cv`, to score what was chosen with it. Given pairs stay as given."""
        cv = self.cv
        if isinstance(cv, sk.TimeSeriesSplit):
            kind = LaterHalfSplit if isinstance(cv, LaterHalfSplit) else sk.TimeSeriesSplit
            forward = kind(max(n_splits, 2), max_train_size=cv.max_train_size, gap=cv.gap)
            return self._split(forward)[-n_splits:]
        if isinstance(cv, sk.KFold) and not cv.shuffle:
            return self._split(sk.KFold(max(n_splits, 2)))[:n_splits]
        if self.rows_are_independent or isinstance(cv, (Integral, *_REPEATED, *_OF_GROUPS)):
            repeats = cv.n_repeats if repeated and isinstance(cv, _REPEATED) else 1
            n_folds = n_splits if n_splits > 1 else 4
            return [
                pair for repeat in range(repeats) for pair in self._folds(n_folds, seed + repeat)[:n_splits]
            ]
        return list(self.splits(seed))[-n_splits:]

    def _folds(self, n_folds: int, seed: int) -> Pairs:
        units = len(self.y) if self.groups is None else len(np.unique(self.groups))
        if units < 2:
            raise ValueError("Too few rows or groups to split: a training part has only one.")
        n_folds = min(n_folds, units, self._most_folds_with_two_classes())
        stratified = self.y.dtype.kind != "f" and np.bincount(self.y).max() >= n_folds
        if self.groups is None:
            kind = sk.StratifiedKFold if stratified else sk.KFold
        elif stratified and units > _MOST_GROUPS_TO_BALANCE:
            return dealt_groups(self.y, self.groups, n_folds, seed)
        else:
            kind = sk.StratifiedGroupKFold if stratified else sk.GroupKFold
        return self._split(kind(n_folds, shuffle=True, random_state=seed % 2**32))

    def _most_folds_with_two_classes(self) -> int:
        """A test fold without the rarer of two classes would reward never predicting it."""
        if self.y.dtype.kind == "f" or self.y.max() != 1:
            return len(self.y)
        units = np.arange(len(self.y)) if self.groups is None else self.groups
        fewest = min(len(pd.unique(units[self.y == code])) for code in (0, 1))
        return fewest if fewest > 1 else len(self.y)

    def _split(self, cv: Any) -> Pairs:
        with warnings.catch_warnings():
            # The selector names rare classes itself, and `splits` checks the groups.
            warnings.filterwarnings(
                "ignore", "The least populated class|The groups parameter|The number of unique"
            )
            pairs = cv.split(*(self.arguments or (np.zeros((len(self.y), 1)), self.y)), self.groups)
            if self.times is not None:
                pairs = forward_pairs(pairs, self.times, self.groups)
            return _checked_pairs((pair for pair in pairs if len(pair[1])), len(self.y))


def as_pairs(splits: Splits, n_rows: int) -> Pairs:
    return splits if isinstance(splits, list) else list(splits.split(np.empty(n_rows)))


def fewest_training_rows(splits: Splits, n_rows: int) -> int:
    return min(len(train) for train, _ in splits) if isinstance(splits, list) else n_rows - 1


def _checked_pairs(pairs: Iterable[Any], n_rows: int) -> Pairs:
    rows = np.arange(n_rows)
    try:
        checked = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]
    except (IndexError, TypeError) as error:
        raise ValueError(
            f"cv must give (train, test) pairs of row numbers below {n_rows}: {error}"
        ) from error
    if not checked or not all(len(train) and len(test) for train, test in checked):
        raise ValueError("cv gives no split, or one with no training or no test rows.")
    return checked


def _group_numbers(groups: Any, n_rows: int) -> Indices:
    if np.shape(groups) != (n_rows,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but X has {n_rows} rows.")
    numbers = pd.factorize(np.asarray(groups), sort=True)[0]
    if numbers.min() < 0:
        raise ValueError(f"groups is missing for {np.count_nonzero(numbers < 0)} rows.")
    return numbers
