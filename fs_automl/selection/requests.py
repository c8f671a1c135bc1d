"""Answers a request to a served model, after it has undone what CSV or JSON did to the rows.

A server reads CSV with pandas' guesses, so the code 02134 arrives as 2134, and the level "None" as a gap.
"""

import io
from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fs_automl.checks import check_choice
from fs_automl.data.containers import as_pandas, has_labels

METHODS = ("predict", "predict_proba", "decision_function")
_GAP = ("gap", None)


def answer(model: Any, X: Any, method: str) -> Any:
    """What this method of a `SelectedModel` gives. X is a frame, or has just the selected columns."""
    check_choice("predict_method", method, tuple(name for name in METHODS if hasattr(model, name)))
    result = getattr(model, method)(_restored(model, X) if model.selected_features_ else X)
    if method == "predict_proba":
        return pd.DataFrame(result, columns=np.asarray(model.classes_).tolist())
    return result


def from_tensors(X: Any) -> Any:
    """Named tensors as plain columns. MLflow may wrap each cell in an array, or make one row of lists."""
    if isinstance(X, dict):
        return {
            name: [cell.item() if isinstance(cell, np.ndarray) else cell for cell in np.atleast_1d(cells)]
            for name, cells in X.items()
        }
    is_one_row = isinstance(X, pd.DataFrame) and len(X) == 1
    if is_one_row and X.shape[1] and all(isinstance(cell, list) for cell in X.iloc[0]):
        return pd.DataFrame(X.iloc[0].to_dict())
    return X


def needs_to_stay_text(levels: list[str] | None) -> bool:
    """Whether two levels are read from CSV as one number or boolean, as 01 and 1 are."""
    counts = Counter(key for key in _as_read(levels or []) if key not in (None, _GAP))
    return any(count > 1 for count in counts.values())


def _restored(model: Any, X: Any) -> Any:
    names = model.encoder_.names_
    levels = dict(zip(names, getattr(model.encoder_, "levels_", [None] * len(names)), strict=True))
    if has_labels(X):
        frame = as_pandas(X)
        frame = frame.set_axis([str(label) for label in frame.columns], axis=1)
    elif sparse.issparse(X) or X.shape[1] != len(names) or not any(levels.values()):
        return X
    else:
        frame = pd.DataFrame(X, columns=names)
    for name in frame.columns.drop_duplicates(keep=False).intersection(names):
        if levels[name]:
            frame[name] = _respelled(frame[name], levels[name], name in model.texts_with_gaps_)
        elif name in model.dtypes_ and frame[name].dtype.kind == "O":
            frame[name] = _as_times(frame[name], model.dtypes_[name])
    return frame


def _respelled(column: pd.Series, levels: list[str], had_gaps: bool) -> pd.Series:
    """Each cell that is the reading of one known level becomes that level."""
    keys = _as_read(levels)
    counts = Counter(keys)
    level_of = {key: level for key, level in zip(keys, levels, strict=True) if key is not None}
    if had_gaps or counts[_GAP] > 1:
        level_of.pop(_GAP, None)
    if not level_of:
        return column

    def respelled(cell: Any) -> Any:
        key = _key(cell)
        if key in level_of and counts[key] > 1:
            raise ValueError(
                f"Column {column.name!r} has {cell}, which may be several levels. Send it as text."
            )
        return level_of.get(key, cell)

    return pd.Series([respelled(cell) for cell in column], column.index, object)


def _as_read(levels: list[str]) -> list[Hashable]:
    """The `_key` of what pandas would make of each level in a CSV file."""
    if not levels:
        return []
    texts = pd.Series(levels, dtype=object)
    written = io.StringIO(texts.to_csv(header=False, lineterminator="\n"))
    is_gap = pd.read_csv(written, header=None, dtype=str, lineterminator="\n")[1].isna()
    numbers = pd.to_numeric(texts, errors="coerce")
    keys: list[Hashable] = []
    for level, gap, number in zip(levels, is_gap, numbers, strict=True):
        value = {"true": True, "false": False}.get(level.lower(), level if pd.isna(number) else float(level))
        keys.append(_GAP if gap else _key(value))
    return keys


def _key(cell: Any) -> Hashable:
    """None for text. Python counts True as 1, so a key holds the kind of value too."""
    if isinstance(cell, bool | np.bool_):
        return "boolean", bool(cell)
    if pd.isna(cell) is True:
        return _GAP
    return ("number", float(cell)) if isinstance(cell, int | float | np.number) else None


def _as_times(column: pd.Series, dtype: str) -> pd.Series:
    """Durations and periods come as text in forms that no column of numbers or dates is read in."""
    if dtype.startswith(("timedelta", "duration")):
        return pd.to_timedelta(column)
    return column.astype(dtype) if dtype.startswith("period") else column
