"""Scores of other subsets on an outer fold: its own at other sizes, and with one column more or less."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Self

import numpy as np

from fs_automl.data.columns import Columns
from fs_automl.data.dataset import Dataset
from fs_automl.data.outliers import without_sentinels
from fs_automl.evaluation.effort import Effort
from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.folds import Fold
from fs_automl.evaluation.substitutes import with_substitutes
from fs_automl.metrics.limits import within_limits
from fs_automl.metrics.score import Score
from fs_automl.models.validation import Validation
from fs_automl.selection.selector import FeatureSelector


@dataclass(frozen=True, eq=False)
class Variants:
    """What every fold is asked to score.

    Attributes
    ----------
    sizes : ndarray of int
        Those of the size curve's rows.
    rows, columns : ndarray of int
        The rows of the curve and the columns that can be afforded, the most wanted first.
    support : ndarray of bool
        The delivered selection.
    groups, units : ndarray of int
        A number for each column, which it shares with its substitutes, and with its `feature_groups`.
    """

    sizes: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    support: np.ndarray
    groups: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, result: Evidence, selector: FeatureSelector, data: Dataset, effort: Effort) -> Self:
        """Plan the work for a result. `selector` has its constraints."""
        units = _units(selector, data)
        ranking = result.profile.ranking
        sizes = result.profile.curve["n_features"].to_numpy()
        free = ranking[~required_columns(selector, data)[ranking]]
        rows, columns = effort.share(sizes, result.n_selected, free)
        return cls(sizes, rows, columns, result.support, result.substitute_groups, units)


@dataclass(frozen=True, eq=False)
class FoldScorer:
    """Scores many subsets on one fold, as the fold's model of each would score.

    Attributes
    ----------
    selector : FeatureSelector
        It has the parameters that the fold tuned.
    decision_weights : tuple of float
        The threshold that the fold chose on its training rows.
    """

    selector: FeatureSelector
    fold: Fold
    decision_weights: tuple[float, ...]

    def complete(self, variants: Variants, data: Dataset, deadline: float = inf) -> Fold:
        """The fold with its gains, and with its size curve unless it has one."""
        fold = self.fold
        subsets = np.zeros((0, data.n_columns), bool)
        if fold.curve_scores is None:
            subsets = self.selector.subsets(data.take(fold.train), variants.sizes)
        rows = variants.rows[: len(subsets)]

        # The fold takes the delivered ones of any substitutes, so that a gain is not split between twins.
        touched = with_substitutes(np.array([fold.support, variants.support]), variants.groups).all(axis=0)
        base = np.where(touched, variants.support, fold.support)
        unit = variants.units[variants.columns, None] == variants.units
        scores = self.scores(np.vstack([subsets[rows], base, base | unit, base & ~unit]), data, deadline)
        with_it, without = scores[len(rows) + 1 :].reshape(2, -1)
        gains = np.full(data.n_columns, np.nan)
        gains[variants.columns] = with_it - without
        if not len(subsets):
            return replace(fold, gains=gains)

        curve = np.full(len(subsets), np.nan)
        curve[rows] = scores[: len(rows)]
        curve[(subsets == fold.support).all(axis=1)] = fold.scores["tuned"]
        return replace(
            fold, curve_subsets=list(map(np.flatnonzero, subsets)), curve_scores=curve, gains=gains
        )

    def scores(self, masks: np.ndarray, data: Dataset, deadline: float = inf) -> np.ndarray:
        """Score the masks in turn. One that is too small for the model, or that comes too late, gets NaN."""
        keys = [mask.tobytes() for mask in masks]
        scores = {}
        fewest = self.selector.min_features
        if fewest == 1:
            scores[bytes(data.n_columns)] = self.fold.scores["constant"]
        wanted = {key: mask for key, mask in zip(keys, masks, strict=True) if mask.sum() >= fewest}
        if wanted and time.time() < deadline:
            distinct = np.array(list(wanted.values()))
            used = distinct.any(axis=0)
            validation = self._validation(data, used)
            found: list[float] = []
            for batch in np.array_split(distinct[:, used], len(distinct) if isfinite(deadline) else 1):
                if time.time() > deadline:
                    break
                found += validation.scores(np.ascontiguousarray(batch)).tolist()
            name = Score(self.selector.scoring).name
            scores |= {key: within_limits(score, name) for key, score in zip(wanted, found, strict=False)}
        return np.array([scores.get(key, np.nan) for key in keys])

    def _validation(self, data: Dataset, columns: np.ndarray) -> Validation:
        """A validation of one split, whose encoder and threshold know nothing of the test rows."""
        train = data.take(self.fold.train)
        score = replace(self.selector.score_for(train), decision_weights=self.decision_weights)
        family = self.selector.family(train).limited_to(len(train))
        rows = np.union1d(self.fold.train, self.fold.test)
        known = np.searchsorted(rows, self.fold.train)
        both = replace(data.take(rows).select(columns), known_rows=known)
        if score.is_for_named_model and data.classes is None:
            y = both.y.copy()
            y[known] = without_sentinels(train.y)
            both = replace(both, target=replace(both.target, y=y))
        split = known, np.searchsorted(rows, self.fold.test)
        return family.validation(both, score, [split], self.selector.random_state, None)


def effort_of(selectors: Sequence[FeatureSelector], folds: Sequence[Fold], data: Dataset) -> Effort:
    """What the folds' models cost. Each fold may have its own family."""
    families = [selector.family(data) for selector in selectors]
    selected = round(float(np.mean([fold.support.sum() for fold in folds])))
    return Effort(families, max(fold.n_train for fold in folds), selected)


def required_columns(selector: FeatureSelector, data: Dataset) -> np.ndarray:
    """The mask of the columns that `keep` names, with the rest of their `feature_groups`."""
    units = _units(selector, data)
    return np.isin(units, units[Columns(data.table.labels).positions("keep", selector.keep)])


def _units(selector: FeatureSelector, data: Dataset) -> np.ndarray:
    units = np.arange(data.n_columns)
    for group in filter(len, Columns(data.table.labels).groups(selector.feature_groups)):
        units[group] = min(group)
    return units
