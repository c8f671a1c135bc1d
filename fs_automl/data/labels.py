"""Labels of any kind as class codes or real numbers."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fs_automl.data.cells import NO_TEXT, parse

MAX_INTEGER_CLASSES = 20
"""More distinct integers than this are amounts, unless they look like class codes."""
_ONE_TARGET = "Survival targets of (event, time), and several targets at once, are not supported."


def as_labels(y: Any, regression: bool | None = None) -> tuple[np.ndarray, np.ndarray | None]:
    """Codes 0..k-1 and the classes that they stand for, or float64 values and None. None infers the task."""
    column = as_column(y, "y")
    if n_missing := int(is_missing(column).sum()):
        raise ValueError(f"y is missing (NaN or empty) in {n_missing} row(s). Leave those rows out.")
    if column.dtype == object and len(column) and isinstance(column.iloc[0], tuple):
        raise ValueError(f"y holds tuples such as {column.iloc[0]!r}. {_ONE_TARGET}")
    if column.dtype.kind in "cM":
        raise ValueError(f"Unknown label type: y holds {column.dtype}, not classes or real numbers.")
    values, unread = parse(column, "number")
    unread = unread | np.isnan(values)
    if column.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("y holds infinity.")
    unread |= np.isinf(values)
    if regression is None:
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        regression = not categorical and not unread.any() and _are_amounts(values, column.dtype.kind == "f")
    if not regression:
        return _classes(column, values)
    if unread.any():
        raise ValueError(f"Regression needs numbers in y, but it has {str(column[unread].iloc[0])[:50]!r}.")
    return values, None


def as_column(values: Any, name: str) -> pd.Series:
    """One value for each row, from a list, an array, a series or a table of one column."""
    if sparse.issparse(values):
        values = values.toarray()
    elif hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
        values = np.array(values, object) if isinstance(values, (list, tuple)) else np.asarray(values)
        if name == "y" and len(values.dtype.names or ()) > 1:
            raise ValueError(f"y has the fields {', '.join(values.dtype.names)}. {_ONE_TARGET}")
        if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
            hint = f" {_ONE_TARGET}" if name == "y" and values.ndim == 2 else ""
            raise ValueError(
                f"{name} should be a 1d array, one value for each row, not of shape {values.shape}.{hint}"
            )
        values = values.ravel()
    return pd.Series(values).infer_objects()


def is_missing(column: pd.Series) -> np.ndarray:
    missing = column.isna().to_numpy()
    if column.dtype.kind in "OU":
        missing = missing | column.astype(str).str.strip().isin(NO_TEXT).to_numpy()
    return missing


def _are_amounts(values: np.ndarray, floats: bool) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    if floats and (distinct % 1).any():
        return True
    if len(distinct) <= MAX_INTEGER_CLASSES:
        # A few scattered values that seldom repeat are amounts, such as claims among many zeros.
        scattered = len(distinct) > 4 and np.median(counts) <= 2 and np.ptp(distinct) > 5 * len(distinct)
        return bool(scattered or len(distinct) > max(10, len(values) / 2))
    # Many classes, such as letters or people, are numbered from 0 or 1 without gaps and are of like size.
    numbered = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    return not (numbered and counts.min() >= max(5, counts.max() / 2))


def _classes(column: pd.Series, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if column.dtype.kind == "f" and (values % 1).any():
        raise ValueError(
            "Unknown label type: y is continuous, which suits regression. For classes, give integers or text."
        )
    if column.dtype == object:
        column = column.astype(str)
    codes, distinct = pd.factorize(column, sort=True)
    classes = np.array(distinct.tolist())
    if classes.dtype.kind not in "biuf" or (classes.dtype.kind == "f" and (classes % 1).any()):
        classes = np.array([str(label) for label in distinct])  # scikit-learn takes no other labels
    if len(classes) > max(MAX_INTEGER_CLASSES, len(codes) / 2):
        stray = column[np.isnan(values)]
        hint = (
            f" If it should hold numbers, mend {str(stray.iloc[0])[:50]!r}."
            if 0 < len(stray) < len(codes)
            else ""
        )
        raise ValueError(f"y has {len(classes)} classes in {len(codes)} rows, too many to learn.{hint}")
    return codes.astype(np.intp), classes
