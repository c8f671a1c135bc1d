"""Rows that were made up on the line between two others, as SMOTE does to enlarge a rare class."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from fs_automl.data.dependence.evidence import Array, spread
from fs_automl.data.table import Table

_MOST_CLASSES = 10
_MOST_COLUMNS = 20
_MOST_ROWS = 50_000
_NEIGHBOURS = 80
_PROBES = 40
_BATCH = 500
_STRAIGHT = 1e-6
"""It allows for values that were rounded in a file."""
_CLEARLY_STRAIGHT = 2e-8


def interpolated_rows(table: Table, y: Array) -> Array:
    """Which rows lie between two others of their class.

    Such a row ties its two parents together, and so in the end a whole class: no split can part them.
    """
    found = np.zeros(len(table), bool)
    sizes = np.bincount(y)
    if table.is_sparse or len(sizes) > _MOST_CLASSES or sizes.max() > _MOST_ROWS:
        return found
    table = table.select(spread(table.shape[1], 10 * _MOST_COLUMNS))
    sample = np.sort(table.take(spread(len(table), 200)).values, axis=0)
    # Whole numbers would have been rounded off the line, and coarse ones fall on a line by chance.
    is_fine = ((sample % 1 > 0).mean(axis=0) > 0.3) & ((np.diff(sample, axis=0) > 0).mean(axis=0) > 0.5)
    points = table.select(np.flatnonzero(is_fine)[:_MOST_COLUMNS]).values
    points = points[:, ~np.isnan(points).any(axis=0) & (np.ptp(points, axis=0) > 0)]
    if points.shape[1] < 3:
        return found
    classes = [np.flatnonzero(y == code) for code in np.flatnonzero(sizes >= 20)]
    shares = [
        (_bends(points[rows], spread(len(rows), _PROBES)) < _CLEARLY_STRAIGHT).mean() for rows in classes
    ]
    # Oversampling leaves the largest class alone. If no class is spared, the data just lie on lines.
    if min(shares, default=1) > 0:
        return found
    for rows, share in zip(classes, shares, strict=True):
        if share > 0.15:
            between = _bends(points[rows], np.arange(len(rows))) < _STRAIGHT
            if between.all():
                continue
            # In a crowd, a row's parents may not be among its neighbours until the others are gone.
            between[~between] = _bends(points[rows[~between]], np.arange((~between).sum())) < _STRAIGHT
            found[rows] = between & (5 <= np.count_nonzero(~between) <= len(rows) - 10)
    return found


def _bends(points: Array, probes: Array) -> Array:
    """1 + the cosine of the widest angle between two of each probe's neighbours, which is 0 on a line."""
    spans = np.ptp(points, axis=0)
    points = (points - points[0]) / np.where(spans > 0, spans, 1)
    finder = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(points)), algorithm="brute").fit(points)
    found = []
    for batch in np.array_split(probes, 1 + len(probes) // _BATCH):
        directions = points[finder.kneighbors(points[batch], return_distance=False)] - points[batch, None]
        # Rows that share most of their values lie on a line along the rest, with nobody's help.
        directions[np.count_nonzero(directions, axis=2) < max(3, 0.7 * points.shape[1])] = 0
        directions /= np.linalg.norm(directions, axis=2, keepdims=True).clip(1e-300)
        found.append(1 + (directions @ directions.transpose(0, 2, 1)).min(axis=(1, 2)))
    return np.concatenate(found)
