"""The best subset of each size: the ranking's leaders, improved by swaps that cross-validation confirms."""

import time
from collections.abc import Callable
from functools import cache

import numpy as np

from fs_automl.data.splits import Pairs
from fs_automl.models.boosting.booster import Settings, seconds_to_fit
from fs_automl.models.boosting.folds import Folds, Problem
from fs_automl.models.boosting.ranking import Ranking
from fs_automl.models.guide import PathRequest
from fs_automl.parallel.threads import thread_map

Subset = frozenset[int]

SMALL_BOOSTER = Settings(25, 0.25, 12, 20, 2.0, subsample=0.5, min_gain=2.0)
SPLITS_OF_A_ROUND = 3
_CONTINUATION = Settings(12, 0.2, 8, 20, 2.0, subsample=0.5, min_gain=2.0)
_CAREFUL_SIZE = 30
"""Larger subsets are only filled up from the ranking."""
_LEVEL_SIZE = 4
"""Smaller subsets never show that the loss has levelled off, since some columns help only together."""
_SECONDS = 1.0
_USUAL_ROWS = 5000
"""The swaps of one path may cost `_SECONDS` on so many rows. That grows with the square root of the rows."""
_ROUNDS = (1, 2, 4)
_ENOUGH_ROWS = 24_000
"""The stages of a race have so many rounds of cross-validation, until that many rows have been tested."""
_ENTRANTS = 6
_MOST_SWAPS = 6
_FEW_ROWS = 250
_EVIDENCE_FOR_FEW_ROWS = 2.5
"""With so few rows, a swap must gain so many standard errors. Twice the rows halve that."""
_ROWS_FOR_RIVALS = 1000


class SwapSearch:
    """Answers a `PathRequest`.

    Parameters
    ----------
    problem : Problem
        The binned table and its target.
    request : PathRequest
        The sizes and constraints.
    splits : callable
        Gives the splits of a round of cross-validation, from its number.
    rows : float
        The effective number of rows.
    seed : int
        Seeds the boosters.
    threads : int
        How many subsets are scored at once.
    """

    def __init__(
        self,
        problem: Problem,
        request: PathRequest,
        splits: Callable[[int], Pairs],
        rows: float,
        seed: int,
        threads: int,
    ) -> None:
        rng = np.random.default_rng(seed)
        self._ranking = Ranking(problem, request, rng)
        self._problem = self._ranking.problem
        self._request = request
        self._rows = rows
        self._threads = threads
        self._rounds = [count for count in _ROUNDS if count == 1 or count * len(problem.y) <= _ENOUGH_ROWS]
        self._settings = SMALL_BOOSTER.for_rows(len(problem.y))
        self._booster = self._problem.booster(self._settings, rng)
        self._continuation = self._problem.booster(_CONTINUATION.for_rows(len(problem.y)), rng)
        self._folds = cache(
            lambda round_: Folds(
                self._problem, splits(round_), self._settings, np.random.default_rng([seed, round_])
            )
        )
        self._row_losses: dict[tuple[Subset, int], np.ndarray] = {}
        self._seconds = 0.0  # What may still be spent. It is counted from shapes, so a seed fixes the result.

    def masks(self) -> np.ndarray:
        """For each size its best mask, followed by a rival where the rows are enough to judge one."""
        n_kept = int(np.count_nonzero(self._request.units < 0))
        rooms = [int(size) - n_kept for size in self._request.sizes]
        n_careful = sum(0 < room <= _CAREFUL_SIZE for room in rooms)
        scale = np.sqrt(len(self._problem.y) / _USUAL_ROWS)
        best: Subset = frozenset()
        subsets = []
        losses: dict[int, float] = {}
        for room in rooms:
            if room >= self._ranking.counts.sum():
                subsets.append(frozenset(range(len(self._ranking.counts))))
            elif 0 < room <= _CAREFUL_SIZE and not _has_levelled_off(losses):
                self._seconds += scale * _SECONDS / n_careful
                best, *rivals = self._best(room, best)
                subsets += [best, *rivals] if self._rows >= _ROWS_FOR_RIVALS else [best]
                if (best, 0) in self._row_losses:
                    losses[room] = self._row_losses[best, 0].sum()
                self._row_losses.clear()
            else:
                subsets.append(self._filled(best, room))
        masks = np.array([self._ranking.mask(list(subset)) for subset in subsets])
        return masks[masks.any(axis=1)]

    def _best(self, room: int, smaller: Subset) -> list[Subset]:
        """The best subset that fits, and the last one that it was compared with."""
        best = self._filled(frozenset(), room)
        rivals = []
        if not best or best >= set(self._ranking.pool):
            return [best]
        grown = self._filled(smaller, room)
        if grown != best and (not self._can_score(2, room) or self._beats(grown, best)):
            rivals = [best]
            best = grown
        for _ in range(_MOST_SWAPS):
            if not self._can_score(_ENTRANTS + len(best), room):
                break
            if (challenger := self._best_swap(best, room)) is None:
                break
            if not self._beats(challenger, best):
                return [best, challenger]
            rivals = [best]
            best = self._filled(challenger, room)
        return [best, *rivals]

    def _filled(self, subset: Subset, room: int) -> Subset:
        """With the ranking's first units that still fit."""
        counts = self._ranking.counts
        chosen = set(subset)
        room -= counts[list(subset)].sum()
        for unit in self._ranking.order:
            if room <= 0:
                break
            if unit not in chosen and counts[unit] <= room:
                chosen.add(unit)
                room -= counts[unit]
        return frozenset(chosen)

    def _best_swap(self, subset: Subset, room: int) -> Subset | None:
        """Add the unit that helps most, then drop the one that is missed least."""
        options = {
            entrant: self._swaps(subset, entrant, room)
            for entrant in self._ranking.pool
            if entrant not in subset
        }
        outside = [entrant for entrant, swaps in options.items() if swaps]
        if not outside:
            return None
        entrants = self._promising(subset, outside)
        if len(subset) == 1:
            return self._race([frozenset([entrant]) for entrant in entrants])
        (entrant,) = self._race([subset | {entrant} for entrant in entrants]) - subset
        return self._race(options[entrant])

    def _swaps(self, subset: Subset, entrant: int, room: int) -> list[Subset]:
        """Subsets with the entrant in one unit's place, which fit and, given prices, cost no more."""
        counts = self._ranking.counts
        prices = self._ranking.prices
        spare = room - counts[list(subset)].sum()
        return [
            subset - {unit} | {entrant}
            for unit in sorted(subset)
            if counts[entrant] - counts[unit] <= spare
            and (self._request.prices is None or prices[entrant] <= prices[unit])
        ]

    def _promising(self, subset: Subset, outside: list[int]) -> list[int]:
        """The ranking's next units, and those that gain most when boosting goes on from the subset."""
        if len(outside) <= _ENTRANTS:
            return outside
        _, predictions = self._ranking.gains(self._booster, list(subset))
        gains, _ = self._ranking.gains(self._continuation, self._ranking.pool, predictions)
        by_gain = self._ranking.by_gain(np.array(outside), gains).tolist()
        return list(dict.fromkeys(outside[: _ENTRANTS // 3] + by_gain))[:_ENTRANTS]

    def _race(self, subsets: list[Subset]) -> Subset:
        """The subset of least loss. The best third go on to more rounds of cross-validation."""
        for n_rounds in self._rounds:
            if len(subsets) == 1 or (n_rounds > 1 and not self._can_score(len(subsets), len(subsets[0]))):
                break
            losses = self._losses(subsets, n_rounds).sum(axis=1)
            subsets = [subsets[place] for place in np.argsort(losses, kind="stable")]
            subsets = subsets[: max((len(subsets) + 2) // 3, 2)]
        return subsets[0]

    def _beats(self, challenger: Subset, subset: Subset) -> bool:
        """Whether the gain is large enough. The fewer the rows, the more a search fits their noise."""
        n_rounds = self._rounds[-1] if self._can_score(1, len(subset)) else 1
        before, after = self._losses([subset, challenger], n_rounds)
        gains = before - after
        evidence = _EVIDENCE_FOR_FEW_ROWS * min(_FEW_ROWS / self._rows, 1)
        return bool(gains.sum() > evidence * gains.std() * np.sqrt(len(gains)))

    def _losses(self, subsets: list[Subset], n_rounds: int) -> np.ndarray:
        """Each row's loss for each subset, summed over the first rounds."""
        n_rows = len(self._problem.y)
        wanted = [(subset, round_) for subset in subsets for round_ in range(n_rounds)]
        missing = [key for key in wanted if key not in self._row_losses]
        fits = [(self._folds(round_), self._ranking.columns(list(subset))) for subset, round_ in missing]
        found = thread_map(lambda fit: fit[0].row_losses(fit[1]), fits, self._threads)
        for key, (folds, columns), losses in zip(missing, fits, found, strict=True):
            self._row_losses[key] = np.bincount(folds.tested, losses, n_rows).astype(np.float32)
            self._seconds -= self._cost(len(columns))
        return (
            np.array([self._row_losses[key] for key in wanted])
            .reshape(len(subsets), n_rounds, -1)
            .sum(axis=1)
        )

    def _cost(self, n_columns: int) -> float:
        """Of one round of cross-validation."""
        problem = self._problem
        return SPLITS_OF_A_ROUND * seconds_to_fit(
            self._settings, len(problem.y), n_columns, problem.n_classes
        )

    def _can_score(self, count: int, n_columns: int) -> bool:
        return self._seconds >= count * self._cost(n_columns) and time.monotonic() < self._request.deadline


def _has_levelled_off(losses: dict[int, float]) -> bool:
    """Whether the latest size does no better than one of half as many columns."""
    latest = max(losses, default=0)
    return any(_LEVEL_SIZE <= size <= latest / 2 and loss <= losses[latest] for size, loss in losses.items())
