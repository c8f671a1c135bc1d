"""Splits, arranged for the kernels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import LeaveOneOut

from fs_automl.data.splits import Indices, Splits
from fs_automl.models.simd import LANES

_TIE_RUN = 16  # This is a whole number of blocks on every CPU, so ties are broken alike on all.


@dataclass(frozen=True)
class Round:
    """Splits that divide the same rows into folds, each tested against all the others.

    K-fold and leave-one-out are one round, so each distance serves two splits. A row's place in `rows` is
    its *slot*, and distance ties go to the lower slot. Fold `n_splits` is never tested.
    """

    rows: Indices
    folds: Indices
    n_splits: int

    def shuffled(self, rng: np.random.Generator) -> "Round":
        """A seeded order in which runs of rows share a fold, so that most same-fold tiles can be skipped."""
        order = rng.permutation(len(self.rows))
        order = order[np.argsort(rng.permutation(self.n_splits + 1)[self.folds[order]], kind="stable")]
        runs = order[: len(order) // _TIE_RUN * _TIE_RUN].reshape(-1, _TIE_RUN)
        runs[:] = runs[rng.permutation(len(runs))]
        return Round(self.rows[order], self.folds[order], self.n_splits)

    def tested_slots(self) -> Indices:
        """The slots of the test rows, split by split."""
        return np.argsort(self.folds, kind="stable")[: np.count_nonzero(self.folds < self.n_splits)]

    def pairs(self) -> Iterator[tuple[Indices, Indices]]:
        for fold in range(self.n_splits):
            yield self.rows[self.folds != fold], self.rows[self.folds == fold]


def in_blocks(values: np.ndarray, padding: int) -> np.ndarray:
    """Reshape to (blocks, LANES), padding the last block."""
    padded = np.full(len(values) + -len(values) % LANES, padding, values.dtype)
    padded[: len(values)] = values
    return padded.reshape(-1, LANES)


def rounds_of(splits: Splits, n_rows: int) -> list[Round]:
    if isinstance(splits, LeaveOneOut):
        return [Round(np.arange(n_rows), np.arange(n_rows), n_rows)]
    batches: list[list[tuple[Indices, Indices]]] = []
    members = np.zeros(n_rows, np.intp)
    tested = np.zeros(n_rows, bool)
    for train, test in splits:
        counts = np.bincount(np.concatenate([train, test]), minlength=n_rows)
        if not np.array_equal(counts, members) or counts.max() > 1 or tested[test].any():
            batches.append([])
            members = counts
            tested[:] = False
        batches[-1].append((train, test))
        tested[test] = True
    return [_merge(batch) for batch in batches]


def _merge(splits: list[tuple[Indices, Indices]]) -> Round:
    tests = [test for _, test in splits]
    train = splits[0][0]
    untested = train if len(splits) == 1 else train[~np.isin(train, np.concatenate(tests))]
    folds = np.repeat(np.arange(len(splits) + 1), [*map(len, tests), len(untested)])
    return Round(np.concatenate([*tests, untested]), folds, len(splits))
