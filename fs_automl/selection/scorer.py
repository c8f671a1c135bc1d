"""The fitness on its own, for those who bring their own search."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from fs_automl.autologging import without_autologging
from fs_automl.checks import seed_of
from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Pairs, Splitter
from fs_automl.metrics.score import Score
from fs_automl.models.family import ModelOptions
from fs_automl.models.registry import family_of
from fs_automl.selection.task import wants_regression


class SubsetScorer:
    """The cross-validated error of subsets of columns: `1 - cross_val_score(...).mean()` for each mask.

    Values are used as given, without scaling. An empty mask has an infinite error.

    Parameters
    ----------
    X : DataFrame, array or sparse matrix of shape (n_samples, n_features)
        The table.
    y : array-like of shape (n_samples,)
        The labels, or the numbers to predict.
    cv : int, splitter or iterable, default=5
        As in `cross_val_score`, so a number of folds is not shuffled. With `groups`, folds keep them whole.
    n_neighbors : int, default=5
        As in `KNeighborsClassifier`.
    n_jobs : int, default=1
        Threads for a compiled model, and processes for any other.
    random_state : int, RandomState or None, default=0
        Seeds the order of distance ties, and a splitter or estimator that has no seed.
    estimator : str or estimator, default=None
        "knn", "svm", "linear", "forest", "boosting", or any estimator. None is the compiled KNN.
    scoring : str or callable, default=None
        As in `cross_val_score`, so no threshold is moved. None is accuracy, or R² for regression.
    weights : {"uniform", "distance"}, default="uniform"
        As in `KNeighborsClassifier`.
    task : {"classification", "regression"}, default=None
        For where `y`, `scoring` and `estimator` leave it open.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay on one side of every split.
    sample_weight : array-like of shape (n_samples,), default=None
        Weighs the score, and goes to an estimator that takes it.
    pos_label : label, default=None
        The class that a two-class score is about. None is 1 or True, or else the rarer.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> scorer = SubsetScorer(*load_iris(return_X_y=True))
    >>> sepals, petals = scorer([[True, True, False, False], [False, False, True, True]])
    >>> bool(petals < 0.05 < sepals)
    True
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        cv: Any = 5,
        n_neighbors: int = 5,
        n_jobs: int | None = 1,
        random_state: Any = 0,
        *,
        estimator: Any = None,
        scoring: Any = None,
        weights: str = "uniform",
        task: str | None = None,
        groups: Any = None,
        sample_weight: Any = None,
        pos_label: Any = None,
    ) -> None:
        seed = seed_of(random_state)
        regression = wants_regression(estimator, task, scoring)
        cv = 5 if cv is None else cv
        data = Dataset.of(X, y, groups, sample_weight, regression=regression, cv=cv, pos_label=pos_label)
        regression = data.classes is None
        splitter = data.splitter
        if groups is None and isinstance(cv, Integral):
            splitter = Splitter.of(check_cv(cv, data.y, classifier=not regression), data.y)
        splits = splitter.splits(seed)
        score = Score.of(scoring or ("r2" if regression else "accuracy"), data.target)
        family = family_of(estimator, ModelOptions(regression, score, None, n_neighbors, weights))
        score.check(data)
        family.check(data, score)
        self.n_features = data.n_columns
        self._validation = family.validation(data, score, splits, seed, n_jobs)

    def __call__(self, masks: Any) -> np.ndarray:
        """The error of each row of `masks`, or of one mask."""
        return 1 - self.scores(masks)

    def scores(self, masks: Any) -> np.ndarray:
        """The scores themselves, which keep their precision when they are tiny."""
        masks = np.asarray(masks)
        if masks.ndim == 1:
            return self.scores(masks[None])[0]
        if masks.shape[1:] != (self.n_features,):
            raise ValueError(f"masks has shape {masks.shape}, not (masks, {self.n_features}).")
        if masks.dtype != bool and not np.isin(masks, (0, 1)).all():
            raise ValueError("masks must hold booleans, or zeros and ones.")
        masks = np.ascontiguousarray(masks, bool)
        scores = np.full(len(masks), -np.inf)
        filled = masks.any(axis=1)
        if filled.any():
            with without_autologging():
                scores[filled] = self._validation.scores(masks[filled])
        return scores

    @property
    def splits(self) -> Pairs:
        """The (train, test) pairs. A KNN's distance ties go to the row that comes first in `train`."""
        return self._validation.pairs()
