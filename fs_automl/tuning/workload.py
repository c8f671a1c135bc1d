"""What every worker receives once: the data, and the rows of each study."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices, Pairs
from fs_automl.tuning.budget import capped
from fs_automl.tuning.factory import SelectorFactory

_MEMO_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Part:
    """The rows of one study. The final study trains on all, and has no test rows."""

    outer: tuple[Indices, Indices]
    sampled: bool
    validation: Pairs

    @classmethod
    def of(cls, data: Dataset, factory: SelectorFactory, fold: tuple[Indices, Indices] | None) -> Self:
        n_splits = factory.options["validation_splits"]
        rows, test = capped(data, fold, outer=True) if fold else (np.arange(len(data)), np.arange(0))
        splitter = data.splitter.take(rows) if fold else data.splitter
        if factory.validates:
            splits = splitter.held_out(n_splits, (factory.seed + 1) % 2**32)
            pairs = [(rows[fit], rows[held]) for fit, held in splits]
        else:
            pairs = [(rows, rows[:0])] * n_splits  # the same rows, with a seed for each
        validation = [capped(data, pair, outer=False) for pair in pairs]
        for fit, _ in validation:
            data.splitter.take(fit).splits(
                factory.seed
            )  # too few rows or groups are refused before any search
        sampled = fold is not None and len(rows) + len(test) < sum(map(len, fold))
        return cls((rows, test), sampled, validation)


@dataclass(frozen=True)
class Workload:
    """Part 0 is the final study, and each further part an outer fold."""

    data: Dataset
    factory: SelectorFactory
    parts: list[Part]

    @classmethod
    def of(cls, data: Dataset, factory: SelectorFactory, outer_folds: int) -> Self:
        folds = data.splitter.held_out(outer_folds, factory.seed, repeated=True) if outer_folds else []
        return cls(data, factory, [Part.of(data, factory, fold) for fold in (None, *folds)])

    @cached_property
    def split(self) -> Callable[[int, int], tuple[Dataset, Dataset]]:
        """A part's validation split. Trials reuse it, and with it what its searches have in common."""

        def take(part: int, split: int) -> tuple[Dataset, Dataset]:
            train, test = self.parts[part].validation[split]
            return self.data.take(train), self.data.take(test)

        cells = sum(map(len, self.parts[0].validation[0])) * self.data.n_columns
        return lru_cache(max(2, _MEMO_BYTES // (16 * cells)))(take)

    def seed(self, split: int) -> int:
        return (self.factory.seed + 1 + split) % 2**32

    def outer(self, part: int) -> tuple[Dataset, Dataset]:
        train, test = self.parts[part].outer
        return self.data.take(train) if part else self.data, self.data.take(test)
