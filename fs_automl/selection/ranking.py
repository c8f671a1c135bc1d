"""Each column's importance, found without a search. Higher is better."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, ndtri
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import encoded

_BINS = 10
_TREE_WORK = 6e6
"""Rows, times the columns tried at a split, times the trees."""
_MOST_TREE_CELLS = 6_000_000
_MOST_PAIRED = 2000
_AT_ONCE = 2000


@dataclass(frozen=True)
class Ranking:
    """The dataset remembers each ranking, so that all its searches share them."""

    data: Dataset
    score: Score
    scale: str | None

    @property
    def key(self) -> tuple[bool, str | None]:
        """All that a ranking depends on, beside the data."""
        return self.score.weighs_classes_alike(self.data.target), self.scale

    def importance(self, ranker: str) -> np.ndarray:
        """`ranker` is "correlation", "mutual_information" or "trees"."""
        return self.data.remember(("importance", ranker, *self.key), getattr(self, f"_{ranker}"))

    def discoveries(self, false_share: float) -> int:
        """How many columns track the target beyond chance, by Benjamini and Hochberg's rule."""
        contrasts = self._contrasts().shape[1]
        freedom = max(contrasts - 1, 1)
        statistics = self.importance("correlation") / len(self.data) * freedom / contrasts
        p_values = np.sort(chdtrc(freedom, statistics))
        counts = np.arange(1, len(p_values) + 1)
        return int(counts[p_values <= false_share * counts / len(counts)].max(initial=0))

    @property
    def _matrix(self) -> np.ndarray:
        return encoded(self.data, self.scale).X

    def _per_column(self, values: np.ndarray) -> np.ndarray:
        """A category has the sum of its levels' values."""
        return np.bincount(encoded(self.data, self.scale).encoder.owners_, values)

    def _contrasts(self) -> np.ndarray:
        """The target, or each class against the rest with the largest first, as standardised columns."""
        y = self.data.y[:, None]
        if self.data.classes is not None:
            counts = np.bincount(self.data.y)
            y = y == np.argsort(-counts, kind="stable")[: np.count_nonzero(counts) if len(counts) > 2 else 1]
        return _standardised(y)

    def _correlation(self) -> np.ndarray:
        """Squared correlation with the target, which for two classes orders columns as the F-test does."""
        if self.data.table.is_sparse and self.data.n_columns > _AT_ONCE:
            encoder, X = encoded(self.data, "standard", keep_sparse=True)
            # The contrasts sum to zero, so the columns need no centring.
            return np.bincount(encoder.owners_, ((X.T @ self._contrasts()) ** 2).sum(axis=1))
        blocks = np.arange(self.data.n_columns) // _AT_ONCE
        if blocks[-1]:  # a block at a time, to spare an encoded copy of the whole table
            parts = (replace(self, data=self.data.select(blocks == block)) for block in range(blocks[-1] + 1))
            return np.concatenate([part._correlation() for part in parts])
        return self._per_column(((self._contrasts().T @ _standardised(self._matrix)) ** 2).sum(axis=0))

    def _mutual_information(self) -> np.ndarray:
        """On binned values: scikit-learn's estimate takes longer than a whole search."""
        data = self.data
        bins = int(np.clip(np.sqrt(len(data) / 5), 2, _BINS))
        X = _binned(self._matrix, bins)
        y = _binned(data.y, bins) if data.classes is None else data.y
        classes = np.eye(int(y.max()) + 1, dtype=np.float32)[y]
        joint = np.array([classes.T @ np.equal(X, level) for level in range(bins + 1)], float) / len(data)
        apart = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
        ratio = np.divide(joint, apart, out=np.ones_like(joint), where=joint > 0)
        return self._per_column((joint * np.log(ratio)).sum(axis=(0, 1)))

    def _trees(self) -> np.ndarray:
        """Extra-trees' importances, raised for what they underrate: weak steady effects, and hidden pairs."""
        data = self.data
        X = _standardised(self._matrix).astype(np.float32)
        trees = int(np.clip(_TREE_WORK / (len(X) * np.sqrt(X.shape[1])), 25, 100))
        if data.classes is None:
            forest = ExtraTreesRegressor(trees, max_features="sqrt", random_state=0)
            importance = forest.fit(X, self._contrasts()[:, 0], data.weights).feature_importances_
        else:
            # Every node holds a number for each class, so many classes get their trees a few at a time.
            batches = min(1 + trees * len(X) * len(data.classes) // _MOST_TREE_CELLS, trees)
            weights = self.score.row_weights(data.target, 1)
            forests = (ExtraTreesClassifier(trees // batches, random_state=seed) for seed in range(batches))
            importance = np.mean(
                [forest.fit(X, data.y, weights).feature_importances_ for forest in forests], axis=0
            )
        importance = self._per_column(importance)
        alone = self.importance("correlation")
        blended = np.maximum(importance, (importance + alone / (alone.sum() or 1)) / 2)
        return blended + self._per_column(_in_hidden_pair(X, self._contrasts()[:, :4]))


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    return np.divide(centred, np.where(np.ptp(values * 1.0, axis=0) > 0, spread, np.inf), out=centred)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    """Bins of equal counts, in which equal values stay together and the least value stands alone."""
    edges = np.sort(values, axis=0)[np.arange(1, bins) * len(values) // bins]
    return (1 + (values >= edges[:, None]).sum(axis=0, dtype=np.uint8)) * (values > values.min(axis=0))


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
