"""How a prediction is scored."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer, get_scorer_names

from fs_automl.data.dataset import Dataset
from fs_automl.data.target import Target
from fs_automl.metrics.batched import METRICS, Metric, Truth

DOMINANT_SHARE = 0.8
"""A class with more of the rows than this makes balanced accuracy the default."""
_BY_FREQUENCY = ("accuracy", "f1_micro", "f1_weighted", "recall_weighted", "neg_brier_score", "neg_log_loss")


@dataclass(frozen=True)
class Score:
    """A `scoring` as `cross_val_score` takes it: a name or a scorer. Higher is better."""

    scoring: Any
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, scoring: Any, target: Target) -> Self:
        """None is accuracy, balanced accuracy where one class dominates, or R² for regression."""
        if scoring is None and target.classes is None:
            return cls("r2")
        if scoring is None:
            if (share := np.bincount(target.y).max() / len(target.y)) <= DOMINANT_SHARE:
                return cls("accuracy")
            note = f"The score is balanced accuracy, because one class has {share:.0%} of the rows."
            return cls("balanced_accuracy", (note,))
        score = cls(scoring)
        if score.metric and score.metric.binary and target.classes is not None and len(target.classes) > 2:
            other = "roc_auc_ovr" if scoring == "roc_auc" else f"{scoring}_macro"
            raise ValueError(
                f"scoring {scoring!r} is for two classes, and y has {len(target.classes)}: use {other}."
            )
        return score

    @property
    def name(self) -> str:
        scoring = self.scoring
        return scoring if isinstance(scoring, str) else getattr(scoring, "__name__", None) or repr(scoring)

    @property
    def metric(self) -> Metric | None:
        """The batched form of `scoring`, if it has one."""
        return METRICS.get(self.scoring) if isinstance(self.scoring, str) else None

    def is_defined_on(self, target: Target) -> bool:
        """ROC AUC is undefined on rows of one class, and a mean over splits leaves those out."""
        return not self.name.startswith("roc_auc") or np.ptp(target.y) > 0

    def weighs_classes_alike(self, target: Target) -> bool:
        """Whether a rare class matters to the score beyond its share of the rows."""
        return target.classes is not None and self.scoring not in _BY_FREQUENCY

    def row_weights(self, target: Target, fewest: int) -> np.ndarray:
        """What each row matters to the score. A class of under `fewest` rows counts as one of that many."""
        weights = np.ones(len(target.y)) if target.weights is None else target.weights
        if not self.weighs_classes_alike(target):
            return weights
        return weights / np.maximum(np.bincount(target.y, weights), fewest * weights.mean())[target.y]

    def of_model(self, model: Any, X: Any, target: Target) -> float:
        """The score of a fitted model on these rows."""
        if metric := self.metric:
            truth = Truth.of(target, np.arange(len(target.y)), np.zeros(len(target.y), np.intp))
            return float(metric.score(truth, self._predictions(model, X, target, metric)[None])[0])
        weighted = {} if target.weights is None else {"sample_weight": target.weights}
        return float(get_scorer(self.scoring)(model, X, target.labels, **weighted))

    def of_constant(self, train: Target, test: Target) -> float:
        """The score of always guessing the training rows' mean, or their most frequent class."""
        guess = DummyRegressor() if train.classes is None else DummyClassifier()
        guess.fit(np.zeros((len(train.y), 1)), train.labels, train.weights)
        return self.of_model(guess, np.zeros((len(test.y), 1)), test)

    def loss(self, scores: Any, data: Dataset) -> Any:
        """1 - score, or an error as a share of a constant guess's, so that alpha suits any unit."""
        error = data.remember(("constant error", self.name), lambda: self._constant_error(data.target))
        return scores / error if error else 1 - scores

    def _constant_error(self, target: Target) -> float | None:
        named = isinstance(self.scoring, str)
        if named and not self.scoring.startswith("neg_"):
            return None
        score = self.of_constant(target, target)
        # A scorer like R² gives a constant guess 0, but for rounding.
        return score if score < (0 if named else -1e-12) else None

    def _predictions(self, model: Any, X: Any, target: Target, metric: Metric) -> np.ndarray:
        """A fitted model's predictions of these rows, in the form that the metric takes."""
        if target.classes is None:
            return model.predict(X)
        if metric.output == "label":
            return target.positions(model.predict(X))
        seen = target.positions(model.classes_)
        if metric.output == "margin" and hasattr(model, "decision_function"):
            return model.decision_function(X) * (1 if seen[-1] else -1)
        if not hasattr(model, "predict_proba"):
            raise ValueError(f"scoring {self.scoring!r} needs probabilities, and the estimator gives none.")
        shares = np.zeros((len(target.y), len(target.classes)))
        shares[:, seen] = model.predict_proba(X)
        if metric.output == "brier":
            return 1 - 2 * shares[np.arange(len(target.y)), target.y] + (shares**2).sum(axis=1)
        return shares[:, -1] if metric.output == "margin" else shares


def scores_regression(scoring: Any) -> bool | None:
    """Whether a `scoring` is for regression, or None if it does not tell. An unknown name is refused."""
    if scoring is not None and not callable(scoring) and scoring not in get_scorer_names():
        raise ValueError(
            f"Unknown scoring {scoring!r}. Give one scorer, or one of scikit-learn's names for them, "
            f"such as: {', '.join(METRICS)}."
        )
    metric = Score(scoring).metric
    return None if metric is None else metric.output == "value"
