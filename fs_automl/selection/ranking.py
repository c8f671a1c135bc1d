"""Each column's merit, found without a search."""

import numpy as np

from fs_automl.selection.dataset import Dataset

_BINS = 10


def merit(data: Dataset, ranker: str) -> np.ndarray:
    """Higher is better. A category has the sum of its levels' merits."""

    def compute() -> np.ndarray:
        return np.bincount(data.encoder.owners_, _RANKERS[ranker](data))

    return data.remember(("merit", ranker), compute)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    """Bins of equal counts, in which equal values stay together."""
    edges = np.sort(values, axis=0)[np.arange(1, bins) * len(values) // bins]
    above_least = values > values.min(axis=0)
    return (
        sum((values >= edge for edge in edges), np.zeros(values.shape, np.uint8)) * above_least + above_least
    )


def _mutual_information(data: Dataset) -> np.ndarray:
    """On binned values: scikit-learn's estimate takes longer than a whole search."""
    bins = int(np.clip(np.sqrt(len(data) / 5), 2, _BINS))
    y = _binned(data.y, bins) if data.classes is None else data.y
    X = _binned(data.matrix, bins)
    classes = np.eye(int(y.max()) + 1, dtype=np.float32)[y]
    joint = np.array([classes.T @ (level == X) for level in range(bins + 1)], float) / len(data)
    apart = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    return (joint * np.log(np.divide(joint, apart, out=np.ones_like(joint), where=joint > 0))).sum(
        axis=(0, 1)
    )


def _trees(data: Dataset) -> np.ndarray:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kind = ExtraTreesRegressor if data.classes is None else ExtraTreesClassifier
    return (
        kind(100, max_features="sqrt", random_state=0)
        .fit(data.matrix, data.y, data.weights)
        .feature_importances_
    )


_RANKERS = {"mutual_information": _mutual_information, "trees": _trees}
