"""Each column's merit, found without a search. Higher is better."""

import numpy as np
from scipy.special import chdtrc, ndtri
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from fs_automl.models.knn.guide import row_weights
from fs_automl.selection.dataset import Dataset

_BINS = 10
_TREE_WORK = 6e6  # rows x columns tried at a split x trees
_MOST_PAIRED = _AT_ONCE = 2000


def merit(data: Dataset, ranker: str) -> np.ndarray:
    return data.remember(("merit", ranker), lambda: _RANKERS[ranker](data))


def _per_column(data: Dataset, values: np.ndarray) -> np.ndarray:
    """A category has the sum of its levels' merits."""
    return np.bincount(data.encoder.owners_, values)


def _contrasts(data: Dataset) -> np.ndarray:
    """The target, or each class against the rest with the largest first, as centred columns."""
    y = data.y[:, None]
    if data.classes is not None:
        counts = np.bincount(data.y)
        y = y == np.argsort(-counts, kind="stable")[: np.count_nonzero(counts) if len(counts) > 2 else 1]
    return _standardised(y)


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    return np.divide(centred, np.where(np.ptp(values * 1.0, axis=0) > 0, spread, np.inf), out=centred)


def _correlation(data: Dataset) -> np.ndarray:
    """Squared correlation with the target, which for two classes orders columns as the F-test does."""
    columns = np.arange(data.table.shape[1])
    if len(columns) > _AT_ONCE:  # without an encoded copy of the whole table
        parts = range(0, len(columns), _AT_ONCE)
        return np.concatenate(
            [_correlation(data.select(columns // _AT_ONCE * _AT_ONCE == at)) for at in parts]
        )
    return _per_column(data, ((_contrasts(data).T @ _standardised(data.matrix)) ** 2).sum(axis=0))


def discoveries(data: Dataset, false_share: float) -> int:
    """How many columns track the target beyond chance, by Benjamini and Hochberg's rule."""
    contrasts = _contrasts(data).shape[1]
    freedom = max(contrasts - 1, 1)
    p_values = np.sort(chdtrc(freedom, merit(data, "correlation") / len(data) * freedom / contrasts))
    counts = np.arange(1, len(p_values) + 1)
    return int(counts[p_values <= false_share * counts / len(counts)].max(initial=0))


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    """Bins of equal counts, in which equal values stay together and the least value stands alone."""
    edges = np.sort(values, axis=0)[np.arange(1, bins) * len(values) // bins]
    return (1 + (values >= edges[:, None]).sum(axis=0, dtype=np.uint8)) * (values > values.min(axis=0))


def _mutual_information(data: Dataset) -> np.ndarray:
    """On binned values: scikit-learn's estimate takes longer than a whole search."""
    bins = int(np.clip(np.sqrt(len(data) / 5), 2, _BINS))
    X = _binned(data.matrix, bins)
    y = _binned(data.y, bins) if data.classes is None else data.y
    classes = np.eye(int(y.max()) + 1, dtype=np.float32)[y]
    joint = np.array([classes.T @ np.equal(X, level) for level in range(bins + 1)], float) / len(data)
    apart = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    ratio = np.divide(joint, apart, out=np.ones_like(joint), where=joint > 0)
    return _per_column(data, (joint * np.log(ratio)).sum(axis=(0, 1)))


def _trees(data: Dataset) -> np.ndarray:
    """Extra-trees' importances, raised for what they underrate: weak steady effects, and hidden pairs."""
    X = _standardised(data.matrix).astype(np.float32)
    trees = int(np.clip(_TREE_WORK / (len(X) * np.sqrt(X.shape[1])), 25, 100))
    if data.classes is None:
        forest = ExtraTreesRegressor(trees, max_features="sqrt", random_state=0)
        forest.fit(X, _contrasts(data)[:, 0], data.weights)
    else:
        forest = ExtraTreesClassifier(trees, random_state=0)
        forest.fit(X, data.y, row_weights(data.target, 1))
    importance = _per_column(data, forest.feature_importances_)
    alone = merit(data, "correlation")
    blended = np.maximum(importance, (importance + alone / (alone.sum() or 1)) / 2)
    return blended + _per_column(data, _in_hidden_pair(X, _contrasts(data)[:, :4]))


def _in_hidden_pair(X: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """Whether a column's product with another tracks the target beyond chance, while neither does alone."""
    hidden = np.zeros(X.shape[1], bool)
    if X.shape[1] > _MOST_PAIRED:
        return hidden
    chance = -ndtri(0.001 / (X.shape[1] ** 2 * contrasts.shape[1]))
    for y in contrasts.T.astype(np.float32):
        weak = np.flatnonzero(np.abs(y @ X) < 3.5 * np.sqrt(len(X)))
        columns = X[:, weak].clip(-1, 1)
        columns -= columns.mean(axis=0)
        terms = columns * y[:, None]
        beyond = (terms.T @ columns) ** 2 > chance**2 * ((terms**2).T @ columns**2)
        np.fill_diagonal(beyond, False)
        hidden[weak] |= beyond.any(axis=0)
    return hidden


_RANKERS = {"correlation": _correlation, "mutual_information": _mutual_information, "trees": _trees}
