"""Scores of other subsets on an outer fold: its own at other sizes, and with one column more or less."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Any, Self

import numpy as np

from fs_automl.data.columns import Columns
from fs_automl.data.dataset import Dataset
from fs_automl.data.outliers import without_sentinels
from fs_automl.data.splits import Pairs
from fs_automl.evaluation.effort import Effort
from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.folds import Fold
from fs_automl.evaluation.substitutes import with_substitutes
from fs_automl.metrics.limits import within_limits
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.clock import is_past

_MOST_MASK_CELLS = 10_000_000
_OfMasks = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Variants:
    """What every fold is asked to score.

    Attributes
    ----------
    sizes : ndarray of int
        Those of the size curve's rows.
    rows : ndarray of int
        The rows of the curve that can be afforded, the most wanted first.
    scored_columns, smooth_columns : ndarray of int
        The columns whose gains in score, and whose savings of the smooth loss, can be afforded.
    support : ndarray of bool
        The delivered selection.
    groups, units : ndarray of int
        A number for each column, which it shares with its substitutes, and with its `feature_groups`.
    """

    sizes: np.ndarray
    rows: np.ndarray
    scored_columns: np.ndarray
    smooth_columns: np.ndarray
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
        free = free[: max(1, _MOST_MASK_CELLS // data.n_columns)]
        rows, n_gains = effort.for_scores(sizes, result.n_selected)
        return cls(
            sizes,
            rows,
            free[:n_gains],
            free[: effort.for_losses()],
            result.support,
            result.substitute_groups,
            units,
        )

    def with_and_without(self, support: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A fold's selection with each of the columns, and in the next row without it."""
        # The fold takes the delivered ones of any substitutes, so that a gain is not split between twins.
        in_both = with_substitutes(np.array([support, self.support]), self.groups).all(axis=0)
        base = np.where(in_both, self.support, support)
        units = self.units[columns, None] == self.units
        return np.stack([base | units, base & ~units], axis=1).reshape(-1, len(base))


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
        """The fold with each column's gain and saved loss, and with its size curve unless it has one."""
        fold = self.fold
        subsets = np.zeros((0, data.n_columns), bool)
        if fold.curve_scores is None:
            subsets = self.selector.subsets(data.take(fold.train), variants.sizes)
        rows = variants.rows[: len(subsets)]
        pairs = variants.with_and_without(fold.support, variants.scored_columns)
        scores = self._scores(np.vstack([subsets[rows], pairs]), data, deadline)
        losses = self._row_losses(
            variants.with_and_without(fold.support, variants.smooth_columns), data, deadline
        )
        saved = losses[1::2] - losses[::2]

        figures = np.full((3, data.n_columns), np.nan)
        figures[0, variants.scored_columns] = scores[len(rows) :: 2] - scores[len(rows) + 1 :: 2]
        figures[1, variants.smooth_columns] = saved.sum(axis=1)
        # Rows that depend on each other vary less within a fold than folds do.
        variances = saved.var(axis=1) * saved.shape[1] if data.splitter.rows_are_independent else 0
        figures[2, variants.smooth_columns] = variances
        fold = replace(fold, gains=figures[0], saved_losses=figures[1], saved_loss_variances=figures[2])
        if not len(subsets):
            return fold

        curve = np.full(len(subsets), np.nan)
        curve[rows] = scores[: len(rows)]
        curve[(subsets == fold.support).all(axis=1)] = fold.scores["tuned"]
        return replace(fold, curve_subsets=list(map(np.flatnonzero, subsets)), curve_scores=curve)

    def _scores(self, masks: np.ndarray, data: Dataset, deadline: float) -> np.ndarray:
        """The user's score of each mask. One that is too small for the model, or comes too late, gets NaN."""
        train = data.take(self.fold.train)
        score = replace(self.selector.score_for(train), decision_weights=self.decision_weights)
        family = self.selector.family(train).limited_to(len(train))
        if score.is_for_named_model and data.classes is None:
            y = data.y.copy()
            y[self.fold.train] = without_sentinels(train.y)
            data = replace(data, target=replace(data.target, y=y))

        def scorer(columns: np.ndarray) -> _OfMasks:
            both, splits = self._one_split(data, columns)
            return family.validation(both, score, splits, self.selector.random_state, None).scores

        # A user's own estimator may be unable to do with fewer columns than `min_features`.
        fewest = 1 if family.named else self.selector.min_features
        found = _in_turn(scorer, masks[masks.sum(axis=1) >= fewest], deadline)
        empty = self.fold.scores["constant"]
        scores = [found.get(mask.tobytes(), np.nan) if mask.any() else empty for mask in masks]
        return np.array([within_limits(value, score.name) for value in scores])

    def _row_losses(self, masks: np.ndarray, data: Dataset, deadline: float) -> np.ndarray:
        """Each test row's part in the smooth loss of each mask, where a constant guess's sum to 1."""
        train = data.take(self.fold.train)

        def scorer(columns: np.ndarray) -> _OfMasks:
            both, splits = self._one_split(data.for_search(), columns)
            score = self.selector.score_for(train)
            family = self.selector.family(train)
            return family.guide(both, score, splits, self.selector.random_state, None).row_losses

        found = _in_turn(scorer, masks[masks.any(axis=1)], deadline)
        n_parts = len(next(iter(found.values()), [0]))
        losses = np.full((len(masks), n_parts), np.nan)
        for row, mask in enumerate(masks):
            losses[row] = found.get(mask.tobytes(), np.nan) if mask.any() else 1 / n_parts
        return losses

    def _one_split(self, data: Dataset, columns: np.ndarray) -> tuple[Dataset, Pairs]:
        """The fold's rows as a dataset with one split, whose encoder knows nothing of the test rows."""
        rows = np.union1d(self.fold.train, self.fold.test)
        known = np.searchsorted(rows, self.fold.train)
        splits = [(known, np.searchsorted(rows, self.fold.test))]
        both = data.take(rows).select(columns)
        return replace(both, known_rows=known, splitter=replace(both.splitter, cv=splits)), splits


def effort_of(selectors: Sequence[FeatureSelector], folds: Sequence[Fold], data: Dataset) -> Effort:
    """What the folds' models cost. Each fold may have its own family."""
    families = [selector.family(data) for selector in selectors]
    selected = round(float(np.mean([fold.support.sum() for fold in folds])))
    return Effort(families, max(fold.n_train for fold in folds), selected)


def required_columns(selector: FeatureSelector, data: Dataset) -> np.ndarray:
    """The mask of the columns that `keep` names, with the rest of their `feature_groups`."""
    if selector.keep is None:
        return np.zeros(data.n_columns, bool)
    units = _units(selector, data)
    return np.isin(units, units[Columns(data.table.labels).positions("keep", selector.keep)])


def _units(selector: FeatureSelector, data: Dataset) -> np.ndarray:
    units = np.arange(data.n_columns)
    if selector.feature_groups is not None:
        for group in filter(len, Columns(data.table.labels).groups(selector.feature_groups)):
            units[group] = min(group)
    return units


def _in_turn(
    scorer: Callable[[np.ndarray], _OfMasks], masks: np.ndarray, deadline: float
) -> dict[bytes, Any]:
    """Evaluate each distinct mask until the deadline. `scorer` is set up on just the columns in use."""
    wanted = {mask.tobytes(): mask for mask in masks}
    if not wanted or is_past(deadline):
        return {}
    distinct = np.array(list(wanted.values()))
    used = np.asarray(distinct.any(axis=0))
    evaluate = scorer(used)
    found: list[Any] = []
    for batch in np.array_split(distinct.compress(used, axis=1), len(distinct) if isfinite(deadline) else 1):
        if is_past(deadline):
            break
        found.extend(evaluate(batch))
    return dict(zip(wanted, found, strict=False))
