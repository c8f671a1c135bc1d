"""The rows and columns that one search looks at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.metrics.score import Score
from fs_automl.search.constraints import Constraints
from fs_automl.selection.ranking import Ranking


@dataclass(frozen=True, eq=False)
class SearchScope:
    """A search's masks are over all columns of the table, and its models see only those in scope."""

    sample: Dataset
    rows: Indices
    """The positions of the sample's rows in the whole table."""
    constraints: Constraints
    score: Score
    scale: str | None

    @cached_property
    def columns(self) -> np.ndarray:
        """The columns that a mask can hold."""
        return self.constraints.features(np.ones((1, self.constraints.dimensions), bool))[0]

    @cached_property
    def data(self) -> Dataset:
        """The sample, with those columns alone."""
        if self.columns.all():
            return self.sample
        return self.sample.remember(self.columns.tobytes(), lambda: self.sample.select(self.columns))

    def narrowed(self, masks: np.ndarray) -> np.ndarray:
        """The masks over the columns of `data`."""
        return masks if self.data is self.sample else masks.compress(self.columns, axis=1)

    def importance(self, ranker: str) -> np.ndarray:
        """For each column of the table. Those out of scope come last."""
        values = np.full(len(self.columns), -np.inf)
        values[self.columns] = Ranking(self.data, self.score, self.scale).importance(ranker)
        return values

    def notes(self, n_rows: int) -> list[str]:
        """What was not looked at, of a table with this many rows."""
        notes = []
        if len(self.rows) < n_rows:
            notes.append(f"The search used a sample of {len(self.rows):,} of the {n_rows:,} rows (max_rows).")
        if not self.columns.all():
            notes.append(
                f"The search considered {self.columns.sum():,} of the {len(self.columns):,} columns "
                "(max_columns, max_features)."
            )
        return notes
