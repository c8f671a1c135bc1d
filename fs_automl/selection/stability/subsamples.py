"""Repeat the linear family's search on subsamples, and walk on from each of its answers."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import linalg, sparse

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import encoded
from fs_automl.models.family import ModelOptions
from fs_automl.models.guide import PathRequest
from fs_automl.models.registry import family_of
from fs_automl.selection.ranking import Ranking
from fs_automl.selection.screening import leading_columns
from fs_automl.selection.stability.responses import response_of
from fs_automl.selection.stability.sampler import SubsetSampler

_SHARE = 0.95
_LEADING_COLUMNS = 100
_FIRST_SIZE = 10
_SWEEPS = (25, 100)
_CELLS_TO_SWEEP = 1e8
"""A walk makes fewer sweeps on a large table, where each is dear and the evidence is clearer."""
_SCALE = "standard"


@dataclass(frozen=True, eq=False)
class Subsamples:
    """`kept` marks the covariates among the columns of `data`, and `n_tried` counts all other columns."""

    data: Dataset
    kept: np.ndarray
    n_tried: int
    seed: int

    @cached_property
    def owners(self) -> Indices:
        """The table column of each column of `matrix`."""
        return encoded(self.data, _SCALE).encoder.owners_

    @cached_property
    def matrix(self) -> np.ndarray:
        X = encoded(self.data, _SCALE).X
        spread = X.std(axis=0)
        return (X - X.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)

    def visits(self, number: int) -> sparse.csr_array:
        """A row for each subset that one subsample's walk visited, over the columns of the table."""
        rng = np.random.default_rng([self.seed, number])
        rows = self._rows(rng)
        is_covariate = self.kept[self.owners]
        owners = self.owners[~is_covariate]
        covariates = linalg.orth(
            np.column_stack([self._periods(rows), self.matrix[np.ix_(rows, is_covariate)]])
        )
        X = self.matrix[np.ix_(rows, ~is_covariate)]
        X -= covariates @ (covariates.T @ X)
        response = response_of(self.data.y[rows], self.data.classes is None)
        # The levels of a category share one column's prior odds.
        sampler = SubsetSampler(
            X, covariates, response, 1 / np.bincount(owners)[owners], max(self.n_tried, len(owners)), rng
        )

        start = np.flatnonzero(self._first_subset(rows)[owners] & (np.bincount(owners)[owners] == 1))
        n_sweeps = int(np.clip(_CELLS_TO_SWEEP / X.size, *_SWEEPS))
        subsets = sampler.walk(start, n_sweeps, n_sweeps // 4)
        cells = (
            np.repeat(np.arange(len(subsets)), list(map(len, subsets))),
            owners[np.concatenate(subsets).astype(int)],
        )
        return sparse.csr_array((np.ones(len(cells[0]), bool), cells), shape=(len(subsets), len(self.kept)))

    def _rows(self, rng: np.random.Generator) -> Indices:
        """At most one row of each group, since its other rows are no fresh evidence."""
        rows = rng.permutation(len(self.data))
        if self.data.groups is not None:
            rows = rows[np.sort(np.unique(self.data.groups[rows], return_index=True)[1])]
        return np.sort(rows[: max(round(_SHARE * len(rows)), 2)])

    def _periods(self, rows: Indices) -> np.ndarray:
        """The intercept. Rows in time order get one for each period, or any two trends would be a finding."""
        times = self.data.splitter.times
        if times is None:
            return np.ones((len(rows), 1))
        n_periods = int(np.sqrt(len(rows)))
        return np.eye(n_periods)[np.argsort(np.argsort(times[rows], kind="stable")) * n_periods // len(rows)]

    @cached_property
    def _leading(self) -> np.ndarray:
        """The columns that the family's search starts from. The walk reaches all the others."""
        ranking = Ranking(self.data, Score.of(None, self.data.target), _SCALE)
        return self.kept | leading_columns(ranking, _LEADING_COLUMNS)

    def _first_subset(self, rows: Indices) -> np.ndarray:
        data = self.data.take(rows).select(self._leading)
        kept = self.kept[self._leading]
        score = Score.of(None, data.target)
        family = family_of("linear", ModelOptions(data.classes is None, score))
        size = int(kept.sum()) + min(_FIRST_SIZE, int((~kept).sum()), max(len(rows) // 10, 1))
        units = np.where(kept, -1, np.cumsum(~kept) - 1)
        importance = partial(Ranking(data, score, _SCALE).importance, "correlation")
        guide = family.guide(data, score, data.splitter.splits(self.seed), self.seed, None)
        subset = self._leading.copy()
        subset[self._leading] = guide.path(PathRequest(np.array([size]), units, None, importance))[0]
        return subset
