"""The contract of a model family. Nothing outside a family's folder asks which one it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

from scipy.optimize import brentq

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Splits, as_pairs
from fs_automl.metrics.score import Score
from fs_automl.models.encoder import TableEncoder, encoded
from fs_automl.models.fitting import fit_copy, seeded, unfitted
from fs_automl.models.guide import Guide, ScoreGuide
from fs_automl.models.inputs import (
    AUTO,
    AllowedMasks,
    notes_as_given,
    notes_on_weights,
    notes_prepared,
    settled_scale,
)
from fs_automl.models.validation import RefitValidation, Validation
from fs_automl.ranges import Ranges

ESTIMATOR = "estimator__"
"""The prefix of an estimator's own parameters."""
_MOST_ROWS = 1e9


@dataclass(frozen=True)
class ModelOptions:
    """What a family may need to know beside the `estimator` option."""

    regression: bool
    score: Score
    scale: str | None = "auto"
    n_neighbors: int | None = None
    weights: str = "uniform"


class Fitted(NamedTuple):
    """A fitted model: `encoder.transform` turns a table into what the estimator takes."""

    encoder: Any
    estimator: Any


@dataclass(frozen=True)
class Family(ABC):
    """A kind of model, with its parameters. It answers five questions:

    1. Does it support this data and score? `for_data`, `check` and `notes`
    2. What does an evaluation cost at this shape? `cost` and `refits`
    3. What can be tuned? `space`, `parameters` and `with_parameters`
    4. What are these masks' scores and losses on these splits? `validation` and `guide`
    5. What is the fitted model for this subset? `fit` and `standalone`

    A subclass must give `name` and `cost`. The other answers default to refitting `estimator` on the encoded
    table, and a compiled family replaces them with its kernels.
    """

    name: ClassVar[str]
    method: ClassVar[int] = 2
    """Rises whenever the same data and settings give other scores, so that stored trials are never mixed."""
    has_path: ClassVar[bool] = False
    """Whether its guide has a search of its own, which `algo="auto"` then runs."""

    estimator: Any
    """An unfitted scikit-learn estimator."""
    scale: str | None = "auto"
    named: bool = False
    """Whether the user asked for it by name, and so left its parameters to us."""

    @classmethod
    def of(cls, estimator: Any, options: ModelOptions) -> Self | None:
        """The family for one of its names, in lower case, or for an estimator that it computes exactly."""
        return None

    @classmethod
    def standing_in_for(cls, estimator: Any, options: ModelOptions) -> Self | None:
        """A cheap model of this family that can steer the search for the given estimator."""
        return None

    @property
    def steering(self) -> "Family":
        """The family whose guide steers a search for this one."""
        return self

    def for_data(self, data: Dataset, constraints: Callable[[], AllowedMasks] | None = None) -> Self:
        """With what depends on the whole table settled, so that every fold and subset gets the same model."""
        if data.fit_params:
            raise ValueError(f"The model takes no fit parameter {next(iter(data.fit_params))!r}.")
        if self.named or self.scale != AUTO:
            return self
        return replace(self, scale=settled_scale(data))

    def notes(self, data: Dataset) -> list[str]:
        """Sentences on what the model gets of the table."""
        notes = notes_on_weights(self.estimator, data)
        if self.named:
            return notes
        if self.scale is None and settled_scale(data) is None:
            return notes_as_given(self.estimator, data.table) + notes
        return notes_prepared(self.estimator, self.scale) + notes

    def standalone(self, data: Dataset) -> Self:
        """The family that gives the same model to someone whose table has only the columns of `data`."""
        return self

    def check(self, data: Dataset, score: Score) -> None:  # noqa: B027
        """Raise a ValueError that names the cause, if this data or score is not supported."""

    @abstractmethod
    def cost(self, n_rows: float, n_columns: int) -> float:
        """Rough seconds to score one mask of a table of this shape. It must not fall as the rows grow.

        Effort is sized by this and never by a clock, so that a seed fixes the result.
        """

    def refits(self, score: Score) -> bool:
        """Whether each mask costs a fit of `estimator` on every split, as opposed to a kernel's call."""
        return True

    def rows_within(self, seconds: float, n_columns: int) -> float:
        """The most rows at which a mask costs no more than this."""
        if self.cost(_MOST_ROWS, n_columns) <= seconds:
            return _MOST_ROWS
        if self.cost(0, n_columns) >= seconds:
            return 0
        return brentq(lambda rows: self.cost(rows, n_columns) - seconds, 0, _MOST_ROWS, maxiter=200)

    def space(self, n_rows: int) -> Ranges:
        """The usual ranges of the parameters that are worth tuning."""
        return {}

    def parameters(self) -> dict[str, Any]:
        """All that can be tuned, by the names that users give them."""
        return {ESTIMATOR + name: value for name, value in self.estimator.get_params().items()}

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        own = {name.removeprefix(ESTIMATOR): value for name, value in parameters.items()}
        return replace(self, estimator=unfitted(self.estimator).set_params(**own)) if own else self

    def limited_to(self, n_rows: int) -> Self:
        """With parameters that so few training rows allow."""
        return self

    def validation(
        self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None
    ) -> Validation:
        encoder, X = encoded(data, self.scale)
        estimator = seeded(self.estimator, seed)
        pairs = as_pairs(splits, len(data))
        return RefitValidation(estimator, X, encoder.owners_, data.target, score, pairs, n_jobs)

    def guide(self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None) -> Guide:
        return ScoreGuide(self.validation(data, score, splits, seed, n_jobs), data, score)

    def fit(self, data: Dataset, score: Score, seed: int) -> Fitted:
        """The model on all columns of `data`."""
        encoder = TableEncoder(scale=self.scale).fit(data.table)
        X = encoder.transform(data.table)
        return Fitted(encoder, fit_copy(seeded(self.estimator, seed), X, data.target))
