"""One selection from start to end: its scope, its search and its size."""

import time
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np

from fs_automl.algorithms.contract import WORST
from fs_automl.data.columns import Columns
from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.metrics.score import Score
from fs_automl.models.family import Family
from fs_automl.search.constraints import Constraints
from fs_automl.search.driver import Outcome
from fs_automl.search.subsets import weighted_fitness
from fs_automl.selection.front import best_within, front_around, front_of_path, sizes_within
from fs_automl.selection.losses import MaskLosses
from fs_automl.selection.procedure import Procedure
from fs_automl.selection.ranking import Ranking
from fs_automl.selection.sampling import row_limit, sample_rows
from fs_automl.selection.scope import SearchScope
from fs_automl.selection.screening import PROTECTED_COLUMNS, screen_columns
from fs_automl.selection.size import HeldOutFront, HeldOutSubset, SizeJudge, best_trade_off
from fs_automl.selection.steady import held_out_splits, steady_scores

_ROWS_FOR_SIZE = 30_000
_FIRST_SEARCH_SHARE = 0.4
_SEARCHES_SHARE = 0.75
"""Of a time limit: when the search of all rows ends, and when those on the splits do."""


@dataclass(frozen=True, eq=False)
class Found:
    outcome: Outcome
    """Its solution is the subset to deliver."""
    votes: np.ndarray | None = None
    front: np.ndarray | None = None
    """The best masks at other sizes, if the search has them."""
    held_out: list[HeldOutSubset] = field(default_factory=list)
    """One for each split that judged the size."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Searcher:
    """`options` are a `FeatureSelector`'s, with the rest resolved."""

    options: dict[str, Any]
    procedure: Procedure
    family: Family
    score: Score
    seed: int
    candidates: Indices | None = None
    """The columns to look at, where that is settled already."""

    @property
    def follows_path(self) -> bool:
        return (
            self.procedure.algorithm.follows_path and self.procedure.guide and self.family.steering.has_path
        )

    def losses(self, data: Dataset) -> MaskLosses:
        """Of masks on the rows and columns that a search of this data looks at."""
        options = self.options
        data = data.for_search()
        protected = self.procedure.algorithm.protected
        limit = options["max_rows"] or row_limit(self.family, data.n_columns, protected)
        rows, sample = sample_rows(data, self.score, limit)
        ranking = Ranking(sample, self.score, options["scale"])
        most = options["max_columns"] or (PROTECTED_COLUMNS if self.follows_path else None)
        candidates = self.candidates
        if candidates is None:
            candidates = screen_columns(ranking, most, options["min_features"], protected)
        constraints = constraints_of(data, options, candidates)
        scope = SearchScope(sample, rows, constraints, self.score, options["scale"])
        return MaskLosses(scope, self.family, self.seed, options["n_jobs"])

    def run(self, data: Dataset, losses: MaskLosses, started: float) -> Found:
        constraints = losses.scope.constraints
        if not constraints.dimensions or not (self.follows_path or self.options["max_loss"] is not None):
            return Found(*self.procedure.run(losses, self._moment(started, 1)))

        if losses.refits and self.family is not self.family.steering:
            losses.try_out()  # The user's model should fail before the search, if it cannot work.
        sizes = sizes_within(constraints)
        if (limit := self.procedure.budget.max_evaluations) and self.follows_path and limit < len(sizes):
            sizes = sizes[np.linspace(len(sizes) - 1, 0, limit)[::-1].round().astype(int)]
        share = _FIRST_SEARCH_SHARE if len(sizes) > 1 else _SEARCHES_SHARE
        masks, outcome, votes = self._front(losses, sizes, self._moment(started, share))
        front = best_within(masks, sizes)
        chosen, held_out, notes = self._choose_size(data, losses, front, sizes, started)

        late = time.monotonic() > self._moment(started, _SEARCHES_SHARE)
        finalists = masks[masks.sum(axis=1) == front[chosen].sum()]
        if self.follows_path and len(finalists) > 1 and not late:
            front[chosen] = _winner(losses, finalists)
        outcome = outcome or self._outcome_of_path(losses, front[: chosen + 1], len(masks), late)
        return Found(replace(outcome, solution=front[chosen]), votes, front, held_out, notes)

    def _front(
        self, losses: MaskLosses, sizes: np.ndarray, deadline: float
    ) -> tuple[np.ndarray, Outcome | None, np.ndarray | None]:
        """Masks of these sizes, with the outcome and the votes of an algorithm if one ran."""
        if self.follows_path:
            return front_of_path(losses, sizes, deadline)[: self.procedure.budget.max_evaluations], None, None
        outcome, votes = self.procedure.run(losses, deadline)
        return front_around(losses, outcome.solution, votes, sizes), outcome, votes

    def _choose_size(
        self, data: Dataset, losses: MaskLosses, front: np.ndarray, sizes: np.ndarray, started: float
    ) -> tuple[int, list[HeldOutSubset], list[str]]:
        """A position in the front, with the splits that judged it and any notes."""
        if len(sizes) == 1:
            return 0, [], []
        alpha = self.options["alpha"]
        max_loss = self.options["max_loss"]
        prices = (1 - alpha) / (alpha or 1e-9) * losses.scope.constraints.share(front)
        rows, sample = sample_rows(data.for_search(), self.score, self.options["max_rows"] or _ROWS_FOR_SIZE)
        fronts = self._held_out_fronts(sample, sizes, self._moment(started, _SEARCHES_SHARE))
        if not fronts:
            note = "The time limit left no time to judge the size on held-out rows."
            chosen = best_trade_off(losses.smooth_loss(front), sizes, prices) if max_loss is None else -1
            return chosen % len(sizes), [], [note]

        # A promise is about the user's own model. Otherwise its stand-in bends at the same size, for less.
        family = self.family.steering if max_loss is None else self.family
        judge = SizeJudge(sample, fronts, family, self.seed, losses.n_jobs, self._moment(started, 1))
        notes = []
        if max_loss is None:
            scores = steady_scores(self.score, sample, [(one.train, one.test) for one in fronts])
            chosen = judge.best_trade_off(scores, sizes, prices)
        elif (first := judge.within(max_loss, self.score, len(sizes))) is not None:
            chosen = first + int(prices[first:].argmin())
        else:
            chosen = len(sizes) - 1
            if not front[chosen].all():
                notes.append(
                    f"No allowed subset was safely within max_loss={max_loss:g}, so this is the largest."
                )
        return chosen, [(rows[one.train], rows[one.test], one.masks[chosen]) for one in fronts], notes

    def _held_out_fronts(self, data: Dataset, sizes: np.ndarray, deadline: float) -> list[HeldOutFront]:
        fronts = []
        pairs = held_out_splits(data, self.score, self.seed)
        for done, (train, test) in enumerate(pairs):
            if (now := time.monotonic()) > deadline:
                break
            losses = self.losses(data.take(train))
            masks, _, _ = self._front(losses, sizes, now + (deadline - now) / (len(pairs) - done))
            fronts.append(HeldOutFront(train, test, best_within(masks, sizes)))
        return fronts

    def _outcome_of_path(self, losses: MaskLosses, masks: np.ndarray, count: int, late: bool) -> Outcome:
        """A path's record is its masks in the order of their size. It ran as a single iteration."""
        shares = losses.scope.constraints.share(masks)
        fitness = np.fmin(weighted_fitness(losses.smooth_loss(masks), shares, self.options["alpha"]), WORST)
        improved = np.flatnonzero(fitness <= np.minimum.accumulate(fitness))
        best = float(fitness.min())
        history = np.array(
            [*zip(np.minimum(improved + 1, count), fitness[improved], strict=True), (count, best)]
        )
        stopped_by = "time_limit" if late else "algorithm"
        outcome = Outcome(masks[-1], best, count, 1, history, stopped_by)
        for callback in self.procedure.callbacks:
            callback(outcome)
        return outcome

    def _moment(self, started: float, share: float) -> float:
        return started + share * (self.procedure.budget.time_limit or inf)


def _winner(losses: MaskLosses, finalists: np.ndarray) -> np.ndarray:
    """The first finalist, unless the user's model does better with another by over a standard error."""
    terms = losses.terms(finalists)
    gaps = terms - terms[0]
    worst_case = gaps.sum(axis=1) + gaps.std(axis=1) * np.sqrt(gaps.shape[1])
    return finalists[np.nan_to_num(worst_case, nan=inf).argmin()]


def constraints_of(data: Dataset, options: dict[str, Any], candidates: Indices | None = None) -> Constraints:
    columns = data.remember("columns", lambda: Columns(data.table.labels))
    return Constraints(
        data.n_columns,
        options["min_features"],
        options["max_features"],
        columns.positions("keep", options["keep"]),
        columns.groups(options["feature_groups"]),
        columns.costs(options["costs"]),
        candidates,
    )
