"""The user's own estimator as a family."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from fs_automl.autologging import without_autologging
from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Splits, as_pairs
from fs_automl.data.table import Table
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import Encoded, encoded
from fs_automl.models.estimator.composites import follow
from fs_automl.models.estimator.encoders import CategoryEncoder, PassThrough
from fs_automl.models.estimator.fits import EstimatorValidation, SubsetFits, subset_of, uses
from fs_automl.models.estimator.forms import Form, first_that_works, forms_to_try
from fs_automl.models.family import Family, Fitted
from fs_automl.models.fitting import seeded, takes_gaps
from fs_automl.models.guide import Guide
from fs_automl.models.inputs import (
    AUTO,
    PREPARED_SCALE,
    AllowedMasks,
    notes_as_given,
    notes_on_weights,
    notes_prepared,
)
from fs_automl.models.validation import Validation

_SECONDS = 0.02
_SECONDS_OF_ENSEMBLE = 1.0
"""To refit on five splits of a thousand rows."""


@dataclass(frozen=True, kw_only=True)
class EstimatorFamily(Family):
    """A compiled family steers the search. The estimator judges the finalists, and is delivered."""

    name = "estimator"

    stand_in: Family
    form: Form | None = None
    """How the estimator gets the table. `for_data` settles it."""
    kept: frozenset[str] = frozenset()
    """The columns that are in every subset."""

    @property
    def steering(self) -> Family:
        return self.stand_in

    def for_data(self, data: Dataset, constraints: Callable[[], AllowedMasks] | None = None) -> Self:
        if self.form is not None:
            return self
        if self.named:
            return replace(super().for_data(data), form=Form.PREPARED)
        key = ("form", self.scale, _structure(self.estimator))
        form, kept = data.whole.remember(key, lambda: self._tried(data.whole, constraints))
        return self._in_form(form, kept)

    def check(self, data: Dataset, score: Score) -> None:
        self.for_data(data)

    def notes(self, data: Dataset) -> list[str]:
        family = self.for_data(data)
        notes = notes_on_weights(self.estimator, data)
        if self.named:
            return notes
        if family.form is Form.GIVEN:
            return notes_as_given(self.estimator, data.table) + notes
        if family.form is Form.PREPARED:
            return notes_prepared(self.estimator, family.scale) + notes
        name = type(self.estimator).__name__
        return [f"{name} gets text as categories, dates as seconds, and numbers as they are.", *notes]

    def standalone(self, data: Dataset) -> Self:
        family = self.for_data(data)
        return replace(family, estimator=follow(self.estimator, subset_of(data, family.kept)).estimator)

    def cost(self, n_rows: float, n_columns: int) -> float:
        parts = [self.estimator, *self.estimator.get_params().values()]
        makes_many_passes = any(
            hasattr(part, "n_estimators")
            or type(part).__module__.startswith(("sklearn.ensemble", "sklearn.neural", "catboost"))
            for part in parts
        )
        return (_SECONDS_OF_ENSEMBLE if makes_many_passes else _SECONDS) * (1 + n_rows / 1000) / 2

    def validation(
        self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None
    ) -> Validation:
        family = self.for_data(data)
        fits = family._fits(data, family._encoded(data), seed)
        return EstimatorValidation(fits, score, as_pairs(splits, len(data)), n_jobs)

    def guide(self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None) -> Guide:
        return self.stand_in.guide(data, score, splits, seed, n_jobs)

    def fit(self, data: Dataset, score: Score, seed: int) -> Fitted:
        family = self.for_data(data)
        inputs = family._encoded(replace(data))  # A copy of the dataset remembers nothing.
        fits = family._fits(data, inputs, seed)
        model = fits.fit(inputs.X, np.arange(len(data)), np.ones(data.n_columns, bool))
        if isinstance(inputs.encoder, PassThrough):
            _fill_refused_gaps(inputs.encoder, model, data.table)
        return Fitted(inputs.encoder, model)

    def _in_form(self, form: Form, kept: frozenset[str]) -> Self:
        scale = PREPARED_SCALE if form is Form.PREPARED and self.scale == AUTO else self.scale
        return replace(self, form=form, kept=kept, scale=scale)

    def _tried(
        self, data: Dataset, constraints: Callable[[], AllowedMasks] | None
    ) -> tuple[Form, frozenset[str]]:
        allowed = constraints() if constraints else None
        kept = frozenset(data.table.select(allowed.kept).names if allowed else ())

        def fits_of(form: Form, sample: Dataset) -> SubsetFits:
            family = self._in_form(form, kept)
            return family._fits(sample, family._encoded(sample), 0)

        is_scaled = self.scale not in (AUTO, None)
        forms = [Form.PREPARED] if is_scaled else forms_to_try(self.estimator, data.table)
        with without_autologging():
            return first_that_works(forms, fits_of, data, allowed), kept

    def _fits(self, data: Dataset, inputs: Encoded, seed: int) -> SubsetFits:
        return SubsetFits(seeded(self.estimator, seed), data, inputs, self.kept)

    def _encoded(self, data: Dataset) -> Encoded:
        if self.form is Form.PREPARED:
            return encoded(data, self.scale)
        encoder: Any
        if self.form is Form.GIVEN:
            encoder = PassThrough(unseen_as_gaps=uses(self.estimator, "xgboost"))
        else:
            encoder = CategoryEncoder(gaps_as_level=uses(self.estimator, "catboost"))
        return data.remember(repr(encoder), lambda: Encoded(encoder, encoder.fit_transform(data.table)))


def _structure(estimator: Any) -> str:
    """The same for estimators that differ only in numbers, as those of a study's trials do."""
    settings = {
        name: type(value) if hasattr(value, "get_params") else value
        for name, value in estimator.get_params().items()
        if isinstance(value, bool) or not isinstance(value, Real)
    }
    return re.sub(r" at 0x\w+", "", repr((type(estimator), settings)))


def _fill_refused_gaps(encoder: PassThrough, model: Any, table: Table) -> None:
    """Let a model that refuses a missing number take the median instead, so that a request is answered."""
    is_number = np.array([dtype.kind in "biuf" for dtype in encoder.dtypes_])
    if takes_gaps(model) or not is_number.any():
        return
    first = table.take([0])
    cells = np.where(is_number, np.nan, first.values if is_number.all() else first.X)
    try:
        with warnings.catch_warnings(action="ignore"):
            model.predict(encoder.transform(cells))
    except Exception:  # Every library has its own kinds.
        medians = np.zeros(table.shape[1]) if table.is_sparse else pd.DataFrame(table.values).median()
        encoder.fill_values_ = np.array(medians)
