"""The user's own estimator as a family."""

from dataclasses import dataclass

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Splits
from fs_automl.metrics.score import Score
from fs_automl.models.family import Family
from fs_automl.models.guide import Guide
from fs_automl.ranges import Ranges

_SECONDS = 0.02
_SECONDS_OF_ENSEMBLE = 1.0
"""To refit on five splits of a thousand rows."""


@dataclass(frozen=True, kw_only=True)
class EstimatorFamily(Family):
    """A compiled family steers the search. The estimator judges the finalists, and is delivered."""

    name = "estimator"

    stand_in: Family
    ranges: Ranges

    @property
    def steering(self) -> Family:
        return self.stand_in

    def cost(self, n_rows: float, n_columns: int) -> float:
        parts = [self.estimator, *self.estimator.get_params().values()]
        makes_many_passes = any(
            hasattr(part, "n_estimators")
            or type(part).__module__.startswith(("sklearn.ensemble", "sklearn.neural"))
            for part in parts
        )
        return (_SECONDS_OF_ENSEMBLE if makes_many_passes else _SECONDS) * (1 + n_rows / 1000) / 2

    def space(self, n_rows: int) -> Ranges:
        return dict(self.ranges)

    def guide(self, data: Dataset, score: Score, splits: Splits, seed: int, n_jobs: int | None) -> Guide:
        return self.stand_in.guide(data, score, splits, seed, n_jobs)
