"""The booster as scikit-learn estimators. A fitted one holds only arrays."""

from dataclasses import fields
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fs_automl.checks import check_integer, check_number, seed_of
from fs_automl.data.target import checked_weights
from fs_automl.models.boosting import kernels
from fs_automl.models.boosting.bins import MAX_BINS, Binned, Binner
from fs_automl.models.boosting.booster import MAX_LEAVES, Booster, Settings, standardised
from fs_automl.models.boosting.instructions import WORD

_PREDICTED_ROWS = 4096  # So many rows, and so many of their outputs,
_PREDICTED_CELLS = 2**16  # stay in the CPU's cache while all trees pass over them.


class Training(NamedTuple):
    """All of a fit that does not depend on which columns are used."""

    binner: Binner
    binned: Binned
    booster: Booster
    classes: np.ndarray | None
    outputs: np.ndarray  # Turns the booster's outputs into the estimator's: their positions,
    factor: float  # their scale
    offset: float  # and their centre.


class BoostedTrees(BaseEstimator):
    """Gradient-boosted trees on binned columns, with gaps and categories.

    Each tree is grown on a sample of the rows and columns, and its leaves are then fitted to all rows. The
    penalty and the least gain are relative to the noise that is left, so one setting suits clean and noisy
    tables.

    Parameters
    ----------
    learning_rate : float, default=0.06
        The share of each tree's Newton step that is taken.
    max_iter : int, default=200
        The number of trees. With many classes, one tree serves them all.
    max_leaf_nodes : int, default=15
        The most leaves of a tree, from 2 to 256.
    max_depth : int or None, default=None
        The most splits above a leaf.
    min_samples_leaf : int, default=5
        The fewest rows in a leaf. For classes, rows are counted by their share of the hessian.
    l2_regularization : float, default=2.0
        The penalty on leaf values, in units of the residual variance.
    min_gain : float, default=3.5
        The least gain of a split below the root, as a multiple of what chance gives a fixed split.
    subsample : float, default=0.625
        The share of the rows on which a tree is grown. It is rounded to sixteenths.
    max_features : float, default=0.5
        The share of the columns that a tree may use. It gets at least six.
    max_bins : int, default=63
        The most bins for a column of numbers, from 2 to 63.
    categorical_features : sequence of int or None, default=None
        The positions of the columns whose numbers are codes of levels.
    random_state : int, Generator or None, default=None
        Seeds the samples.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gain of all splits.
    n_iter_ : int
        The number of trees.
    baseline_ : ndarray of shape (n_outputs,)
        The raw prediction before the first tree.
    splits_ : ndarray of shape (max_iter, max_leaf_nodes - 1, 3)
        A leaf, a column, and a bit for each bin. Split s moves the leaf's rows in those bins to leaf s + 1.
    values_ : ndarray of shape (max_iter, max_leaf_nodes, n_outputs)
        What each leaf adds to the raw prediction.
    binner_ : Binner
        The edges of the bins.
    """

    def __init__(
        self,
        *,
        learning_rate: float = 0.06,
        max_iter: int = 200,
        max_leaf_nodes: int = 15,
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        l2_regularization: float = 2.0,
        min_gain: float = 3.5,
        subsample: float = 0.625,
        max_features: float = 0.5,
        max_bins: int = MAX_BINS,
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.min_gain = min_gain
        self.subsample = subsample
        self.max_features = max_features
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the trees.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers, in which NaN is a gap.
        y : array-like of shape (n_samples,)
            The labels or targets.
        sample_weight : array-like of shape (n_samples,), default=None
            What each row counts, relative to the others.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        if is_classifier(self):
            check_classification_targets(y)
        return self.fit_columns(self.training(X, y, checked_weights(sample_weight, len(y))))

    def settings(self) -> Settings:
        """The checked parameters of the trees."""
        check_number("learning_rate", self.learning_rate, 1e-6, 1)
        check_integer("max_iter", self.max_iter, 1)
        check_integer("max_leaf_nodes", self.max_leaf_nodes, 2, MAX_LEAVES)
        check_integer("max_depth", self.max_depth, 1, optional=True)
        check_integer("min_samples_leaf", self.min_samples_leaf, 1)
        check_number("l2_regularization", self.l2_regularization, 0)
        check_number("min_gain", self.min_gain, 0)
        check_number("subsample", self.subsample, 0.01, 1)
        check_number("max_features", self.max_features, 1e-6, 1)
        check_integer("max_bins", self.max_bins, 2, MAX_BINS)
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def training(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Training:
        """Bin checked arrays, once for fits on any of their columns."""
        settings = self.settings()
        categories = [] if self.categorical_features is None else self.categorical_features
        for column in categories:
            check_integer("each of categorical_features", column, 0, X.shape[1] - 1)
        weights = np.ones(len(y)) if weights is None else weights
        classes = None
        outputs = np.zeros(1, np.intp)
        if is_classifier(self):
            # Classes are numbered as they appear, so that their spelling does not change the model.
            y, seen = pd.factorize(y)
            classes, order = np.unique(seen, return_index=True)
            outputs = order if len(classes) > 2 else outputs
            factor = -1.0 if order.tolist() == [1, 0] else 1.0
            offset = 0.0
        else:
            y, offset, factor = standardised(np.asarray(y, float), weights)
        binner = Binner(self.max_bins)
        binned = binner.fit_transform(X, categories, y, weights)
        rng = np.random.default_rng(seed_of(self.random_state))
        booster = Booster(y, 0 if classes is None else max(len(classes), 2), weights, settings, rng)
        return Training(binner, binned, booster, classes, outputs, factor, offset)

    def fit_columns(self, training: Training, columns: np.ndarray | None = None) -> Self:
        """Become the model that `fit` gives on these columns of a training set, or on all of them."""
        binned = training.binned if columns is None else training.binned.select(columns)
        self.binner_ = training.binner if columns is None else training.binner.select(columns)
        self.n_features_in_ = len(binned.bins)
        if training.classes is not None:
            self.classes_ = training.classes
        trees, _ = training.booster.fit(binned, np.arange(self.n_features_in_))
        self.n_iter_ = len(trees.splits)
        self.splits_ = trees.splits
        self.values_ = trees.values.take(training.outputs, axis=2).astype(float) * training.factor
        self.baseline_ = training.booster.baseline[training.outputs] * training.factor + training.offset
        gains = trees.importances(self.n_features_in_)
        self.feature_importances_ = gains / (gains.sum() or 1)
        return self

    def _raw_predictions(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        predictions = np.empty((len(X), len(self.baseline_)))
        step = min(_PREDICTED_ROWS, WORD * (1 + _PREDICTED_CELLS // WORD // len(self.baseline_)))
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            bins = self.binner_.transform(X[rows])
            totals = np.tile(self.baseline_, (bins.shape[1], 1))
            kernels.add_predictions(bins, self.splits_, self.values_, totals)
            predictions[rows] = totals[: len(X) - start]
        return predictions

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostingClassifier(ClassifierMixin, BoostedTrees):
    """Gradient-boosted trees with log loss. `BoostedTrees` describes the parameters."""

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of the second of two classes, or a column of logits for each of many."""
        raw = self._raw_predictions(X)
        return raw[:, 0] if raw.shape[1] == 1 else raw

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return softmax(self._logits(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        best = self._logits(X).argmax(axis=1)
        return self.classes_[best]

    def _logits(self, X: Any) -> np.ndarray:
        raw = self._raw_predictions(X)
        return np.column_stack([np.zeros(len(raw)), raw]) if len(self.classes_) == 2 else raw


class BoostingRegressor(RegressorMixin, BoostedTrees):
    """Gradient-boosted trees with squared error. `BoostedTrees` describes the parameters."""

    def predict(self, X: Any) -> np.ndarray:
        """The predicted targets."""
        return self._raw_predictions(X)[:, 0]
