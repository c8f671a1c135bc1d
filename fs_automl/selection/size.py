"""How many columns to keep, judged on rows that the search did not see.

A search's own score flatters small subsets, since the rows that chose the columns also judge them. So the
search is repeated on each of a few splits, and its subset of each size is scored on the other rows.
"""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import effective_n_jobs
from scipy.optimize import isotonic_regression

from fs_automl.data.dataset import Dataset
from fs_automl.data.splits import Indices
from fs_automl.metrics.score import Score
from fs_automl.models.delivery import held_out_scores
from fs_automl.models.family import Family
from fs_automl.parallel.threads import thread_map

TOLERANCE = 0.002
"""The loss that a larger subset must save, beyond the price of its columns."""
SAFETY = 0.9
"""The share of `max_loss` that may be used up. The splits err on the safe side too, having fewer rows."""
_AT_ONCE = 4
_FEW_ROWS = 1000
_FEW_ROWS_FOR_A_COLUMN = 5
_BENEFIT_OF_DOUBT = 0.5
"""With few rows, twice the columns are presumed to gain this many standard errors, until shown otherwise."""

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
        rows_are_few = len(self.data) < min(_FEW_ROWS, _FEW_ROWS_FOR_A_COLUMN * self.data.n_columns)
        by_split = np.empty((len(self.fronts), 0))
        while (count := by_split.shape[1]) < len(sizes):
            by_score = zip(scores, self._scores(scores, slice(count, count + _AT_ONCE)), strict=True)
            found = [score.loss(values, self.data) for score, values in by_score]
            by_split = np.hstack([by_split, np.mean(found, axis=0)])
            losses = _without_gaps(by_split.mean(axis=0))
            # Far past the best size so far, larger subsets are slow to score and seldom gain.
            best = sizes[(losses + prices[: len(losses)]).argmin()]
            if (
                sizes[len(losses) - 1] >= 4 * best + 8 and not rows_are_few
            ) or time.monotonic() > self.deadline:
                break
        if rows_are_few:  # Among many noisy sizes, a small one would often win by luck.
            losses -= _BENEFIT_OF_DOUBT * _standard_error(by_split) * np.log2(sizes[: len(losses)])
        return best_trade_off(losses, sizes, prices)

    def within(self, max_loss: float, score: Score, n_sizes: int) -> int | None:
        """The position of the smallest size that is safely within `max_loss` of all columns, if any is."""
        everything = np.ones(self.data.n_columns, bool)
        reference = np.mean([self._fitted_scores([score], front, everything) for front in self.fronts])
        gaps = np.empty(0)
        while len(gaps) < n_sizes:
            gaps = np.append(
                gaps,
                reference - self._scores([score], slice(len(gaps), len(gaps) + _AT_ONCE))[0].mean(axis=0),
            )
            chosen = first_within(gaps, max_loss)
            # One size may pass by luck, so several more must bear it out.
            if (chosen is not None and chosen + _AT_ONCE <= len(gaps)) or time.monotonic() > self.deadline:
                break
        return chosen

    def _scores(self, scores: list[Score], span: slice) -> np.ndarray:
        """By score, split and size, for some of the sizes."""
        return np.stack([self._on_split(scores, front, front.masks[span]) for front in self.fronts], axis=1)

    def _on_split(self, scores: list[Score], front: HeldOutFront, masks: np.ndarray) -> np.ndarray:
        if len(scores) > 1 and len(scores[0].exponents) <= 1 and self.family.refits(scores[0]):
            # One fit then serves all the scores.
            fit = partial(self._fitted_scores, scores, front)
            return np.transpose(thread_map(fit, masks, effective_n_jobs(self.n_jobs)))
        used = masks.sum(axis=0) > 0
        data = self.data.select(used)
        family = self.family.limited_to(len(front.train))
        split = [(front.train, front.test)]
        validations = [family.validation(data, score, split, self.seed, self.n_jobs) for score in scores]
        return np.array([validation.scores(masks.compress(used, axis=1)) for validation in validations])

    def _fitted_scores(self, scores: list[Score], front: HeldOutFront, mask: np.ndarray) -> list[float]:
        data = self.data.select(mask)
        return held_out_scores(self.family, data.take(front.train), data.take(front.test), scores, self.seed)


def best_trade_off(losses: np.ndarray, sizes: np.ndarray, prices: np.ndarray) -> int:
    """`losses` may cover only the first sizes."""
    losses = _without_gaps(losses)
    # Past the least loss, a curve may truly rise, which smoothing must not spread to the smaller sizes.
    count = np.searchsorted(sizes[: len(losses)], 2 * sizes[losses.argmin()], side="right")
    fitness = _falling(losses[:count]) + prices[:count]
    return int(np.argmax(fitness <= fitness.min() + TOLERANCE))


def first_within(gaps: np.ndarray, max_loss: float) -> int | None:
    """`gaps` are how far each size falls short of all columns."""
    gaps = _falling(_without_gaps(gaps))
    # Where subsets beat all columns, that model may just have been unlucky, so its slack is not spent.
    passes = gaps <= max(SAFETY * max_loss + min(gaps[-1], 0), 0) + 1e-12
    return int(passes.argmax()) if passes.any() else None


def _standard_error(by_split: np.ndarray) -> float:
    """Of a typical size's mean loss, beside the other sizes'."""
    noise = by_split - by_split.mean(axis=0)
    noise -= noise.mean(axis=1, keepdims=True)
    return float(np.nan_to_num(np.median(noise.std(axis=0)) / np.sqrt(max(len(noise) - 1, 1))))


def _falling(losses: np.ndarray) -> np.ndarray:
    """The nearest curve that never rises. It evens out a lucky size, and keeps a sharp bend."""
    return isotonic_regression(losses, increasing=False).x


def _without_gaps(losses: np.ndarray) -> np.ndarray:
    """A size that has no score counts as the worst."""
    finite = np.isfinite(losses)
    return np.where(finite, losses, losses[finite].max(initial=1.0))
