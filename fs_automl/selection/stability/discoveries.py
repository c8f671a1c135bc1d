"""From the subsets that the subsamples visited to q-values, and to groups of columns that look alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse

from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.parallel.threads import thread_map
from fs_automl.selection.ranking import Ranking
from fs_automl.selection.sampling import sample_rows
from fs_automl.selection.screening import leading_columns
from fs_automl.selection.stability.subsamples import Subsamples

N_SUBSAMPLES = 8
_MOST_ROWS = 20_000
_MOST_CELLS = 2e7
_NEAR_COPY = 0.7
"""The least correlation with a group's leading column."""
_COVERAGE = 0.9
"""A group is the fewest near-copies that hold this much of the evidence for them all."""
_LEAST_STABILITY = 0.6
_RIVAL = 0.3
"""The least correlation at which another column may be the true source of a group's effect."""
_ODDS_FACTOR = 4.0
"""The walk's prior spreads over all sizes of effect, so it doubts by about this much too often that there is
one. Its doubt about which column has the effect stands as it is."""


@dataclass(frozen=True, eq=False)
class Discoveries:
    stability: np.ndarray
    """For each column, the share of the visited subsets that held it."""
    q_values: np.ndarray
    groups: list[tuple[list[int], float]]
    """Sets of near-copies that the data cannot tell apart, each with its own q-value."""

    @classmethod
    def of(cls, data: Dataset, kept: np.ndarray, seed: int, n_jobs: int | None) -> Self:
        """`kept` marks the covariates, which are in every model and are not tested."""
        score = Score.of(None, data.target)
        _, sample = sample_rows(data.for_search(), score, _MOST_ROWS)
        considered = kept | leading_columns(Ranking(sample, score, "robust"), int(_MOST_CELLS / len(sample)))
        positions = np.flatnonzero(considered)
        stability = kept * 1.0
        q_values = 1.0 - kept
        if kept[considered].all():
            return cls(stability, q_values, [])

        subsamples = Subsamples(sample.select(considered), kept[considered], int((~kept).sum()), seed)
        subsamples.matrix  # noqa: B018  The threads share it.
        visits = sparse.vstack(
            thread_map(subsamples.visits, range(N_SUBSAMPLES), effective_n_jobs(n_jobs))
        ).tocsc()
        stability[positions] += visits.sum(axis=0) / visits.shape[0]
        groups, shares = _groups(visits, subsamples)
        of_groups = q_values_of(shares, visits.shape[0])
        # A column that is named alone must clear the rate among the named ones too.
        alone = np.array([len(group) == 1 for group in groups], bool)
        of_groups[alone] = np.maximum(of_groups[alone], q_values_of(shares[alone], visits.shape[0]))
        q_values[~kept] = 1 - stability[~kept]
        for group, q_value in zip(groups, of_groups, strict=True):
            columns = positions[group]
            q_values[columns] = q_value if len(group) == 1 else np.maximum(q_values[columns], q_value)
        several = [
            (positions[group].tolist(), float(q))
            for group, q in zip(groups, of_groups, strict=True)
            if len(group) > 1
        ]
        return cls(stability, q_values, several)

    def support(self, fdr: float) -> np.ndarray:
        return self.q_values <= fdr

    def reported(self, fdr: float, kept: np.ndarray) -> list[list[int]]:
        """Every discovery, surest first: a column that is named alone, or a group of which none is."""
        support = self.support(fdr)
        found = [([int(column)], self.q_values[column]) for column in np.flatnonzero(support & ~kept)]
        found += [(group, q) for group, q in self.groups if q <= fdr and not support[group].any()]
        return [group for group, _ in sorted(found, key=lambda pair: pair[1])]


def q_values_of(stability: np.ndarray, n_visits: int) -> np.ndarray:
    """The mean chance of being false, among the discoveries that are at least as stable.

    One that is more likely false than true does not get in on the credit of the others.
    """
    false = 1 - stability * n_visits / (n_visits + 1)
    ordered = np.sort(false)
    means = ordered.cumsum() / np.arange(1, len(false) + 1)
    return np.where(
        stability < _LEAST_STABILITY, false, means[np.searchsorted(ordered, false, side="right") - 1]
    )


def _groups(visits: sparse.csc_array, subsamples: Subsamples) -> tuple[list[list[int]], np.ndarray]:
    """Disjoint sets of near-copies, each with the chance that it holds a real column."""
    counts = visits.sum(axis=0)
    seen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    held = visits[:, seen].toarray()
    is_seen = np.isin(subsamples.owners, seen)
    X = subsamples.matrix[:, is_seen]
    owners = subsamples.owners[is_seen]
    free = np.ones(len(seen), bool)
    groups = []
    shares = []
    for leader in np.flatnonzero(counts[seen] >= 0.05 * visits.shape[0]):
        if not free[leader]:
            continue
        correlations = np.abs(X[:, owners == seen[leader]].T @ X).max(axis=0) / len(X)
        correlations[owners == seen[leader]] = 1
        alike, rivals = (
            free & np.isin(seen, owners[correlations >= least]) for least in (_NEAR_COPY, _RIVAL)
        )
        members = np.flatnonzero(alike)
        # A column that is mostly there beside the leader is a cause of its own, and no rival.
        rivals &= alike | (held[held[:, leader]].sum(axis=0) <= counts[seen] / 2)
        covered = np.logical_or.accumulate(held[:, members], axis=1).mean(axis=0)
        size = int(np.argmax(covered >= _COVERAGE * covered[-1])) + 1
        free[members[:size]] = False
        groups.append(seen[members[:size]].tolist())
        effect = held[:, rivals].any(axis=1).mean()
        shares.append(covered[size - 1] * _ODDS_FACTOR / (_ODDS_FACTOR * effect + 1 - effect))
    return groups, np.array(shares)
