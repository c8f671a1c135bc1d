"""How many columns to keep, judged on rows that the search did not see.

A search's own score flatters small subsets, since the rows that chose the columns also judge them. So the
search is repeated on each of a few splits, and its subset of each size is scored on the other rows.
"""

import time
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.metrics.score import Score
from fs_automl.models.delivery import held_out_scores
from fs_automl.models.family import Family

TOLERANCE = 0.002
"""The loss that a larger subset must save, beyond the price of its columns."""
SAFETY = 0.5
"""The share of `max_loss` that may be used up on the held-out rows. The rest covers their noise."""
_AT_ONCE = 4

HeldOutSubset = tuple[Indices, Indices, np.ndarray]
"""A split's training rows, its test rows, and the mask that those training rows gave."""


@dataclass(frozen=True, eq=False)
class HeldOutFront:
    """A search's subset at each size, found on the `train` rows alone."""

    train: Indices
    test: Indices
    masks: np.ndarray


@dataclass(frozen=True, eq=False)
class SizeJudge:
    data: Dataset
    fronts: list[HeldOutFront]
    family: Family
    seed: int
    n_jobs: int | None
    deadline: float

    def best_trade_off(self, scores: list[Score], sizes: np.ndarray, prices: np.ndarray) -> int:
        """The position of the smallest size whose loss, with its price, is next to the least."""
        losses = np.empty(0)
        while len(losses) < len(sizes):
            span = slice(len(losses), len(losses) + _AT_ONCE)
            found = [score.loss(self._scores(score, span), self.data) for score in scores]
            losses = np.append(losses, np.mean(found, axis=0))
            # Far past the best size so far, larger subsets are slow to score and seldom gain.
            best = sizes[np.nan_to_num(losses + prices[: len(losses)], nan=np.inf).argmin()]
            if sizes[len(losses) - 1] >= 4 * best + 8 or time.monotonic() > self.deadline:
                break
        return best_trade_off(losses, sizes, prices)

    def within(self, max_loss: float, score: Score, n_sizes: int) -> int | None:
        """The position of the smallest size that is safely within `max_loss` of all columns, if any is."""
        reference = np.mean([self._all_columns(score, front) for front in self.fronts])
        gaps = np.empty(0)
        while len(gaps) < n_sizes:
            gaps = np.append(gaps, reference - self._scores(score, slice(len(gaps), len(gaps) + _AT_ONCE)))
            chosen = first_within(gaps, max_loss)
            # One size may pass by luck, so two more must bear it out.
            if (chosen is not None and chosen + 2 < len(gaps)) or time.monotonic() > self.deadline:
                break
        return chosen

    def _scores(self, score: Score, span: slice) -> np.ndarray:
        """The mean over the splits, for some of the sizes."""
        scores = []
        for front in self.fronts:
            masks = front.masks[span]
            used = masks.sum(axis=0) > 0
            split = [(front.train, front.test)]
            validation = self.family.limited_to(len(front.train)).validation(
                self.data.select(used), score, split, self.seed, self.n_jobs
            )
            scores.append(validation.scores(masks.compress(used, axis=1)))
        return np.mean(scores, axis=0)

    def _all_columns(self, score: Score, front: HeldOutFront) -> float:
        train = self.data.take(front.train)
        return held_out_scores(self.family, train, self.data.take(front.test), [score], self.seed)[0]


def best_trade_off(losses: np.ndarray, sizes: np.ndarray, prices: np.ndarray) -> int:
    """`losses` may cover only the first sizes."""
    losses = _without_gaps(losses)
    # Past the least loss, a curve may truly rise, which smoothing must not spread to the smaller sizes.
    count = np.searchsorted(sizes[: len(losses)], 2 * sizes[losses.argmin()], side="right")
    fitness = _falling(losses[:count]) + prices[:count]
    return int(np.argmax(fitness <= fitness.min() + TOLERANCE))


def first_within(gaps: np.ndarray, max_loss: float) -> int | None:
    passes = _falling(_without_gaps(gaps)) <= SAFETY * max_loss + 1e-12
    return int(passes.argmax()) if passes.any() else None


def _falling(losses: np.ndarray) -> np.ndarray:
    """The nearest curve that never rises. It evens out a lucky size, and keeps a sharp bend."""
    return isotonic_regression(losses, increasing=False).x


def _without_gaps(losses: np.ndarray) -> np.ndarray:
    """A size that has no score counts as the worst."""
    finite = np.isfinite(losses)
    return np.where(finite, losses, losses[finite].max(initial=1.0))
