"""A result's figures for another row of its size curve."""

from dataclasses import replace
from numbers import Integral
from typing import TypeVar

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.folds import Fold
from fs_automl.evaluation.held_out import Tested
from fs_automl.evaluation.substitutes import Substitutes
from fs_automl.tuning.trials import Search

AnyEvidence = TypeVar("AnyEvidence", bound=Evidence)


def row_of(result: Evidence, n_features: int) -> int:
    """The position of a size among the rows of the curve."""
    sizes = result.profile.curve["n_features"].tolist()
    if isinstance(n_features, bool) or not isinstance(n_features, Integral) or n_features not in sizes:
        raise ValueError(f"The size curve has no row for {n_features!r} columns. Its sizes are {sizes}.")
    return sizes.index(n_features)


def with_subsets_of(result: AnyEvidence, row: int, data: Dataset) -> AnyEvidence:
    """The result with that row's columns, and with each fold's own subset of that size, not yet tested."""
    curve = result.profile.curve
    support = np.isin(result.feature_names, curve["features"].iloc[row])
    ranking = result.profile.ranking
    folds = []
    if all(fold.curve_subsets for fold in result.folds):
        for fold in result.folds:
            subset = np.isin(np.arange(len(support)), fold.curve_subsets[row])
            folds.append(replace(fold, searches={"tuned": _moved(fold.searches["tuned"], subset, np.nan)}))
    return replace(
        result,
        search=_moved(result.search, support, float(curve["search_score"].iloc[row])),
        profile=replace(result.profile, ranking=ranking[np.argsort(~support[ranking], kind="stable")]),
        folds=folds,
        substitutes=Substitutes.of(
            data.table, support, np.any([support, *(f.support for f in folds)], axis=0)
        ),
        chosen_size=int(support.sum()),
        run_id=None,
        run_url=None,
        ui_command=None,
    )


def with_scores_of(fold: Fold, row: int, tested: Tested) -> Fold:
    """A fold whose subset has been tested. The curve's score stands, where it has one."""
    assert fold.curve_scores is not None
    curve = fold.curve_scores.copy()
    if np.isnan(curve[row]):
        curve[row] = tested.scores["tuned"]
    kept = {
        "all_features": fold.replicates["all_features"],
        # The curve's intervals rest on the replicates of the run's own selection, and must not move.
        "curve": fold.replicates.get("curve", fold.replicates["tuned"]),
    }
    return replace(
        fold,
        scores=tested.scores | {"tuned": float(curve[row]), "all_features": fold.scores["all_features"]},
        further_scores=tested.further_scores,
        replicates=tested.replicates | kept,
        curve_scores=curve,
    )


def _moved(search: Search, support: np.ndarray, score: float) -> Search:
    return replace(search, support=support, search_score=score, fitness=np.nan, convergence=None)
