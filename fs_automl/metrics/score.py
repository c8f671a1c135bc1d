"""How a prediction is scored."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.metrics import class_likelihood_ratios, get_scorer, get_scorer_names

from fs_automl.data.dataset import Dataset
from fs_automl.data.target import Target
from fs_automl.metrics.batched import METRICS, Metric, Truth
from fs_automl.metrics.constant import ConstantClassifier
from fs_automl.metrics.decision import Thresholded, class_weights, exponents_for, thresholded

DOMINANT_SHARE = 0.8
"""A class with more of the rows than this makes balanced accuracy the default."""
_BY_FREQUENCY = (
    *("accuracy", "f1_micro", "precision_micro", "recall_micro"),
    *("f1_weighted", "recall_weighted", "neg_brier_score", "neg_log_loss"),
)
_LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")
_ABOUT_ONE_CLASS = ("f1", "precision", "recall", "jaccard", "average_precision", *_LIKELIHOOD_RATIOS)
_OF_REGRESSION = re.compile(
    r"(make_scorer\()?(neg_)?(r2|explained_variance|max_error|d2_(absolute|pinball|tweedie)|median_absolute"
    r"|(root_)?mean_(squared|absolute|poisson|gamma|tweedie|pinball))"
)


@dataclass(frozen=True)
class Score:
    """A `scoring` as `cross_val_score` takes it: a name or a scorer. Higher is better."""

    scoring: Any
    notes: tuple[str, ...] = ()
    is_for_named_model: bool = False
    """Whether the model is left to us, so that it is made to suit the score."""
    exponents: tuple[float, ...] = ()
    """Those of `fs_automl.metrics.decision` to choose among. With none, the estimator decides the class."""
    decision_weights: tuple[float, ...] = ()
    """A weight for each class that was settled beforehand, to use in place of the `exponents`."""
    imbalance: float = 1.0
    """If the score weighs classes alike, the rows of the commonest class for each row of the next.

    It is at most the number of rows of that next class.
    """

    @classmethod
    def of(cls, scoring: Any, target: Target) -> Self:
        """None is accuracy, balanced accuracy where one class dominates, or R² for regression."""
        if target.classes is None:
            return cls("r2" if scoring is None else scoring)
        score = cls._for_classes(scoring, target)
        if not score.weighs_classes_alike(target):
            return score
        second, first = np.sort(np.bincount(target.y, minlength=2))[-2:]
        return replace(score, imbalance=float(min(first / max(second, 1), max(second, 1))))

    @classmethod
    def _for_classes(cls, scoring: Any, target: Target) -> Self:
        assert target.classes is not None
        if scoring is None:
            if (share := np.bincount(target.y).max() / len(target.y)) <= DOMINANT_SHARE:
                return cls("accuracy")
            note = f"The score is balanced accuracy, because one class has {share:.0%} of the rows."
            return cls("balanced_accuracy", (note,))
        if scoring in ("roc_auc", *_ABOUT_ONE_CLASS) and len(target.classes) > 2:
            other = f"{scoring}_macro" if f"{scoring}_macro" in METRICS else "roc_auc_ovr"
            raise ValueError(
                f"scoring {scoring!r} is for two classes, and y has {len(target.classes)}: use {other}."
            )
        if scoring not in _ABOUT_ONE_CLASS:
            return cls(scoring)
        label = target.classes[target.positive].item()
        return cls(scoring, (f"The positive class of {scoring} is {label!r}. Give pos_label to change it.",))

    def for_named_model(self, target: Target) -> Self:
        """The score of a model that is left to us, which includes a threshold that suits it."""
        exponents = () if target.classes is None else exponents_for(self.scoring, target.y, target.weights)
        if exponents == (0,) and target.labels.dtype.kind in "biuf":
            exponents = ()  # Numbers have no spelling, so a tie goes to the lower, as in scikit-learn.
        return replace(self, is_for_named_model=True, exponents=exponents)

    @property
    def name(self) -> str:
        scoring = self.scoring
        return scoring if isinstance(scoring, str) else getattr(scoring, "__name__", None) or repr(scoring)

    @property
    def metric(self) -> Metric | None:
        """The batched form of `scoring`, with any threshold, if it has one."""
        metric = self._plain_metric
        return thresholded(metric, self._rules) if metric and self._moves_threshold else metric

    @property
    def is_about_one_class(self) -> bool:
        """Whether it matters which class is the positive one."""
        return self.scoring in _ABOUT_ONE_CLASS

    @property
    def _plain_metric(self) -> Metric | None:
        return METRICS.get(self.scoring) if isinstance(self.scoring, str) else None

    @property
    def _moves_threshold(self) -> bool:
        return any(self.exponents) and (self._plain_metric is None or self._plain_metric.output == "label")

    def _rules(self, y: np.ndarray, weights: np.ndarray | None, n_classes: int) -> np.ndarray:
        """The class weights to choose among, for a model of these class codes."""
        if self.decision_weights:
            return np.array([self.decision_weights])
        return np.array([class_weights(y, weights, n_classes, exponent) for exponent in self.exponents])

    def check(self, data: Dataset) -> None:
        """Refuse a score that cannot tell a right prediction from a wrong one on the splits' test rows."""
        if not data.splitter.tests_single_rows:
            return
        ends = data.y.argmin(), data.y.argmax()
        scores = np.full((2, 2), np.nan)
        with warnings.catch_warnings(), suppress(ValueError):
            warnings.simplefilter("ignore")
            for tested, guessed in np.ndindex(2, 2):
                guess = _usual_guess(data.target.take(np.array([ends[guessed]])))
                row = data.target.take(np.array([ends[tested]]))
                scores[tested, guessed] = self.of_model(guess, np.zeros((1, 1)), row)
        if np.isnan(scores).any() or (scores[:, 0] == scores[:, 1]).all():
            other = "neg_mean_squared_error" if data.classes is None else "accuracy"
            name = "R²" if self.name == "r2" else self.name
            raise ValueError(f"{name} needs two test rows in a split: choose another cv, or {other}.")

    def is_defined_on(self, target: Target) -> bool:
        """ROC AUC is undefined on rows of one class, and a mean over splits leaves those out."""
        return not self.name.startswith("roc_auc") or np.ptp(target.y) > 0

    def is_telling_on(self, target: Target) -> bool:
        """Whether these rows can test a model. On one class alone, a constant guess's recall is perfect."""
        return not self.weighs_classes_alike(target) or np.ptp(target.y) > 0

    def weighs_classes_alike(self, target: Target) -> bool:
        """Whether a rare class matters to the score beyond its share of the rows."""
        return target.classes is not None and self.scoring not in _BY_FREQUENCY

    def row_weights(self, target: Target, fewest: int) -> np.ndarray:
        """What each row matters to the score. A class of under `fewest` rows counts as one of that many."""
        weights = np.ones(len(target.y)) if target.weights is None else target.weights
        if not self.weighs_classes_alike(target):
            return weights
        return weights / np.maximum(np.bincount(target.y, weights), fewest * weights.mean())[target.y]

    def of_model(self, model: Any, X: Any, target: Target, weights: np.ndarray | None = None) -> float:
        """The score of a fitted model on these rows. Any class `weights` decide its predicted classes."""
        model = model if weights is None else Thresholded(model, weights)
        if metric := self._plain_metric:
            return float(metric.score(_one_split(target), self.predictions(model, X, target)[None])[0])
        if self.scoring in _LIKELIHOOD_RATIOS:
            return self._likelihood_ratio(model, X, target)
        weighted = {} if target.weights is None else {"sample_weight": target.weights}
        return float(get_scorer(self.scoring)(model, X, target.labels, **weighted))

    def of_thresholds(self, model: Any, X: Any, target: Target, training: Target) -> np.ndarray:
        """A score for each of the `exponents`, or one if they play no part. `training` gives the shares."""
        if not self._moves_threshold or not hasattr(model, "predict_proba") or target.classes is None:
            return np.array([self.of_model(model, X, target)])
        seen = target.positions(model.classes_)
        rules = self._rules(training.y, training.weights, len(target.classes))
        if metric := self._plain_metric:
            labels = seen[(model.predict_proba(X) * rules[:, None, seen]).argmax(axis=-1)]
            return metric.score(_one_split(target), labels)
        return np.array([self.of_model(model, X, target, weights[seen]) for weights in rules])

    def of_constant(self, train: Target, test: Target) -> float:
        """The score of the `constant_model` on other rows."""
        return self.of_model(self.constant_model(train), np.zeros((len(test.y), 1)), test)

    def constant_model(self, train: Target) -> Any:
        """A model that always guesses the training rows' mean, or the class that scores best on them."""
        guess = _usual_guess(train)
        if train.classes is not None and len(train.classes) == 2 and self.weighs_classes_alike(train):
            # F1 is 0 for a guess that flags nobody, and any noise would beat that.
            guesses = [guess, ConstantClassifier.of(train, 1 - guess.guess_)]
            X = np.zeros((len(train.y), 1))
            with warnings.catch_warnings(), suppress(ValueError):
                warnings.simplefilter("ignore")
                guess = max(guesses, key=lambda model: round(self.of_model(model, X, train), 12))
        return guess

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

    def _likelihood_ratio(self, model: Any, X: Any, target: Target) -> float:
        assert target.classes is not None
        labels = target.classes[[1 - target.positive, target.positive]]
        ratios = class_likelihood_ratios(
            target.labels, model.predict(X), labels=labels, sample_weight=target.weights
        )
        return float(ratios[0] if self.scoring == _LIKELIHOOD_RATIOS[0] else -ratios[1])

    def predictions(self, model: Any, X: Any, target: Target) -> np.ndarray:
        """A fitted model's predictions of these rows, in the form that the batched `scoring` takes."""
        metric = METRICS[self.scoring]
        if target.classes is None:
            return np.ravel(model.predict(X))  # CatBoost gives a column.
        if metric.output == "label":
            return target.positions(np.ravel(model.predict(X)))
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
    if _OF_REGRESSION.match(Score(scoring).name):
        return True
    return False if isinstance(scoring, str) else None


def _usual_guess(target: Target) -> Any:
    if target.classes is not None:
        return ConstantClassifier.of(target)
    return DummyRegressor().fit(np.zeros((len(target.y), 1)), target.y, target.weights)


def _one_split(target: Target) -> Truth:
    return Truth.of(target, np.arange(len(target.y)), np.zeros(len(target.y), np.intp))
