"""A table with everything that is known about its rows, and what searches of it can share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from fs_automl.checks import check_choice
from fs_automl.data.splits import Indices, Splitter
from fs_automl.data.table import Table, as_table
from fs_automl.metrics.target import Target
from fs_automl.models.encoder import TableEncoder
from fs_automl.models.learners import fit_learner

DOMINANT_SHARE = 0.8
"""A class with more of the rows than this makes balanced accuracy the default."""
FEW_ROWS = 5


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    target: Target
    splitter: Splitter
    scale: str | None
    notes: tuple[str, ...] = ()
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        groups: Any,
        sample_weight: Any,
        *,
        regression: bool | None,
        scoring: Any,
        cv: Any,
        scale: str | None,
    ) -> Self:
        check_choice("scale", scale, ("minmax", None))
        if y is None:
            raise ValueError("Selecting features requires y to be passed, but the target y is None.")
        table = as_table(X)
        if len(table) < 2:
            raise ValueError(f"X has {len(table)} sample: too few rows to score anything on.")
        target = Target.of(y, len(table), regression, scoring, sample_weight)
        notes = []
        if (classes := target.classes) is not None:
            counts = np.bincount(target.y)
            if len(counts) < 2:
                raise ValueError("y has only one class, so there is nothing to predict.")
            if scoring is None and (share := counts.max() / len(table)) > DOMINANT_SHARE:
                target = replace(target, scoring="balanced_accuracy")
                notes.append(
                    f"The score is balanced accuracy, because one class has {share:.0%} of the rows."
                )
            if rare := [str(label) for label in classes[counts < FEW_ROWS]]:
                notes.append(
                    f"Classes with fewer than {FEW_ROWS} rows ({', '.join(rare[:10])}) are missing from some "
                    "folds and will seldom be predicted, so they barely affect the selection."
                )
        return cls(table, target, Splitter.of(cv, target.y, groups), scale, tuple(notes))

    def __len__(self) -> int:
        return len(self.table)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.table, self.target, self.splitter, self.scale, self.notes)

    @property
    def y(self) -> np.ndarray:
        return self.target.y

    @property
    def classes(self) -> np.ndarray | None:
        return self.target.classes

    @property
    def weights(self) -> np.ndarray | None:
        return self.target.weights

    @property
    def groups(self) -> np.ndarray | None:
        return self.splitter.groups

    @property
    def scoring_name(self) -> str:
        scoring = self.target.scoring
        return scoring if isinstance(scoring, str) else getattr(scoring, "__name__", None) or repr(scoring)

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            table=self.table.take(rows),
            target=self.target.take(rows),
            splitter=self.splitter.take(rows),
        )

    def select(self, columns: np.ndarray) -> Self:
        return self if columns.all() else replace(self, table=self.table.select(columns))

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Compute once for all the searches of these rows."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    @cached_property
    def encoder(self) -> TableEncoder:
        return TableEncoder(scale=self.scale).fit(self.table)

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.encoder.transform(self.table)

    def loss(self, score: Any) -> Any:
        """1 - score, or an error as a share of a constant guess's, so that alpha suits any unit."""
        return score / self._constant_error if self._constant_error else 1 - score

    @cached_property
    def _constant_error(self) -> float | None:
        scoring = self.target.scoring
        if isinstance(scoring, str) and not scoring.startswith("neg_"):
            return None
        score = constant_score(self, self)  # 0 but for rounding, if the scorer is like R²
        return (
            score if score < (0 if isinstance(scoring, str) else -1e-12) else None
        )  # a scorer like R² gives 0


def constant_score(train: Dataset, test: Dataset) -> float:
    """The score of always guessing the training rows' mean, or their most frequent class."""
    guess = DummyRegressor() if train.classes is None else DummyClassifier()
    return test.target.score(
        fit_learner(guess, np.zeros((len(train), 1)), train.target), np.zeros((len(test), 1))
    )
