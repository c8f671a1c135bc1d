"""Finds the form in which an estimator can take the table, by trying it on a few rows.

Nothing else tells: a pipeline's tags say little about its steps, and no tag covers dates or names.
"""

import warnings
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.data.containers import part_of
from fs_automl.data.dataset import Dataset
from fs_automl.data.table import Table
from fs_automl.models.estimator.composites import RefusedSetting
from fs_automl.models.estimator.encoders import has_accepted_name
from fs_automl.models.estimator.fits import SubsetFits, uses
from fs_automl.models.fitting import parts_of, takes_gaps, wrapped_by
from fs_automl.models.inputs import AllowedMasks

_ROWS = 200
_ROWS_OF_A_CLASS = 10
_MOST_LEVELS = 300
"""Histogram boosting takes 255 categories, so a sample must show it when there are more."""
_MOST_MASKS = 10


class Form(Enum):
    GIVEN = "the user's own columns"
    CATEGORIES = "text as categories, and dates as seconds"
    PREPARED = "the matrix of TableEncoder"


def forms_to_try(estimator: Any, table: Table) -> list[Form]:
    """From the nearest to the user's table to the farthest."""
    if table.is_sparse or not _suits_unscaled_columns(estimator):
        return [Form.GIVEN, Form.PREPARED]
    return list(Form)


def first_that_works(
    forms: list[Form],
    fits_of: Callable[[Form, Dataset], SubsetFits],
    data: Dataset,
    constraints: AllowedMasks | None,
) -> Form:
    """The first form in which the estimator fits and predicts. If there is none, raise the reason."""
    masks = list(_masks(data.table, constraints))
    rows = _telling_rows(data)
    # An estimator may fail on the sample just because that is small.
    for sample in [data.take(rows), data] if len(rows) < len(data) else [data]:
        errors: list[Exception] = []
        for form in forms:
            try:
                _try(fits_of(form, sample), masks)
            except Exception as error:  # Every library has its own kinds.
                if isinstance(error, RefusedSetting) and not errors:
                    raise
                errors.append(error)
            else:
                return form
    if isinstance(errors[-1], RefusedSetting):
        reason = f"The estimator cannot take the columns as they are ({str(errors[0]).strip()})."
        raise ValueError(f"{reason} {errors[-1]}") from errors[0]
    raise errors[-1]


def _try(fits: SubsetFits, masks: list[np.ndarray]) -> None:
    rows = np.arange(len(fits.target.y))
    with warnings.catch_warnings(action="ignore"):
        for mask in masks:
            X = part_of(fits.X, None, np.flatnonzero(mask[fits.owners]))
            fits.fit(X, rows, mask).predict(X)


def _suits_unscaled_columns(estimator: Any) -> bool:
    """Whether it chooses columns itself, or takes gaps as trees do. To others, seconds would do harm."""
    if uses(estimator, "catboost") or any(hasattr(part, "transformers") for part in parts_of(estimator)):
        return True
    while (inner := wrapped_by(estimator)) is not None and not hasattr(estimator, "n_estimators"):
        estimator = inner
    return takes_gaps(estimator)


def _telling_rows(data: Dataset) -> np.ndarray:
    """A sample with every class, the least value, and each column's first gap and levels."""
    order = np.random.default_rng(0).permutation(len(data))
    if len(data) <= _ROWS:
        return np.sort(order)
    cells = data.table.cells
    chosen = [order[:_ROWS]]
    if data.classes is not None:
        turn = pd.Series(order).groupby(data.y[order]).cumcount().to_numpy()
        chosen.append(order[turn < _ROWS_OF_A_CLASS])
    if data.table.is_sparse:
        chosen.append(_gaps_and_negatives(cells)[0][:_ROWS])
    else:
        chosen += [np.isnan(cells).argmax(axis=0), (cells < 0).any(axis=1).argmax(keepdims=True)]
        for index in np.flatnonzero(np.array(data.table.kinds) == "text"):
            chosen.append(np.unique(cells[:, index], return_index=True)[1][:_MOST_LEVELS])
    return np.unique(np.concatenate(chosen))


def _masks(table: Table, constraints: AllowedMasks | None) -> Iterator[np.ndarray]:
    """Allowed masks that together hold the columns which an estimator is most likely to refuse."""
    if constraints is None:
        yield np.ones(table.shape[1], bool)
        return
    preference = _oddness(table)
    for count in range(_MOST_MASKS):
        mask = constraints.largest(preference)
        if count and not preference[mask].any():
            return
        yield mask
        preference[mask] = 0


def _gaps_and_negatives(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of those cells of a sparse matrix."""
    cells = matrix.tocoo()
    is_odd = ~(cells.data >= 0)
    return cells.row[is_odd], cells.col[is_odd]


def _oddness(table: Table) -> np.ndarray:
    """0 for a column of plain numbers. The first of each kind of column comes before the rest."""
    cells = table.cells
    if table.is_sparse:
        return np.isin(np.arange(table.shape[1]), _gaps_and_negatives(cells)[1]).astype(float)
    traits = pd.DataFrame(
        {
            "dtype": [str(dtype) for dtype in pd.DataFrame(table.take([0]).X).dtypes],
            "gaps": np.isnan(cells).any(axis=0),
            "negative": (cells < 0).any(axis=0),
            "name": [has_accepted_name(label) for label in table.labels],
            "many": [len(levels or ()) > _ROWS for levels in table.levels],
        }
    )
    is_odd = traits["gaps"].to_numpy() | (np.array(table.kinds) != "number")
    return 2.0 * ~traits.duplicated().to_numpy() + is_odd
