"""The user's fit parameters, limited to some rows and columns."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from fs_automl.data.containers import as_container, has_labels, part_of
from fs_automl.data.dataset import Dataset
from fs_automl.data.table import as_table_like
from fs_automl.models.estimator.composites import naming
from fs_automl.models.estimator.settings import follow_setting, refers_to_columns
from fs_automl.models.estimator.subset import Subset

_TRAINING_ROWS = "the training rows"
"""Stands for a validation set that is X itself, since a fit must not stop early by its own test rows."""
_LABELS_OF = {"eval_X": "eval_y", "X_val": "y_val"}
"""The parameters that hold a validation table, and those that hold its labels."""


class FitParams:
    """The `fit_params` of a dataset, for its rows and columns.

    Parameters
    ----------
    data : Dataset
    names : list of str
        The columns that a validation set has, if it is an array.
    encoder : transformer
        It makes the estimator's inputs of the dataset's table, and so of every validation set.
    """

    def __init__(self, data: Dataset, names: list[str], encoder: Any) -> None:
        def encoded(X: Any) -> Any:
            X = _with_columns_of(data, X, names)
            return _TRAINING_ROWS if _is_own_table(X, data) else encoder.transform(X)

        self._per_row = {}
        self._others = {}
        for key, value in data.fit_params.items():
            if _plain_name(key) in ("group", "qid", "group_id", "pairs"):
                raise ValueError(f"The fit parameter {key} is for ranking, which is not supported.")
            if _has_a_value_for_each_row(key, value, data.n_user_rows):
                self._per_row[key] = _rows_of(value, data.user_rows)
            else:
                self._others[key] = value
        self._others = with_tables(self._others, encoded)

    def limited(self, rows: np.ndarray, inputs: np.ndarray, last: Subset, training: Any) -> dict[str, Any]:
        """For these rows, and the encoder's outputs at these positions. `training` is their (X, y)."""
        params = with_tables(self._others, lambda X: X if isinstance(X, str) else part_of(X, None, inputs))

        def own_or_given(X: Any, y: Any) -> Any:
            return training if isinstance(X, str) else (X, y)

        for key, value in list(params.items()):
            name = _plain_name(key)
            if name == "eval_set":
                params[key] = [own_or_given(X, y) for X, y in value]
            elif name in _LABELS_OF:
                of_labels = key.removesuffix(name) + _LABELS_OF[name]
                labels = params.get(of_labels)
                if isinstance(value, tuple):
                    params[key], params[of_labels] = zip(*map(own_or_given, value, labels or ()), strict=True)
                else:
                    params[key], params[of_labels] = own_or_given(value, labels)
            elif refers_to_columns(name):
                with naming(key):
                    params[key] = follow_setting(name, value, last, ())
        return params | {key: _rows_of(value, rows) for key, value in self._per_row.items()}


def with_tables(params: Mapping[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """The parameters that are set, with every validation table changed."""
    changed = {key: value for key, value in params.items() if value is not None}
    for key, value in changed.items():
        if _plain_name(key) == "eval_set":
            changed[key] = [(change(X), y) for X, y in _pairs(key, value)]
        elif _plain_name(key) in _LABELS_OF:
            changed[key] = tuple(map(change, value)) if isinstance(value, tuple) else change(value)
    return changed


def with_labels(params: Mapping[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """The parameters with the labels of every `eval_set` changed."""
    return {
        key: [(X, change(y)) for X, y in value] if _plain_name(key) == "eval_set" else value
        for key, value in params.items()
    }


def _plain_name(key: str) -> str:
    """Without the steps of a pipeline."""
    return key.rpartition("__")[2]


def _pairs(key: str, value: Any) -> list[Any]:
    pairs = [value] if isinstance(value, tuple) and not isinstance(value[0], tuple) else value
    if not isinstance(pairs, list | tuple) or not all(isinstance(pair, list | tuple) for pair in pairs):
        raise ValueError(f"The fit parameter {key} must be a list of (X, y) pairs.")
    return list(pairs)


def _has_a_value_for_each_row(key: str, value: Any, n_rows: int | None) -> bool:
    name = _plain_name(key)
    is_of_other_rows = name.startswith("eval_") or name.endswith(("_val", "_eval_set"))
    if is_of_other_rows or refers_to_columns(name) or isinstance(value, Mapping | set):
        return False
    return is_list_like(value) and hasattr(value, "__len__") and np.shape(value)[:1] == (n_rows,)


def _rows_of(value: Any, rows: np.ndarray) -> Any:
    return value.iloc[rows] if hasattr(value, "iloc") else np.asarray(value)[rows]


def _with_columns_of(data: Dataset, X: Any, names: list[str]) -> Any:
    """An encoder finds a frame's columns by name, but an array must have just those that it reads."""
    if has_labels(X):
        return X
    container, labels = as_container(X)
    if len(labels) != len(names):
        raise ValueError(f"A validation set has {len(labels)} columns, but X has {len(names)}.")
    position = {name: index for index, name in enumerate(names)}
    return part_of(container, None, np.array([position[name] for name in data.table.names]))


def _is_own_table(X: Any, data: Dataset) -> bool:
    table = as_table_like(X, data.table.names, data.table.kinds)
    if len(table) != data.n_user_rows or table.is_sparse != data.table.is_sparse:
        return False
    table = table.take(data.user_rows)
    if table.is_sparse:
        return not (table.cells != data.table.cells).nnz
    return np.array_equal(table.values, data.table.values, equal_nan=True)
