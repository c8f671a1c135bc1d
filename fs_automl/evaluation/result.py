"""What `tune` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from fs_automl.data.splits import Pairs
from fs_automl.evaluation import summary
from fs_automl.selection.model import SelectedModel
from fs_automl.selection.profile import Profile
from fs_automl.stats import significance
from fs_automl.tuning.trials import Search, Trial

if TYPE_CHECKING:
    import optuna

METHODS = {
    "tuned": "tuned selection",
    "defaults": "default parameters",
    "random": "random search",
    "all_features": "all features",
    "constant": "constant guess",
}
"""What is scored on each outer fold: its key, and its name for people."""


@dataclass(frozen=True, eq=False)
class Fold:
    """The whole procedure, run on an outer fold's training rows and scored on its test rows."""

    scores: dict[str, float]
    """By the keys of `METHODS`."""
    searches: dict[str, Search]
    """Of "tuned", "defaults" and "random"."""
    params: dict[str, Any]
    all_features_params: dict[str, Any]
    """The model's parameters, as they were tuned for all features."""
    train: np.ndarray
    test: np.ndarray
    """The positions of its rows."""

    @property
    def n_train(self) -> int:
        return len(self.train)

    @property
    def n_test(self) -> int:
        return len(self.test)


@dataclass(eq=False, repr=False)
class TuneResult:
    """A selection, its model, and the evidence for it.

    With `outer_folds=0` there are no folds: `test_score` and the like are None, and `tests` is empty.
    """

    feature_names: list[str]
    n_rows: int
    task: Literal["classification", "regression"]
    scoring: str
    digest: str
    """Of all the data: names, values, labels, groups and weights."""
    seed: int
    settings: dict[str, Any]
    """Every option that affects the result, as JSON scalars, with defaults filled in."""
    algo: str
    """The algorithm of the delivered selection."""
    best_params: dict[str, Any]
    best_trial: int | None
    """0 where the defaults stand, and None if no trial finished in time."""
    search: Search
    """The final search, on all rows."""
    splits: Pairs
    """Its folds, on which its score can be reproduced."""
    profile: Profile
    model: SelectedModel
    study: "optuna.Study"
    """The final study, in memory."""
    trials: list[Trial]
    importances: dict[str, float]
    """Each tuned parameter's share in the objective's variation, largest first. Empty with too few trials."""
    folds: list[Fold]
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0
    interrupted: bool = False
    run_id: str | None = None
    run_url: str | None = None
    ui_command: str | None = None

    @property
    def support(self) -> np.ndarray:
        return self.search.support

    @property
    def selected_features(self) -> list[str]:
        return self.names_of(self.support)

    @property
    def n_selected(self) -> int:
        return int(self.support.sum())

    @property
    def search_score(self) -> float:
        """The final search's own score. It chose the columns by this, so expect less on new rows."""
        return self.search.search_score

    @property
    def test_score(self) -> float | None:
        """The headline: the whole procedure's mean score on rows that no part of it saw."""
        return self.scores.get("tuned")

    @property
    def all_features_score(self) -> float | None:
        return self.scores.get("all_features")

    @property
    def fold_scores(self) -> pd.DataFrame:
        """A row for each outer fold, and a column for each of `METHODS`."""
        return pd.DataFrame([fold.scores for fold in self.folds], columns=list(METHODS), dtype=float)

    @property
    def scores(self) -> dict[str, float]:
        """Each method's mean score on unseen rows."""
        return self.fold_scores.mean().to_dict() if self.folds else {}

    @cached_property
    def tests(self) -> dict[str, significance.Significance]:
        """The tuned selection against each other method: corrected t-tests, with Holm's correction."""
        if not self.folds:
            return {}
        scores = self.fold_scores
        rivals = list(METHODS)[1:]
        ratio = float(np.mean([fold.n_test / fold.n_train for fold in self.folds]))
        tests = [significance.corrected_t_test(scores["tuned"], scores[rival], ratio) for rival in rivals]
        return dict(zip(rivals, significance.holm(tests), strict=True))

    @property
    def fold_masks(self) -> np.ndarray:
        """The tuned selection of each outer fold, one in each row."""
        masks = [fold.searches["tuned"].support for fold in self.folds]
        return np.array(masks, bool).reshape(len(masks), len(self.feature_names))

    @property
    def frequency(self) -> pd.Series:
        """The share of the outer folds that selected each feature; without folds, of the trials' searches."""
        searches = [search for trial in self.trials for search in trial.searches] or [self.search]
        masks = self.fold_masks if self.folds else [search.support for search in searches]
        return pd.Series(np.mean(masks, axis=0), self.feature_names, name="frequency")

    @property
    def stability(self) -> float | None:
        """Nogueira's index of the outer folds' selections: 1 if they agree, and about 0 by chance."""
        return significance.stability(self.fold_masks) if len(self.folds) > 1 else None

    @property
    def ranking(self) -> list[str]:
        """All features, best first. The selected ones lead."""
        return [self.feature_names[index] for index in self.profile.ranking]

    @property
    def size_curve(self) -> pd.DataFrame:
        """`n_features`, `cost`, `search_score` and `features` of smaller and larger subsets."""
        return self.profile.curve

    @property
    def verdict(self) -> str:
        """What the outer folds show about the selection, in a sentence or two."""
        return summary.verdict(self)

    @property
    def findings(self) -> list[str]:
        """What they show about tuning, the search and the selection's stability."""
        return summary.findings(self)

    def names_of(self, support: np.ndarray) -> list[str]:
        return [self.feature_names[index] for index in np.flatnonzero(support)]

    def summary(self) -> str:
        """The verdict, the columns, the scores, the findings, the notes and the run's link, as plain text."""
        return summary.text(self, METHODS)

    def __repr__(self) -> str:
        return self.summary()
