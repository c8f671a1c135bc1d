"""Runs on a table: all algorithms search the same rows by the same splits, and are scored on the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fs_automl.algorithms import Algorithm
from fs_automl.algorithms.contract import Floats
from fs_automl.comparison.case import RUN, TUNING, TUNING_SPLITS, JSONDict, curve_of, seed_for, timed
from fs_automl.comparison.competitors import Competitor
from fs_automl.comparison.folds import OuterFolds
from fs_automl.comparison.measures import ALL_FEATURES
from fs_automl.comparison.selectors import Selectors
from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.selection.sampling import row_limit
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.identity import data_digests, describe, digest
from fs_automl.tuning.objective import validation_loss
from fs_automl.tuning.space import Ranges


@dataclass(frozen=True)
class Sample:
    """A data set, with the selector's options that go by its columns."""

    data: Dataset
    options: dict[str, Any] = field(default_factory=dict)


class TableCase:
    """The `Case` of a table. Making one checks all options against the data, the competitors' own too."""

    def __init__(
        self,
        sample: Sample,
        options: dict[str, Any],
        competitors: list[Competitor],
        outer_folds: int,
        objective: str,
        seed: int,
    ) -> None:
        data = sample.data
        self._data = data
        self._objective = objective
        self._seed = seed
        self._folds = OuterFolds(data, outer_folds, seed)
        # The score is settled on all rows, so that no run chooses another.
        self._score = Score.of(options.get("scoring"), data.target)
        self.notes = (*data.notes, *self._score.notes)
        options = options | sample.options | {"scoring": self._score.scoring}

        limits = []
        for competitor in competitors:
            for selector in Selectors(options).candidates(competitor):
                selector.check(data)
                limits.append(
                    row_limit(selector.family(data), data.n_columns, competitor.algorithm.protected)
                )
        # This refuses a `cv` that the training rows are too few for.
        self._folds.training_rows(0).splitter.splits(seed)

        self._own_options = dict(sample.options)
        if options["max_rows"] is None and min(limits) < len(data):
            # Otherwise each algorithm would sample its own number of rows from a long table.
            self._own_options["max_rows"] = min(limits)
        self._selectors = Selectors(options | self._own_options)

    def facts(self) -> JSONDict:
        rows, features = self._data.table.shape
        whole = digest(data_digests(self._data))
        return {"rows": rows, "features": features, "scoring": self._score.name, "digest": whole}

    def identity(self) -> JSONDict:
        return data_digests(self._data) | {name: describe(value) for name, value in self._own_options.items()}

    def method(self, competitor: Competitor) -> int:
        return self._selectors.candidates(competitor)[0].method(self._data)

    def study_of(self, run: int) -> int:
        """No tuner may see the rows that score a run, so with outer folds each run has its own study."""
        return run if self._folds.count else 0

    def space(self, algorithm: Algorithm) -> Ranges:
        return algorithm.space(self._data.n_columns)

    def tuning_loss(self, competitor: Competitor, study: int) -> Callable[[Algorithm, int], float]:
        data = self._folds.training_rows(study)
        seed = seed_for(self._seed, TUNING, study)
        options = self._selectors.for_run(competitor, data, seed).get_params(deep=False)
        pairs = data.splitter.held_out(TUNING_SPLITS, seed) if self._objective == "validation" else []
        parts = [(data.take(np.sort(train)), data.take(np.sort(test))) for train, test in pairs]
        # Loss and size then weigh against each other as they do in the fitness.
        size_penalty = (1 - options["alpha"]) / max(options["alpha"], 1e-9)

        def loss(algorithm: Algorithm, split: int) -> float:
            trial = {"algo": algorithm, "random_state": seed_for(seed, TUNING, split)}
            selector = FeatureSelector(**options | trial)
            if not parts:
                return selector.fit_dataset(data).fitness_
            train, test = parts[split % len(parts)]
            return validation_loss(selector, selector.fit_dataset(train), train, test, size_penalty)

        return loss

    def run(self, competitor: Competitor, run: int) -> JSONDict:
        # What the preparations cache on their rows must not shorten the timed search.
        scratch = self._folds.training_rows(run)
        selector = self._selectors.for_run(competitor, scratch, seed_for(self._seed, RUN, run))
        self._selectors.warm_up(competitor, selector, scratch)
        train = self._folds.training_rows(run)
        _, times = timed(lambda: selector.fit_dataset(train))
        return {
            **self._folds.test(selector, train, run),
            "search_score": selector.search_score_,
            "fitness": float(selector.fitness_),
            "n_selected": int(selector.support_.sum()),
            "reduction": float(1 - selector.support_.mean()),
            "n_evaluations": int(selector.n_evaluations_),
            **times,
            "selected": [] if competitor.name == ALL_FEATURES else list(selector.selected_features_),
            "notes": [note for note in selector.notes_ if note not in self.notes],
            "curve": curve_of(_history(selector), selector.population),
        }


def _history(selector: FeatureSelector) -> Floats:
    """Rows of (evaluations, fitness) that end at the selector's `fitness_`.

    Where a guide or a consensus took part, the search's own history is of another loss or another subset.
    """
    if np.isclose(selector.history_[-1, 1], selector.fitness_, rtol=1e-9, atol=0):
        return selector.history_
    return selector.convergence_[:, :2]
