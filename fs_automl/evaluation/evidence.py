"""The figures of a result: what was selected, and how it scored on unseen rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isfinite
from typing import Any, Literal

import numpy as np
import pandas as pd

from fs_automl.data.splits import Pairs
from fs_automl.evaluation.design import Design
from fs_automl.evaluation.folds import METHODS, Fold, empty_fields
from fs_automl.evaluation.substitutes import Substitutes, with_substitutes
from fs_automl.metrics.limits import limits_of
from fs_automl.selection.profile import Profile
from fs_automl.stats import significance
from fs_automl.stats.intervals import Interval
from fs_automl.stats.significance import Significance
from fs_automl.tuning.trials import Search, Trial


@dataclass(eq=False, repr=False, kw_only=True)
class Evidence:
    """The part of a `TuneResult` that holds no row of the table. That class describes the attributes."""

    feature_names: list[str]
    n_rows: int
    task: Literal["classification", "regression"]
    scoring: str
    digest: str
    seed: int
    settings: dict[str, Any]
    algo: str
    best_params: dict[str, Any]
    best_trial: int | None
    search: Search
    splits: Pairs
    profile: Profile
    trials: list[Trial]
    importances: dict[str, float]
    folds: list[Fold]
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0
    interrupted: bool = False
    run_id: str | None = None
    run_url: str | None = None
    ui_command: str | None = None
    feature_labels: list[Hashable] = field(default_factory=list)
    left_out: list[tuple[Hashable, str]] = field(default_factory=list)
    likely_leaks: dict[str, str] = field(default_factory=dict)
    classes: list[Any] | None = None
    positive_class: Any = None
    family: str | None = None
    family_reason: str | None = None
    split_notes: list[str] = field(default_factory=list)
    design: Design | None = None
    required: np.ndarray | None = None
    substitutes: Substitutes | None = None
    feature_q_values: np.ndarray | None = None
    chosen_size: int | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Earlier releases pickled their cached tests, whose intervals could disagree with their verdicts.
        kept = {name: value for name, value in state.items() if name != "tests"}
        vars(self).update(empty_fields(self) | kept)

    @property
    def support(self) -> np.ndarray:
        """The mask of the selected columns, among those that took part."""
        return self.search.support

    @property
    def selected_features(self) -> list[Hashable]:
        """The labels of the selected columns, in the table's order."""
        return self.labels_at(np.flatnonzero(self.support))

    @property
    def n_selected(self) -> int:
        """The number of selected columns."""
        return int(self.support.sum())

    @property
    def ranking(self) -> list[Hashable]:
        """The labels of all features, best first. The selected ones lead."""
        return self.labels_at(self.profile.ranking)

    @property
    def q_values(self) -> pd.Series | None:
        """Each feature's q-value in a selection by `fdr`, and otherwise None."""
        if self.feature_q_values is None:
            return None
        return self._by_feature(self.feature_q_values, "q_value")

    @property
    def search_score(self) -> float:
        """The final search's own score. It chose the columns by this, so expect less on new rows."""
        return self.search.search_score

    @property
    def convergence(self) -> np.ndarray | None:
        """Rows of (evaluations, fitness, search score, size) of the final search, up to the selection."""
        return self.search.convergence

    @property
    def test_score(self) -> float | None:
        """The headline: the whole procedure's mean score on rows that no part of it saw."""
        return self.scores.get("tuned")

    @property
    def test_interval(self) -> Interval | None:
        """The 95% interval of `test_score`, within the score's range."""
        if self.chosen_size is not None and self.folds:
            (row,) = self.size_curve.query("n_features == @self.chosen_size").itertuples()
            return (row.test_low, row.test_high) if isfinite(row.test_low) else None
        return self._score_interval(self.fold_scores["tuned"].to_numpy()) if self.folds else None

    @property
    def all_features_score(self) -> float | None:
        """The mean score of all features on the same rows."""
        return self.scores.get("all_features")

    @property
    def fold_scores(self) -> pd.DataFrame:
        """A row for each outer fold, and a column for each of `METHODS` that was scored."""
        methods = [method for method in METHODS if all(method in fold.scores for fold in self.folds)]
        return pd.DataFrame([fold.scores for fold in self.folds], columns=methods, dtype=float)

    @property
    def scores(self) -> dict[str, float]:
        """Each method's mean score on unseen rows."""
        return self.fold_scores.mean().to_dict() if self.folds else {}

    @cached_property
    def tests(self) -> dict[str, Significance]:
        """The selection against each other method, by corrected t-tests.

        The verdict asks about the constant guess first and about all features only then, so those two tests
        need no correction. The other two get Holm's.
        """
        rivals = [method for method in self.scores if method != "tuned"]
        if all(fold.keeps_defaults for fold in self.folds) and "defaults" in rivals:
            rivals.remove("defaults")
        tests = {rival: self.compare("tuned", rival) for rival in rivals}
        searches = [rival for rival in rivals if rival in ("defaults", "random")]
        return tests | dict(
            zip(searches, significance.holm([tests[rival] for rival in searches]), strict=True)
        )

    @property
    def fold_masks(self) -> np.ndarray:
        """The selection of each outer fold, one in each row."""
        masks = [fold.support for fold in self.folds]
        return np.array(masks, bool).reshape(len(masks), len(self.feature_names))

    @property
    def frequency(self) -> pd.Series:
        """The share of the outer folds that selected each feature; without folds, of the trials' searches."""
        return self._by_feature(self._compared_masks().mean(axis=0), "frequency")

    @property
    def frequency_with_substitutes(self) -> pd.Series:
        """The share of them that selected each feature or a substitute for it."""
        masks = with_substitutes(self._compared_masks(), self.substitute_groups)
        return self._by_feature(masks.mean(axis=0), "frequency_with_substitutes")

    @property
    def stability(self) -> float | None:
        """Nogueira's index of the outer folds' selections: 1 if they agree, and about 0 by chance."""
        return significance.stability(self.fold_masks) if len(self.folds) > 1 else None

    @property
    def stability_with_substitutes(self) -> float | None:
        """The same index where a column and its substitutes count as one."""
        if len(self.folds) < 2 or self.substitutes is None:
            return None
        groups = self.substitute_groups
        return significance.stability(with_substitutes(self.fold_masks, groups)[:, np.unique(groups)])

    @property
    def substitute_groups(self) -> np.ndarray:
        """A number for each feature, which it shares with its substitutes."""
        if self.substitutes is None:
            return np.arange(len(self.feature_names))
        return self.substitutes.groups(self.profile.ranking)

    @property
    def size_curve(self) -> pd.DataFrame:
        """Smaller and larger subsets, with the score on unseen rows of the folds' own subsets of each size.

        Its columns are `n_features`, `cost`, `search_score`, `test_score`, `test_low`, `test_high` and
        `features`. A score that was not measured is NaN.
        """
        curve = self.profile.curve
        figures = np.full((len(curve), 3), np.nan)
        measured = [fold.curve_scores for fold in self.folds if fold.curve_scores is not None]
        if len(measured) == len(self.folds):
            for row, scores in enumerate(np.transpose(measured)):
                if np.isfinite(scores).all():
                    figures[row] = scores.mean(), *(self._score_interval(scores) or (np.nan, np.nan))
        label_of = dict(zip(self.feature_names, self.feature_labels or self.feature_names, strict=True))
        return curve.drop(columns="features").assign(
            test_score=figures[:, 0],
            test_low=figures[:, 1],
            test_high=figures[:, 2],
            features=[[label_of[name] for name in names] for names in curve["features"]],
        )

    @property
    def test_train_ratio(self) -> float:
        """The outer folds' test rows for each training row."""
        return float(np.mean([fold.n_test / fold.n_train for fold in self.folds])) if self.folds else 0.0

    def names_of(self, support: np.ndarray) -> list[str]:
        """The names, as text, of the columns in a mask."""
        return [self.feature_names[index] for index in np.flatnonzero(support)]

    def labels_at(self, positions: Sequence[int] | np.ndarray) -> list[Hashable]:
        """The user's own labels of the features at these positions."""
        labels = self.feature_labels or self.feature_names
        return [labels[index] for index in positions]

    def compare(self, ours: str, theirs: str) -> Significance:
        """The corrected t-test of two of the folds' scores, by their keys in `scores` or `further_scores`."""
        scores = [fold.scores | fold.further_scores for fold in self.folds]
        # Shuffled labels, like a constant guess, score about the same on any part of the rows.
        alike = "constant" if theirs == "shuffled" else theirs
        replicates = [
            fold.replicates[ours] - fold.replicates[alike]
            for fold in self.folds
            if {ours, alike} <= fold.replicates.keys()
        ]
        first = [each[ours] for each in scores]
        second = [each[theirs] for each in scores]
        return significance.corrected_t_test(first, second, self.test_train_ratio, replicates=replicates)

    def _score_interval(self, scores: np.ndarray) -> Interval | None:
        """For the folds' scores of their selections, or of other subsets, which vary about as much."""
        design = self.design or Design(False, False, sum(fold.n_test for fold in self.folds), 1)
        replicates = [fold.replicates.get("curve", fold.replicates.get("tuned")) for fold in self.folds]
        usable = [values for values in replicates if values is not None]
        return design.interval(scores, usable, self.test_train_ratio, self._limits())

    def _limits(self) -> Interval:
        least, greatest = limits_of(self.scoring)
        if (least, greatest) == (-inf, inf) and self.task == "classification":
            least, greatest = 0.0, 1.0
        # The limits of a user's own function are a guess, which any score of any method can refute.
        scores = [round(score, 9) for fold in self.folds for score in fold.scores.values()]
        return (least, greatest) if least <= min(scores) <= max(scores) <= greatest else (-inf, inf)

    def _compared_masks(self) -> np.ndarray:
        searches = [search for trial in self.trials for search in trial.searches] or [self.search]
        return self.fold_masks if self.folds else np.array([search.support for search in searches])

    def _by_feature(self, values: np.ndarray, name: str) -> pd.Series:
        return pd.Series(values, pd.Index(self.feature_labels or self.feature_names), name=name)
