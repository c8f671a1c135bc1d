"""scikit-learn's scores by name, for a batch of predictions at once, averaged over splits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from fs_automl.data.target import Target

Array = np.ndarray
Output = Literal["label", "shares", "margin", "brier", "value", "neighbour_error"]
"""What is predicted for each mask and test row: a class; each class's probability; a number that grows with
the chance of the last class; the squared error of the probabilities; a regression target; or half the mean
squared error of single neighbours, which for classes is the share that have another label."""


@dataclass(frozen=True)
class Truth:
    """The test rows of all splits, split after split."""

    y: Array
    split: Array
    weights: Array
    n_classes: int
    positive: int
    """The class that a two-class score is about."""

    @classmethod
    def of(cls, target: Target, tested: Array, split_of: Array) -> Self:
        """`tested` holds row numbers, and `split_of` the split in which each is tested."""
        weights = np.ones(len(tested)) if target.weights is None else target.weights[tested]
        if not np.bincount(split_of, weights).all():
            raise ValueError("sample_weight is zero on all the test rows of a split.")
        n_classes = 0 if target.classes is None else len(target.classes)
        return cls(target.y[tested], split_of, weights, n_classes, target.positive)

    @cached_property
    def starts(self) -> Array:
        return np.flatnonzero(np.diff(self.split, prepend=-1))

    @cached_property
    def row_share(self) -> Array:
        """Each row's part in a mean over splits of means over rows."""
        return self.weights / self.per_split(self.weights)[self.split] / len(self.starts)

    @cached_property
    def support(self) -> Array:
        """The weight of each class in each split."""
        return self.per_class(self.y[None], self.weights[None])[0]

    @cached_property
    def balanced_share(self) -> Array:
        classes = np.count_nonzero(self.support, axis=1)[self.split]
        return _ratio(self.weights, self.support[self.split, self.y] * classes * len(self.starts))

    @cached_property
    def spread(self) -> Array:
        """Each split's sum of squares about its mean."""
        means = self.per_split(self.weights * self.y) / self.per_split(self.weights)
        return self.per_split(self.weights * (self.y - means[self.split]) ** 2)

    def per_split(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, axis=-1)

    def per_class(self, labels: Array, weights: Array) -> Array:
        """Sum weights into (masks, splits, classes)."""
        shape = len(labels), len(self.starts), self.n_classes
        cells = (np.arange(shape[0])[:, None] * shape[1] + self.split) * shape[2] + labels
        weights = np.broadcast_to(weights, labels.shape)
        return np.bincount(cells.ravel(), weights.ravel(), np.prod(shape)).reshape(shape)

    def mean(self, values: Array) -> Array:
        return (values * self.row_share).sum(axis=1)


@dataclass(frozen=True)
class Metric:
    output: Output
    score: Callable[[Truth, Array], Array]
    binary: bool = False


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.inf)


def _accuracy(truth: Truth, labels: Array) -> Array:
    return truth.mean(labels == truth.y)


def _balanced_accuracy(truth: Truth, labels: Array) -> Array:
    return ((labels == truth.y) * truth.balanced_share).sum(axis=1)


def _counts(truth: Truth, labels: Array) -> tuple[Array, Array]:
    """The weight that is predicted as each class, and the part of it that is right."""
    return truth.per_class(labels, truth.weights), truth.per_class(
        labels, (labels == truth.y) * truth.weights
    )


def _overlap(miss: float, false_alarm: float, average: str, truth: Truth, labels: Array) -> Array:
    """Hits over hits, misses and false alarms. Their weights make it F1, precision, recall or Jaccard's."""
    predicted, hits = _counts(truth, labels)
    scores = _ratio(hits, hits + miss * (truth.support - hits) + false_alarm * (predicted - hits))
    if average == "":
        return scores[..., truth.positive].mean(axis=1)
    parts = truth.support if average == "_weighted" else truth.support + predicted > 0
    return ((scores * parts).sum(axis=-1) / parts.sum(axis=-1)).mean(axis=1)


def _matthews(truth: Truth, labels: Array) -> Array:
    predicted, hits = _counts(truth, labels)
    total = truth.support.sum(axis=-1, keepdims=True)
    covariance = (hits * total - predicted * truth.support).sum(axis=-1)
    of_predicted = (predicted * (predicted.sum(axis=-1, keepdims=True) - predicted)).sum(axis=-1)
    of_true = (truth.support * (total - truth.support)).sum(axis=-1)
    return _ratio(covariance, np.sqrt(of_predicted * of_true)).mean(axis=1)


def _average_precision(truth: Truth, margins: Array) -> Array:
    """The mean precision at the rank of each positive row. A split with none scores 0."""
    total = np.zeros(len(margins))
    for start, stop in pairwise([*truth.starts, len(truth.y)]):
        weights = truth.weights[start:stop]
        positives = weights * (truth.y[start:stop] == truth.positive)
        # A margin grows with the last class, and the likeliest positives come first.
        keys = margins[:, start:stop] * (-1 if truth.positive else 1)
        order = np.argsort(keys, axis=1)
        precision = _ratio(positives[order].cumsum(axis=1), weights[order].cumsum(axis=1))
        # Rows with equal margins all get the precision at the last of them.
        is_last = np.diff(np.take_along_axis(keys, order, axis=1), append=np.inf) != 0
        places = np.where(is_last, np.arange(stop - start), stop - start - 1)
        last = np.minimum.accumulate(places[:, ::-1], axis=1)[:, ::-1]
        total += _ratio(
            (np.take_along_axis(precision, last, axis=1) * positives[order]).sum(axis=1), positives.sum()
        )
    return total / len(truth.starts)


def _area(margins: Array, positives: Array, negatives: Array) -> Array:
    """ROC AUC: the chance that a positive outranks a negative, where a tie counts half."""
    order = np.argsort(margins, axis=1)
    steps = np.diff(np.take_along_axis(margins, order, axis=1), prepend=-np.inf, append=np.inf) != 0
    through = negatives[order].cumsum(axis=1)
    below = np.maximum.accumulate((through - negatives[order]) * steps[:, :-1], axis=1)
    up_to = np.minimum.accumulate(np.where(steps[:, 1:], through, np.inf)[:, ::-1], axis=1)[:, ::-1]
    return (positives[order] * (below + up_to)).sum(axis=1) / (2 * positives.sum() * negatives.sum())


def _roc_auc(truth: Truth, margins: Array) -> Array:
    """One class against the rest, where a split has both. A lone margin is the last class's."""
    margins = np.atleast_3d(margins)
    means = []
    for start, stop in pairwise([*truth.starts, len(truth.y)]):
        areas = []
        for column, label in enumerate(range(truth.n_classes - margins.shape[2], truth.n_classes)):
            positives = truth.weights[start:stop] * (truth.y[start:stop] == label)
            negatives = truth.weights[start:stop] - positives
            if positives.any() and negatives.any():
                areas.append(_area(margins[:, start:stop, column], positives, negatives))
        means += [sum(areas) / len(areas)] if areas else []
    if not means:
        raise ValueError("ROC AUC needs a split whose test rows hold two classes.")
    return np.sum(means, axis=0) / len(means)


def _brier(truth: Truth, errors: Array) -> Array:
    return -truth.mean(errors) / (2 if truth.n_classes == 2 else 1)


def _log_loss(truth: Truth, shares: Array) -> Array:
    tiny = np.finfo(float).eps
    return truth.mean(np.log(shares[:, np.arange(len(truth.y)), truth.y].clip(tiny, 1 - tiny)))


def _r2(truth: Truth, values: Array) -> Array:
    if len(truth.starts) == len(truth.y):
        raise ValueError("R² needs two test rows in a split: choose another cv, or neg_mean_squared_error.")
    residual = truth.per_split(truth.weights * (values - truth.y) ** 2)
    return np.where(truth.spread > 0, 1 - _ratio(residual, truth.spread), residual == 0).mean(axis=1)


def _explained_variance(truth: Truth, values: Array) -> Array:
    bias = truth.per_split(truth.weights * (values - truth.y)) / truth.per_split(truth.weights)
    return _r2(truth, values - bias[:, truth.split])


def _percentage_error(truth: Truth, values: Array) -> Array:
    return -truth.mean(np.abs(values - truth.y) / np.maximum(np.abs(truth.y), np.finfo(float).eps))


def _root_mean_square(truth: Truth, values: Array) -> Array:
    squares = truth.per_split(truth.weights * (values - truth.y) ** 2)
    return -np.sqrt(squares / truth.per_split(truth.weights)).mean(axis=1)


METRICS = {
    "accuracy": Metric("label", _accuracy),
    "balanced_accuracy": Metric("label", _balanced_accuracy),
    **{
        name + average: Metric("label", partial(_overlap, *weights, average), binary=not average)
        for name, weights in {
            "f1": (0.5, 0.5),
            "precision": (0, 1),
            "recall": (1, 0),
            "jaccard": (1, 1),
        }.items()
        for average in ("", "_macro", "_weighted")
    },
    **dict.fromkeys(("f1_micro", "precision_micro", "recall_micro"), Metric("label", _accuracy)),
    "matthews_corrcoef": Metric("label", _matthews),
    "average_precision": Metric("margin", _average_precision, binary=True),
    "roc_auc": Metric("margin", _roc_auc, binary=True),
    "roc_auc_ovr": Metric("shares", _roc_auc),
    "neg_brier_score": Metric("brier", _brier),
    "neg_log_loss": Metric("shares", _log_loss),
    "r2": Metric("value", _r2),
    "explained_variance": Metric("value", _explained_variance),
    "neg_mean_absolute_percentage_error": Metric("value", _percentage_error),
    "neg_mean_squared_error": Metric("value", lambda truth, values: -truth.mean((values - truth.y) ** 2)),
    "neg_root_mean_squared_error": Metric("value", _root_mean_square),
    "neg_mean_absolute_error": Metric("value", lambda truth, values: -truth.mean(np.abs(values - truth.y))),
}
