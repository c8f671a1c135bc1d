"""Repeated folds for a command line, which names its splits before the task is known."""

from collections.abc import Iterator
from typing import Any

from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold


class RepeatedFolds(RepeatedStratifiedKFold):
    """Stratified for class codes, and plain for real numbers."""

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Any]:
        kind = RepeatedKFold if y.dtype.kind == "f" else RepeatedStratifiedKFold
        n_splits = self.get_n_splits() // self.n_repeats
        return kind(n_splits=n_splits, n_repeats=self.n_repeats, random_state=self.random_state).split(X, y)
