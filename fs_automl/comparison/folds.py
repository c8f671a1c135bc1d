"""The rows that each run of a comparison searches, and those that score it."""

from dataclasses import dataclass

import numpy as np

from fs_automl.comparison.case import SPLIT, JSONDict, seed_for
from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.identity import digest


@dataclass(frozen=True)
class OuterFolds:
    """The runs go through `count` folds, and then through those of another shuffle. 0 holds out no rows."""

    data: Dataset
    count: int
    seed: int

    def training_rows(self, run: int) -> Dataset:
        """Always a new data set, so that no algorithm's time profits from what another has cached."""
        return self.data.take(self._split(run)[0] if self.count else np.arange(len(self.data)))

    def test(self, selector: FeatureSelector, train: Dataset, run: int) -> JSONDict:
        """The score of a fitted selector on the run's fold, with what a test of such scores needs."""
        if not self.count:
            return {}
        rows = self._split(run)[1]
        score = selector.held_out_score(train, self.data.take(rows))
        if not np.isfinite(score):
            raise ValueError(f"the score is undefined on a fold of {len(rows)} rows. Give fewer outer_folds.")
        return {"test_score": score, "split": digest(rows)[:8], "test_train_ratio": len(rows) / len(train)}

    def _split(self, run: int) -> tuple[Indices, Indices]:
        repeat, fold = divmod(run, self.count)
        pairs = self.data.remember(
            ("outer folds", self.count, self.seed, repeat),
            lambda: self.data.splitter.held_out(self.count, seed_for(self.seed, SPLIT, repeat)),
        )
        train, test = pairs[fold % len(pairs)]
        return np.sort(train), np.sort(test)
