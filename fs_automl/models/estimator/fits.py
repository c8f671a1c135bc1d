"""Fits of an estimator to some of the rows and columns of a dataset."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Pairs
from fs_automl.data.table import names_of
from fs_automl.data.target import Target
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import Encoded, TableEncoder
from fs_automl.models.estimator.composites import Followed, follow, uses_no_column
from fs_automl.models.estimator.fit_params import FitParams, with_labels
from fs_automl.models.estimator.labels import RelabelledClassifier
from fs_automl.models.estimator.subset import Subset
from fs_automl.models.fitting import fit_copy, libraries_of, parts_of
from fs_automl.models.validation import RefitValidation

_MOST_NAMES = 10


class SubsetFits:
    """Everything that refers to rows or columns is limited to those of each fit.

    Parameters
    ----------
    estimator : estimator
        Unfitted, with settings that were written for the user's whole X.
    data : Dataset
    encoded : Encoded
        The estimator's inputs for all of `data`, and the encoder that made them.
    kept : frozenset of str
        The columns that are in every subset.
    """

    def __init__(self, estimator: Any, data: Dataset, encoded: Encoded, kept: frozenset[str]) -> None:
        encoder, self.X = encoded
        self.owners = getattr(encoder, "owners_", np.arange(data.n_columns))
        self.target = data.target
        self._estimator = estimator
        self._names = data.table.names
        self._groups = data.groups
        self._all = subset_of(data, kept, encoder)
        self._params = FitParams(data, list(self._all.ordered_names()), encoder) if data.fit_params else None
        self._has_settings = follow(estimator, self._all).estimator is not estimator or bool(self._params)
        self._takes_only_codes = data.classes is not None and uses(estimator, "xgboost")

    def fit(self, X: Any, rows: np.ndarray, mask: np.ndarray) -> Any:
        """The model of these rows and columns, whose inputs X holds."""
        inputs = np.flatnonzero(mask[self.owners])
        target = self.target.take(rows)
        estimator, last = self._followed(inputs)
        if self._has_settings and uses_no_column(estimator, X):
            return fit_copy(DummyRegressor() if target.classes is None else DummyClassifier(), X, target)
        params = self._params.limited(rows, inputs, last, (X, target.labels)) if self._params else {}
        groups = None if self._groups is None else self._groups[rows]
        try:
            if self._takes_only_codes:
                return _fit_on_codes(estimator, X, target, groups, params)
            return fit_copy(estimator, X, target, groups, params)
        except Exception as error:
            names = [repr(self._names[index]) for index in np.flatnonzero(mask)]
            listed = ", ".join(names[:_MOST_NAMES]) + (", ..." if len(names) > _MOST_NAMES else "")
            error.add_note(f"{type(estimator).__name__} raised this on {len(rows):,} rows of {listed}.")
            if not mask.all():
                error.add_note("If it needs more columns, or certain ones, give min_features or keep.")
            raise

    def _followed(self, inputs: np.ndarray) -> Followed:
        if not self._has_settings:
            return Followed(self._estimator, self._all)
        return follow(self._estimator, replace(self._all, after=[self._all.after[index] for index in inputs]))


class EstimatorValidation(RefitValidation):
    def __init__(self, fits: SubsetFits, score: Score, pairs: Pairs, n_jobs: int | None) -> None:
        super().__init__(None, fits.X, fits.owners, fits.target, score, pairs, n_jobs)
        self._fits = fits

    def fit(self, X: Any, rows: np.ndarray, mask: np.ndarray) -> Any:
        return self._fits.fit(X, rows, mask)


def uses(estimator: Any, library: str) -> bool:
    return any(library in libraries_of(part) for part in parts_of(estimator))


def subset_of(data: Dataset, kept: frozenset[str], encoder: Any = None) -> Subset:
    """The columns of `data` among the user's, as this encoder gives them, or as they are."""
    names = data.table.names
    # A label that was named as a column of X is in neither of these, and no setting counts it.
    inputs = {*data.whole.table.names, *data.left_out}
    before = [name for name in names_of(data.user_columns) if name in inputs]
    subset = Subset(before, names, {}, frozenset(before), kept)
    if isinstance(encoder, TableEncoder):
        texts = frozenset(name for name, kind in zip(names, data.table.kinds, strict=True) if kind == "text")
        is_first = np.diff(encoder.owners_, prepend=-1) > 0
        after = [
            names[owner] if first else None for owner, first in zip(encoder.owners_, is_first, strict=True)
        ]
        return replace(subset, after=after, one_hot=texts)
    if encoder is None:
        return replace(subset, labels=dict(zip(names, data.table.labels, strict=True)))
    has_labels = getattr(encoder, "container_", "frame") == "frame"
    return replace(subset, labels=dict(zip(names, encoder.labels_, strict=True))) if has_labels else subset


def _fit_on_codes(estimator: Any, X: Any, target: Target, groups: Any, params: dict[str, Any]) -> Any:
    classes, codes = np.unique(target.labels, return_inverse=True)
    if classes.dtype.kind in "iu" and np.array_equal(classes, np.arange(len(classes))):
        return fit_copy(estimator, X, target, groups, params)
    coded = replace(target, y=codes, classes=np.arange(len(classes)))
    params = with_labels(params, lambda labels: np.searchsorted(classes, np.asarray(labels)))
    return RelabelledClassifier(fit_copy(estimator, X, coded, groups, params), classes)
