"""What a result needs to fit its models again, without a new search."""

import copy
from dataclasses import replace
from typing import Any

import pandas as pd

from fs_automl.data.containers import part_of
from fs_automl.data.dataset import Dataset
from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.folds import Fold
from fs_automl.evaluation.held_out import Tested, evaluate_selection
from fs_automl.models.registry import is_open
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.factory import SelectorFactory
from fs_automl.tuning.selector import TunedFeatureSelector


def detached(data: Dataset) -> Dataset:
    """A copy of just the cells that took part, so that neither an edit of X nor a saved file reaches more."""
    table = data.table
    X = part_of(table.container, table.rows, table.columns)
    # A frame is copied only when it is written to. Its index may name people.
    X = X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else X.copy()
    numbers = X if table.numbers is table.container else table.cells
    own = replace(table, container=X, numbers=numbers, rows=None, columns=None)
    return replace(data, table=own, target=copy.deepcopy(data.target), _whole=None)


def selectors_of(result: Evidence, tuner: TunedFeatureSelector, data: Dataset) -> list[FeatureSelector]:
    """Unfitted selectors with the models that were tuned: on all rows first, and then in each fold."""
    factory = SelectorFactory(tuner.get_params(deep=False), data, result.seed)

    def selector(params: dict[str, Any], family: str | None) -> FeatureSelector:
        tuned = factory.selector(params, result.seed)
        return tuned.set_params(estimator=family) if is_open(tuned.estimator) else tuned

    folds = [selector(fold.params, fold.family) for fold in result.folds]
    return [selector(result.best_params, result.family), *folds]


def retest(selector: FeatureSelector, fold: Fold, data: Dataset) -> Tested:
    """Fit a fold's model again, and test it."""
    return evaluate_selection(selector, fold.support, data, data.take(fold.train), data.take(fold.test))


def joined_predictions(tested: list[Tested]) -> pd.DataFrame | None:
    """The folds' predictions as one table, in the order of the user's rows."""
    if not tested:
        return None
    parts = [each.predictions.assign(fold=number) for number, each in enumerate(tested, 1)]
    table = pd.concat(parts).sort_index(kind="stable")
    return table[["fold", *table.columns.drop("fold")]]
