"""One fit of the booster on binned columns: its settings, its random draws and its result."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fs_automl.models.boosting import kernels
from fs_automl.models.boosting.bins import Binned, padded
from fs_automl.models.boosting.instructions import WORD
from fs_automl.models.boosting.trees import COLUMN
from fs_automl.models.simd import LANES

MAX_LEAVES = 256
"""A row's leaf is one byte."""

_FEWEST_COLUMNS = 6  # A tree must see together the columns that matter only together.
_SHARE_BITS = 4  # The share of rows in a bag is rounded to sixteenths.


@dataclass(frozen=True)
class Settings:
    """What shapes the trees. `BoostedTrees` describes each."""

    max_iter: int
    learning_rate: float
    max_leaf_nodes: int
    min_samples_leaf: int
    l2_regularization: float
    subsample: float = 1.0
    max_features: float = 1.0
    min_gain: float = 0.0
    max_depth: int | None = None

    def for_rows(self, n_rows: int) -> "Settings":
        """With leaves small enough for a table of few rows to have some."""
        return replace(self, min_samples_leaf=min(self.min_samples_leaf, max(n_rows // 25, 2)))


def seconds_to_fit(settings: Settings, n_rows: float, n_columns: float, n_classes: int) -> float:
    """A rough time on one core. It sizes searches, which a clock must not do."""
    used = max(settings.max_features * n_columns, min(n_columns, _FEWEST_COLUMNS))
    for_a_row = 5e-9 + 7e-10 * used * settings.subsample + (1e-8 + 2e-10 * n_classes if n_classes > 2 else 0)
    for_a_leaf = 5e-7 + 2e-8 * used + 1e-8 * n_classes
    return 5e-5 + settings.max_iter * (n_rows * for_a_row + settings.max_leaf_nodes * for_a_leaf)


class Plan(NamedTuple):
    """The settings as the kernels read them, with each tree's columns and rows."""

    columns: np.ndarray
    bags: np.ndarray  # A bit for each row.
    learning_rate: float
    max_depth: int
    min_rows: float
    penalty: float
    min_gain: float


class Trees(NamedTuple):
    splits: np.ndarray  # (trees, leaves - 1, 3), with zeros for those that were not made.
    gains: np.ndarray  # (trees, leaves - 1)
    values: np.ndarray  # (trees, leaves, outputs)

    def importances(self, n_columns: int) -> np.ndarray:
        """The total gain of each column's splits."""
        return np.bincount(self.splits[..., COLUMN].ravel(), self.gains.ravel(), n_columns)


class Booster:
    """Fits any columns to one target. The draws of rows are made once, so two subsets differ by little else.

    Parameters
    ----------
    y : ndarray of shape (n_rows,)
        Class codes, or numbers of about unit size.
    n_classes : int
        Zero for numbers.
    weights : ndarray of shape (n_rows,)
        Rows of weight zero are only predicted.
    settings : Settings
        What shapes the trees.
    rng : Generator
        The source of all draws.
    """

    def __init__(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.settings = settings
        self._n_classes = n_classes
        self._n_rows = len(y)
        self._y = padded(y, np.uint32 if n_classes > 2 else np.float32)
        self._weights = padded(weights / weights[weights > 0].mean(), np.float32)
        self._seed = rng.integers(2**63)
        is_training = np.packbits(self._weights > 0, bitorder="little").view("<i8")
        self.bags = is_training & _random_bits((settings.max_iter, len(is_training)), settings.subsample, rng)

        # The constant guess is a mean, or the logarithms of the classes' shares.
        if n_classes:
            counts = np.bincount(y, self._weights[: len(y)], n_classes).clip(1e-3)
            self.baseline = np.log(counts[1:] / counts[0] if n_classes == 2 else counts / counts.sum())
        else:
            self.baseline = np.array([np.average(y, weights=weights)])
        if n_classes > 2:
            ranks = rng.random((settings.max_iter, n_classes)).argsort(axis=1)
            self.sides = _in_blocks(ranks < n_classes // 2)

    def fit(
        self, data: Binned, columns: np.ndarray, start: np.ndarray | None = None
    ) -> tuple[Trees, np.ndarray]:
        """The trees, and every row's prediction: a number, or the classes' probabilities.

        `start` holds earlier predictions to go on from, in place of the constant guess.
        """
        settings = self.settings
        plan = Plan(
            self._columns_of_trees(columns),
            self.bags,
            float(settings.learning_rate),
            int(settings.max_depth or MAX_LEAVES),
            max(settings.min_samples_leaf * settings.subsample, 1.0),
            float(settings.l2_regularization),
            float(settings.min_gain),
        )
        n_splits = settings.max_leaf_nodes - 1
        trees = Trees(
            np.zeros((settings.max_iter, n_splits, 3), np.int64),
            np.zeros((settings.max_iter, n_splits), np.float32),
            np.zeros((settings.max_iter, n_splits + 1, len(self.baseline)), np.float32),
        )
        state = self._first_state(start)
        if self._n_classes > 2:
            shares = _in_blocks(state)
            kernels.boost_classes(data, plan, self._y, self._weights, self.sides, shares, trees)
            return trees, shares.reshape(len(shares), -1)[: self._n_rows, : self._n_classes]

        is_binary = self._n_classes == 2
        kernels.boost_one_output(data, plan, self._y, self._weights, is_binary, state.reshape(-1), trees)
        state = state[: self._n_rows, 0]
        if is_binary:
            against = 1 / (1 + state)
            return trees, np.array([against, state * against]).T
        return trees, state

    def _first_state(self, start: np.ndarray | None) -> np.ndarray:
        """What the kernels update for each padded row: a number, two classes' odds, or probabilities."""
        state = np.ones((len(self._y), len(self.baseline)), np.float32)
        if start is None:
            state[: self._n_rows] = np.exp(self.baseline) if self._n_classes else self.baseline
        elif self._n_classes == 2:
            state[: self._n_rows, 0] = start[:, 1] / start[:, 0]
        else:
            state[: self._n_rows] = start.reshape(self._n_rows, -1)
        return state

    def _columns_of_trees(self, columns: np.ndarray) -> np.ndarray:
        n_trees = self.settings.max_iter
        count = max(int(np.ceil(self.settings.max_features * len(columns))), _FEWEST_COLUMNS)
        if count >= len(columns):
            return np.tile(columns.astype(np.int64), (n_trees, 1))
        # Trees take turns through shuffled lists, so that every column gets about as many chances.
        per_list = len(columns) // count
        lists = np.tile(columns.astype(np.int64), (-(-n_trees // per_list), 1))
        lists = np.random.default_rng(self._seed).permuted(lists, axis=1)
        return np.ascontiguousarray(lists[:, : per_list * count].reshape(-1, count)[:n_trees])


def _random_bits(shape: tuple[int, int], share: float, rng: np.random.Generator) -> np.ndarray:
    """Words in which each bit is set with this chance."""
    sixteenths = max(round(share * 2**_SHARE_BITS), 1)
    if sixteenths == 2**_SHARE_BITS:
        return np.full(shape, -1, np.int64)
    words = np.zeros(shape, np.int64)
    for digit in range(_SHARE_BITS):  # A fair word halves the chance by AND, and also adds a half by OR.
        fair = rng.integers(-(2 ** (WORD - 1)), 2 ** (WORD - 1), shape)
        words = words | fair if sixteenths >> digit & 1 else words & fair
    return words


def _in_blocks(values: np.ndarray) -> np.ndarray:
    """Rows of a value for each class, as whole vectors."""
    blocks = np.zeros((len(values), -(-values.shape[1] // LANES), LANES), np.float32)
    blocks.reshape(len(values), -1)[:, : values.shape[1]] = values
    return blocks


def standardised(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
    """A target that float32 can hold, with the mean and the spread that were taken from it."""
    mean = float(np.average(y, weights=weights))
    largest = float(np.abs(y - mean).max()) or 1.0  # Squares of the target itself could overflow.
    spread = largest * float(np.sqrt(np.average(((y - mean) / largest) ** 2, weights=weights))) or 1.0
    return (y - mean) / spread, mean, spread
