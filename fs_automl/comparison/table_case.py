"""Runs on a table: all algorithms search the same rows by the same splits, and are scored on the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fs_automl.algorithms import Algorithm, get_algorithm
from fs_automl.comparison.case import (
    RUN,
    SPLIT,
    TUNING,
    TUNING_SPLITS,
    WARM_UP,
    Record,
    curve_of,
    seed_for,
    timed,
)
from fs_automl.comparison.entrants import Entrant
from fs_automl.comparison.measures import ALL_FEATURES, RANDOM
from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.metrics.score import Score
from fs_automl.search.subsets import weighted_fitness
from fs_automl.selection.sampling import row_limit
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.identity import data_digests, describe, digest
from fs_automl.tuning.space import Ranges

KEEP_ALL = Entrant(ALL_FEATURES, get_algorithm(RANDOM))


@dataclass(frozen=True)
class Sample:
    """A data set, with the selector's options that go by its columns."""

    data: Dataset
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.data.notes


class TableCase:
    """Making one checks the options, the entrants' too, against the data."""

    def __init__(
        self,
        sample: Sample,
        options: dict[str, Any],
        entrants: list[Entrant],
        outer_folds: int,
        objective: str,
        seed: int,
    ) -> None:
        self._options = options | sample.options
        self._own = sample.options
        self._outer_folds = outer_folds
        self._objective = objective
        self._seed = seed
        self._data = sample.data
        # The score is settled on all rows, so that no run chooses another.
        self._score = Score.of(options.get("scoring"), self._data.target)
        self._options["scoring"] = self._score.scoring
        limits = []
        for entrant in (KEEP_ALL, *entrants):
            for k in self._neighbour_counts(entrant):
                selector = FeatureSelector(entrant.algorithm, **self._options_of(entrant, k))
                selector.check(self._data)
                family = selector.family(self._data)
                limits.append(row_limit(family, self._data.n_columns, entrant.algorithm.protected))
        self.notes = (*self._data.notes, *self._score.notes)
        self._warm: set[str] = set()
        self._rows_to_search(0).splitter.splits(seed)
        # Of a long table the algorithms would each sample their own number of rows.
        fewest = min(limits)
        if self._options["max_rows"] is None and fewest < len(self._data):
            self._own = self._own | {"max_rows": fewest}
            self._options |= self._own

    def facts(self) -> Record:
        rows, features = self._data.table.shape
        whole = digest(data_digests(self._data))
        return {"rows": rows, "features": features, "scoring": self._score.name, "digest": whole}

    def identity(self) -> Record:
        return data_digests(self._data) | {name: describe(value) for name, value in self._own.items()}

    def study_of(self, run: int) -> int:
        """No tuner may see the rows that score a run, so with outer folds each run has its own."""
        return run if self._outer_folds else 0

    def space(self, algorithm: Algorithm) -> Ranges:
        return algorithm.space(self._data.table.shape[1])

    def tuning_loss(self, entrant: Entrant, study: int) -> Callable[[Algorithm, int], float]:
        data = self._rows_to_search(study)
        seed = seed_for(self._seed, TUNING, study)
        options = self._options_of(entrant, self._best_k(entrant, study, seed))
        pairs = data.splitter.held_out(TUNING_SPLITS, seed) if self._objective == "validation" else []
        parts = [(data.take(np.sort(train)), data.take(np.sort(test))) for train, test in pairs]

        def loss(algorithm: Algorithm, split: int) -> float:
            selector = FeatureSelector(algorithm, random_state=seed_for(seed, TUNING, split), **options)
            if not parts:
                return selector.fit_dataset(data).fitness_
            train, test = parts[split % len(parts)]
            score = selector.fit_dataset(train).held_out_score(train, test)
            return float(
                weighted_fitness(self._score.loss(score, train), selector.support_.mean(), selector.alpha)
            )

        return loss

    def run(self, entrant: Entrant, run: int) -> Record:
        seed = seed_for(self._seed, RUN, run)
        options = self._options_of(entrant, self._best_k(entrant, run, seed))
        if entrant.name == ALL_FEATURES:
            selector = self._keeping_all(options, seed)
        else:
            selector = FeatureSelector(entrant.algorithm, random_state=seed, **options)
            self._warm_up(entrant, options, run)
        train = self._rows_to_search(run)
        _, times = timed(lambda: selector.fit_dataset(train))
        return {
            **self._on_unseen_rows(selector, train, run),
            "search_score": selector.search_score_,
            "fitness": float(selector.fitness_),
            "n_selected": int(selector.support_.sum()),
            "reduction": float(1 - selector.support_.mean()),
            "n_evaluations": int(selector.n_evaluations_),
            **times,
            "selected": [] if entrant.name == ALL_FEATURES else list(selector.selected_features_),
            "notes": [note for note in selector.notes_ if note not in train.notes],
            "curve": curve_of(selector.history_, selector.population),
        }

    def _on_unseen_rows(self, selector: FeatureSelector, train: Dataset, run: int) -> Record:
        if not self._outer_folds:
            return {}
        rows = self._split(run)[1]
        score = selector.held_out_score(train, self._data.take(rows))
        if not np.isfinite(score):
            raise ValueError(f"the score is undefined on a fold of {len(rows)} rows. Give fewer outer_folds.")
        return {"test_score": score, "split": digest(rows)[:8], "test_train_ratio": len(rows) / len(train)}

    def _split(self, run: int) -> tuple[Indices, Indices]:
        """The runs go through the outer folds, and then through those of another shuffle."""
        repeat, fold = divmod(run, self._outer_folds)
        pairs = self._data.splitter.held_out(self._outer_folds, seed_for(self._seed, SPLIT, repeat))
        train, test = pairs[fold % len(pairs)]
        return np.sort(train), np.sort(test)

    def _rows_to_search(self, run: int) -> Dataset:
        """Always a fresh data set, so that no algorithm's time profits from what another has memoised."""
        return self._data.take(self._split(run)[0] if self._outer_folds else np.arange(len(self._data)))

    def _options_of(self, entrant: Entrant, n_neighbors: int) -> dict[str, Any]:
        return self._options | entrant.options | {"n_neighbors": n_neighbors}

    def _neighbour_counts(self, entrant: Entrant) -> list[int]:
        given = (self._options | entrant.options).get("n_neighbors", FeatureSelector().n_neighbors)
        return list(given) if isinstance(given, (list, tuple, range)) and given else [given]

    def _best_k(self, entrant: Entrant, run: int, seed: int) -> int:
        """Of several, the one that does best with all features by the search's own splits."""
        counts = self._neighbour_counts(entrant)
        if len(counts) == 1:
            return counts[0]
        train = self._rows_to_search(run)
        return max(
            counts,
            key=lambda k: (
                self._keeping_all(self._options_of(entrant, k), seed).fit_dataset(train).search_score_
            ),
        )

    def _keeping_all(self, options: dict[str, Any], seed: int) -> FeatureSelector:
        everything: dict[str, Any] = {
            "min_features": self._data.table.shape[1],
            "max_features": None,
            "max_evaluations": 1,
        }
        options = options | everything | {"guide": False, "consensus": False}
        return FeatureSelector(RANDOM, random_state=seed, **options)

    def _warm_up(self, entrant: Entrant, options: dict[str, Any], run: int) -> None:
        key = describe([entrant.name, entrant.options, options["n_neighbors"]])
        if key not in self._warm:
            brief = options | WARM_UP
            FeatureSelector(entrant.algorithm, random_state=0, **brief).fit_dataset(self._rows_to_search(run))
            self._warm.add(key)
