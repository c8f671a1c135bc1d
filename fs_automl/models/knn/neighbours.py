"""Cross-validated KNN predictions for batches of masks."""

import numpy as np

from fs_automl.data.splits import Splits, fewest_training_rows
from fs_automl.data.target import Target
from fs_automl.metrics.batched import Output
from fs_automl.models.knn.finder import Finder
from fs_automl.models.knn.lists import SLOT_MASK
from fs_automl.models.knn.precision import kernel_columns
from fs_automl.models.knn.rounds import rounds_of
from fs_automl.models.knn.votes import Votes, Weighting
from fs_automl.models.simd import LANES

MAX_ROWS = SLOT_MASK - 2 * LANES


class Neighbours:
    """Predictions come in the order of the rows in `tested`, and `split_of` gives each one's split."""

    def __init__(
        self,
        X: np.ndarray,
        target: Target,
        splits: Splits,
        k: int,
        weighting: Weighting,
        rng: np.random.Generator,
    ) -> None:
        if k > (fewest := fewest_training_rows(splits, len(X))):
            raise ValueError(f"n_neighbors is {k}, but a split has only {fewest} training rows.")
        if len(X) > MAX_ROWS:
            raise ValueError(f"The compiled KNN takes at most {MAX_ROWS:,} rows.")
        self.rounds = [round_.shuffled(rng) for round_ in rounds_of(splits, len(X))]

        # The table is stored once, in the first round's order, which that round then copies by whole vectors.
        first = self.rounds[0].rows
        stored = np.concatenate([first, np.delete(np.arange(len(X)), first)])
        place = np.empty(len(X), np.intp)
        place[stored] = np.arange(len(stored))
        columns = kernel_columns(X, stored)
        n_classes = 0 if target.classes is None else len(target.classes)

        # Equal votes for classes give the same counts in any order, so those neighbours need no sorting.
        ordered = weighting != "uniform" or not n_classes
        measured = weighting == "distance"
        self._steps = []
        tested = []
        split_of = []
        splits_before = 0
        for round_ in self.rounds:
            slots = round_.tested_slots()
            votes = Votes(target.y[round_.rows], n_classes, slots, k, weighting)
            self._steps.append((Finder(columns, place[round_.rows], round_, k, ordered, measured), votes))
            tested.append(round_.rows[slots])
            split_of.append(round_.folds[slots] + splits_before)
            splits_before += round_.n_splits
        self.tested = np.concatenate(tested)
        self.split_of = np.concatenate(split_of)

    def predict(self, masks: np.ndarray, output: Output) -> np.ndarray:
        return self.predict_several(masks, {output: 0})[0]

    def predict_several(self, masks: np.ndarray, voters: dict[Output, int]) -> list[np.ndarray]:
        """Several outputs of one search. `voters` gives each one's number of neighbours, where 0 means k."""
        rounds = []
        for finder, votes in self._steps:
            found = finder.nearest(masks)
            rounds.append([votes.predict(*found, output, count) for output, count in voters.items()])
        return rounds[0] if len(rounds) == 1 else [np.hstack(parts) for parts in zip(*rounds, strict=True)]
