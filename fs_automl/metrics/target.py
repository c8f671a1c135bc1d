"""What is predicted, and how a prediction is scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from fs_automl.data.labels import as_labels
from fs_automl.data.splits import Indices
from fs_automl.metrics.batched import METRICS, Metric, Truth


@dataclass(frozen=True)
class Target:
    """`y` holds positions in `classes`, or real numbers where there are no classes."""

    y: np.ndarray
    classes: np.ndarray | None
    weights: np.ndarray | None
    scoring: Any

    @classmethod
    def of(cls, y: Any, n_rows: int, regression: bool | None, scoring: Any, sample_weight: Any) -> Self:
        """`regression` None is decided by `scoring`, or else by `y`. `scoring` None is accuracy or R²."""
        if scoring is not None and not callable(scoring) and scoring not in get_scorer_names():
            raise ValueError(
                f"Unknown scoring {scoring!r}. Give one scorer, or one of scikit-learn's names for them, "
                f"such as: {', '.join(METRICS)}."
            )
        metric = METRICS.get(scoring) if isinstance(scoring, str) else None
        if metric and regression is not None and regression != (metric.output == "value"):
            raise ValueError(f"scoring {scoring!r} is not for {'regression' if regression else 'classes'}.")
        y, classes = as_labels(y, metric.output == "value" if metric else regression)
        if len(y) != n_rows:
            raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
        if metric and metric.binary and classes is not None and len(classes) > 2:
            other = "roc_auc_ovr" if scoring == "roc_auc" else f"{scoring}_macro"
            raise ValueError(
                f"scoring {scoring!r} is for two classes, and y has {len(classes)}: use {other}."
            )
        scoring = ("r2" if classes is None else "accuracy") if scoring is None else scoring
        return cls(y, classes, _checked_weights(sample_weight, n_rows), scoring)

    @property
    def metric(self) -> Metric | None:
        """The batched form of `scoring`, if it has one."""
        return METRICS.get(self.scoring) if isinstance(self.scoring, str) else None

    @property
    def can_be_scored(self) -> bool:
        """ROC AUC is undefined on rows of one class, and a mean over splits leaves those out."""
        return not str(self.scoring).startswith("roc_auc") or np.ptp(self.y) > 0

    @cached_property
    def labels(self) -> np.ndarray:
        """`y` as the user wrote it, which a scorer's `pos_label` or a `class_weight` refers to."""
        return self.y if self.classes is None else self.classes[self.y]

    def take(self, rows: Indices) -> Self:
        return replace(self, y=self.y[rows], weights=None if self.weights is None else self.weights[rows])

    def truth(self, tested: Indices, split_of: Indices) -> Truth:
        classes = [] if self.classes is None else self.classes.tolist()
        positive = classes.index(1) if 1 in classes else len(classes) - 1  # scikit-learn's pos_label is 1
        weights = np.ones(len(tested)) if self.weights is None else self.weights[tested]
        if not np.bincount(split_of, weights).all():
            raise ValueError("sample_weight is zero on all the test rows of a split.")
        return Truth(self.y[tested], split_of, weights, len(classes), positive)

    def score(self, model: Any, X: Any) -> float:
        """Score a fitted model on these rows."""
        if metric := self.metric:
            return float(metric.score(self._as_one_split, self._predictions(model, X, metric)[None])[0])
        weighted = {} if self.weights is None else {"sample_weight": self.weights}
        return float(get_scorer(self.scoring)(model, X, self.labels, **weighted))

    @cached_property
    def _as_one_split(self) -> Truth:
        return self.truth(np.arange(len(self.y)), np.zeros(len(self.y), np.intp))

    def _predictions(self, model: Any, X: Any, metric: Metric) -> np.ndarray:
        """A fitted model's predictions of these rows, in the form that the metric takes."""
        if self.classes is None:
            return model.predict(X)
        if metric.output == "label":
            return self._positions(model.predict(X))
        seen = self._positions(model.classes_)
        if metric.output == "margin" and hasattr(model, "decision_function"):
            return model.decision_function(X) * (1 if seen[-1] else -1)
        if not hasattr(model, "predict_proba"):
            raise ValueError(f"scoring {self.scoring!r} needs probabilities, and the estimator gives none.")
        shares = np.zeros((len(self.y), len(self.classes)))
        shares[:, seen] = model.predict_proba(X)
        if metric.output == "brier":
            return 1 - 2 * shares[np.arange(len(self.y)), self.y] + (shares**2).sum(axis=1)
        return shares[:, -1] if metric.output == "margin" else shares

    def _positions(self, labels: np.ndarray) -> Indices:
        assert self.classes is not None
        order = np.argsort(self.classes)
        return order[np.searchsorted(self.classes, labels, sorter=order)]


def _checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("sample_weight must be finite, not negative, and not all zero.")
    return weights
