"""A table as the booster takes it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fs_automl.data.table import Table, as_table, as_table_like


def text_columns(table: Table) -> list[int]:
    return [column for column, kind in enumerate(table.kinds) if kind == "text"]


class LevelEncoder(TransformerMixin, BaseEstimator):
    """Turn a table into a float64 matrix of the same shape. A data frame is read by name.

    Numbers and gaps stay as they are. Text becomes the position of its level, and an unseen level a gap.

    Attributes
    ----------
    names_, kinds_ : list of str
        The names and kinds of the table's columns.
    levels_ : list
        For each column, its levels, or None if it is not text.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.names_ = table.names
        self.kinds_ = table.kinds
        self.levels_ = table.levels
        self.n_features_in_ = table.shape[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = as_table_like(X, self.names_, self.kinds_)
        changed = [column for column in text_columns(table) if table.levels[column] != self.levels_[column]]
        matrix = table.values.copy() if changed else table.values
        for column in changed:
            positions = pd.Index(self.levels_[column]).get_indexer(table.levels[column])
            lookup = np.append(np.where(positions < 0, np.nan, positions), np.nan)
            matrix[:, column] = lookup[np.nan_to_num(matrix[:, column], nan=-1).astype(np.intp)]
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.names_, object)
