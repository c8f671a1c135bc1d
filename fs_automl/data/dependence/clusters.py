"""Groups that only the measurements show: near-copies, and subjects that have no identifier."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import NearestNeighbors

from fs_automl.data.dependence.evidence import Array, spread

MAX_ROWS = 50_000
"""Finding every row's neighbours takes time in the square of this."""
_PROBES = 200
_MOST_NEIGHBOURS = 400
_MOST_LINKS = 10
_SHARE_IN_CLUSTERS = 0.12
_CLEAR_GAPS = {1: 12, 5: 22}
"""For sums of this many gaps, the multiple of a mean gap that about 1 in 100 independent points reaches."""


def tight_clusters(points: Array) -> Array | None:
    """Number the clusters that a gap parts from all other points, or give None if few points are in one."""
    if len(points) > MAX_ROWS or (scale := _scale_of_clusters(points)) is None:
        return None
    size, radius = scale
    finder = NearestNeighbors(n_neighbors=min(size, _MOST_LINKS), algorithm="brute").fit(points)
    distances, neighbours = finder.kneighbors()
    first, place = np.nonzero(distances < radius)
    second = neighbours[first, place]
    lengths = distances[first, place]
    # Stray points chain clusters together. So links beyond the very nearest must be mutual, and the longest
    # of them are cut until no cluster is much too large.
    is_mutual = lengths <= distances[second, -1] * 1.001
    for longest in radius * 0.95 ** np.arange(10):
        is_linked = (place == 0) | (is_mutual & (lengths < longest))
        clusters = _components(first[is_linked], second[is_linked], len(points))
        if np.bincount(clusters).max() <= max(len(points) / 10, 2 * size):
            break
    return clusters


def runs(points: Array) -> Array | None:
    """Number the runs of like rows that follow each other in the file, or give None if there are none.

    A series moves in small steps throughout. From one subject to the next is a jump to anywhere.
    """
    steps = (np.diff(points, axis=0) ** 2).sum(axis=1)
    at_random = (np.diff(np.random.default_rng(0).permutation(points), axis=0) ** 2).sum(axis=1)
    usual = np.median(at_random)
    small = np.quantile(steps, 0.35)
    if small > 0.45 * usual:
        return None
    is_jump = steps > max(np.sqrt(small * usual), 0.1 * usual)
    if not is_jump.any() or np.median(steps[is_jump]) < 0.8 * usual:
        return None
    return np.append(0, is_jump.cumsum())


def joined(first: Array, second: Array) -> Array:
    """The groups that keep both of two groupings whole."""
    offset = first.max() + 1
    return pd.factorize(_components(first, offset + second, offset + second.max() + 1)[first])[0]


def _components(first: Array, second: Array, count: int) -> Array:
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _scale_of_clusters(points: Array) -> tuple[int, float] | None:
    """How many fellows a point in a cluster has, and the distance within which they lie.

    Among independent points in m dimensions, the gaps j * log(d[j + 1] / d[j]) between the distances to the
    j-th and the next neighbour are exponential with mean 1 / m, whatever the density. The edge of a cluster
    is a gap far above that mean. Large clusters have blurred edges, so sums of five gaps are tried too.
    """
    count = min(max(len(points) // 6, 12), _MOST_NEIGHBOURS, len(points) - 1)
    probes = spread(len(points), _PROBES)
    squares = euclidean_distances(points[probes], points, squared=True)
    squares[np.arange(len(probes)), probes] = np.inf
    distances = np.sqrt(np.sort(np.partition(squares, count - 1, axis=1)[:, :count], axis=1))
    distances = np.maximum(distances, 0.01 * distances[:, -1:] + 1e-12)
    gaps = np.diff(np.log(distances), axis=1) * np.arange(1, count)
    typical = np.maximum(np.median(gaps, axis=1), np.median(gaps)) / np.log(2)
    for window, clear in _CLEAR_GAPS.items():
        sums = np.lib.stride_tricks.sliding_window_view(gaps, window, axis=1).sum(axis=2)
        inside = np.flatnonzero(sums.max(axis=1) > clear * typical)
        if len(inside) >= _SHARE_IN_CLUSTERS * len(probes):
            last = sums[inside].argmax(axis=1)
            edges = np.sqrt(distances[inside, last] * distances[inside, last + window])
            return int(np.median(last)) + 1, float(np.median(edges))
    return None
