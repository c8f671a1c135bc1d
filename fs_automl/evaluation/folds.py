"""What is kept of each outer fold."""

from dataclasses import MISSING, dataclass, field, fields
from typing import Any

import numpy as np

from fs_automl.tuning.trials import Search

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
    """The whole procedure, run on an outer fold's training rows and scored on its test rows.

    Attributes
    ----------
    scores : dict of float
        By the keys of `METHODS`.
    searches : dict of Search
        Those of "tuned", "defaults" and "random".
    params, all_features_params : dict
        The parameters that were tuned for the selection, and the model's for all features.
    train, test : ndarray of int
        The positions of its rows among those that took part.
    keeps_defaults : bool
        Whether its tuning ended with the default parameters.
    family : str or None
        The name of its model family.
    further_scores : dict of float
        Scores that tell the selection from chance where a constant guess cannot: "shuffled" is against
        shuffled labels. "adjusted" and "adjusted_constant" set aside the target's outliers and its drift.
        "auc" is a classifier's ROC AUC.
    replicates : dict of ndarray
        Some of the scores again, with one block of the test rows left out at a time.
    curve_subsets : list of ndarray
        For each row of the size curve, the positions of the columns that this fold takes at that size.
    curve_scores : ndarray or None
        The scores of those subsets, or NaN.
    gains : ndarray of shape (n_features,) or None
        The score of its selection with each column minus the score without it, or NaN.
    saved_losses, saved_loss_variances : ndarray of shape (n_features,) or None
        The smooth loss that each column saves on the test rows, and its variance as far as they show it.
    """

    scores: dict[str, float]
    searches: dict[str, Search]
    params: dict[str, Any]
    all_features_params: dict[str, Any]
    train: np.ndarray
    test: np.ndarray
    keeps_defaults: bool = False
    family: str | None = None
    further_scores: dict[str, float] = field(default_factory=dict)
    replicates: dict[str, np.ndarray] = field(default_factory=dict)
    curve_subsets: list[np.ndarray] = field(default_factory=list)
    curve_scores: np.ndarray | None = None
    gains: np.ndarray | None = None
    saved_losses: np.ndarray | None = None
    saved_loss_variances: np.ndarray | None = None

    @property
    def n_train(self) -> int:
        return len(self.train)

    @property
    def n_test(self) -> int:
        return len(self.test)

    @property
    def support(self) -> np.ndarray:
        """The mask of the columns that it selected."""
        return self.searches["tuned"].support

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(empty_fields(self) | state)


def empty_fields(instance: Any) -> dict[str, Any]:
    """A dataclass's lists and dicts that default to empty. An older pickle may lack them."""
    return {
        each.name: each.default_factory() for each in fields(instance) if each.default_factory is not MISSING
    }
