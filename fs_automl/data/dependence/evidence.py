"""Measures of how much the rows of one group tell about each other's labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances

Array = np.ndarray

_SAMPLED_ROWS = 3000
_ROWS_OF_A_GROUP = 60
_PROBES = 600
_NEIGHBOURS = 3
_PERMUTATIONS = 300
_LABEL_DIMENSIONS = 4
_MEASURED_VALUES = 20


@dataclass(frozen=True, eq=False)
class Rows:
    """What the checks look at: some of a table's features, and the labels.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_columns)
        The features, as `Table.values` has them.
    names : list of str
        Their names.
    is_text : ndarray of bool
        Which of them hold the positions of levels.
    y : ndarray of shape (n_rows,)
        Class codes as integers, or real numbers as floats.
    """

    values: Array
    names: list[str]
    is_text: Array
    y: Array

    def __len__(self) -> int:
        return len(self.y)

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind != "f"

    @cached_property
    def labels(self) -> Array:
        """The labels as vectors: a corner for each class, or a number's rank, which no outlier can sway."""
        if not self.has_classes:
            return pd.Series(self.y).rank(pct=True).to_numpy()[:, None]
        codes, classes = pd.factorize(self.y)
        if len(classes) <= _LABEL_DIMENSIONS:
            return np.eye(len(classes))[codes, : 1 if len(classes) == 2 else None]
        return np.random.default_rng(0).normal(size=(len(classes), _LABEL_DIMENSIONS))[codes]

    @cached_property
    def is_measured(self) -> Array:
        """Which columns hold measurements: numbers with many values, none of which fills most rows."""
        ordered = np.sort(self.values[spread(len(self), _SAMPLED_ROWS)], axis=0)
        half = len(ordered) // 2
        is_mostly_one = ~(ordered[half:] > ordered[:-half]).all(axis=0, where=~np.isnan(ordered[half:]))
        has_many = (np.diff(ordered, axis=0) > 0).sum(axis=0) >= _MEASURED_VALUES
        return has_many & ~is_mostly_one & ~self.is_text

    def points(self, rows: Array, columns: Array) -> Array:
        """These cells as points in space, in which no column and no outlier dominates a distance."""
        values = self.values[np.ix_(rows, columns)]
        for index in np.flatnonzero(self.is_text[columns]):
            codes = pd.factorize(values[:, index], use_na_sentinel=False)[0]
            values[:, index] = np.random.default_rng(index).normal(size=codes.max() + 1)[codes]
        sample = pd.DataFrame(values[spread(len(values), _SAMPLED_ROWS)])
        low, middle, high = sample.quantile([0.02, 0.5, 0.98]).fillna(0).to_numpy()
        scaled = (values - middle) / np.where(high > low, high - low, np.inf)
        return np.nan_to_num(scaled.clip(-1, 1), copy=False).astype(np.float32)


@dataclass(frozen=True)
class Leak:
    """How labels are guessed with the help of a row's own group, beside a guess from other groups alone.

    Attributes
    ----------
    recognised : float
        The share of rows whose nearest row is of their own group, beyond what chance gives.
    by_neighbours : float
        The share of the squared error that goes away when the nearest rows may be of the own group.
    by_group : float
        The share that goes away when the guess is the mean of the group's other rows.
    """

    recognised: float
    by_neighbours: float
    by_group: float


def spread(count: int, most: int) -> Array:
    """At most `most` positions below `count`, ascending. They are drawn, as a step may match a period."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def intraclass_correlation(groups: Array, labels: Array) -> float:
    """The share of the labels' variance that lies between groups. It is near 0 for groups drawn at random."""
    sizes = np.bincount(groups)
    freedom = len(groups) - np.count_nonzero(sizes)
    centred = labels - labels.mean(axis=0)
    total = (centred**2).sum()
    if freedom < 1 or total < 1e-12:
        return 0.0
    between = sum((np.bincount(groups, column) ** 2 / sizes.clip(1)).sum() for column in centred.T)
    return float(1 - (total - between) / freedom / (total / (len(groups) - 1)))


def labels_go_together(groups: Array, labels: Array, least: float) -> bool:
    """Whether the intraclass correlation reaches `least`, and lies far above that of shuffled labels."""
    if intraclass_correlation(groups, labels) < least:
        return False
    rows = _sample_of_groups(groups, max(_ROWS_OF_A_GROUP, _SAMPLED_ROWS // (groups.max() + 1)))
    groups = pd.factorize(groups[rows])[0]
    labels = labels[rows]
    observed = intraclass_correlation(groups, labels)
    rng = np.random.default_rng(0)
    shuffled = []
    for _ in range(_PERMUTATIONS):
        shuffled.append(intraclass_correlation(groups, labels[rng.permutation(len(rows))]))
        if shuffled[-1] >= observed:
            return False
    return bool(observed > np.mean(shuffled) + 4 * np.std(shuffled))


def leak_through(groups: Array, rows: Rows, columns: Array) -> Leak:
    """What the rows of a group give away about each other, to a model of these columns."""
    sample = _sample_of_groups(groups, _ROWS_OF_A_GROUP)
    groups = pd.factorize(groups[sample])[0]
    sizes = np.bincount(groups)
    probes = np.flatnonzero(sizes[groups] > 1)
    probes = probes[spread(len(probes), _PROBES)]
    if not len(probes) or len(sample) - sizes.max() <= _NEIGHBOURS:
        return Leak(0, 0, 0)
    labels = rows.labels[sample]
    own = groups[probes]
    points = rows.points(sample, columns) if len(columns) else np.zeros((len(sample), 1), np.float32)
    distances = euclidean_distances(points[probes], points, squared=True)
    distances[np.arange(len(probes)), probes] = np.inf
    is_own = own[:, None] == groups

    def errors(guesses: Array) -> Array:
        return ((guesses - labels[probes]) ** 2).sum(axis=1)

    def errors_of_nearest(distances: Array) -> Array:
        count = min(_NEIGHBOURS, int(np.median(sizes[own])) - 1)
        return errors(labels[np.argpartition(distances, count - 1, axis=1)[:, :count]].mean(axis=1))

    totals = np.column_stack([np.bincount(groups, column) for column in labels.T])
    by_group = errors((totals[own] - labels[probes]) / (sizes[own, None] - 1))
    fresh = errors_of_nearest(np.where(is_own, np.inf, distances))
    recognised = (groups[distances.argmin(axis=1)] == own).mean() - (sizes[own] - 1).mean() / len(sample)
    return Leak(recognised, _saving(fresh, errors_of_nearest(distances), own), _saving(fresh, by_group, own))


def _saving(before: Array, after: Array, groups: Array) -> float:
    """The share of the error that is saved, or 0 if that is within the noise from group to group."""
    savings = np.bincount(pd.factorize(groups)[0], before - after)
    if savings.mean() <= 2.5 * savings.std() / np.sqrt(len(savings)):
        return 0.0
    return float(savings.sum() / before.sum())


def _sample_of_groups(groups: Array, most_of_each: int) -> Array:
    """Rows in a random order, drawn group by group so that they keep their fellows."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(groups))
    turn = rng.permutation(groups.max() + 1)[groups[rows]]
    is_early = pd.Series(turn).groupby(turn).cumcount().to_numpy() < most_of_each
    rows = rows[is_early][np.argsort(turn[is_early], kind="stable")]
    return rng.permutation(rows[:_SAMPLED_ROWS])
