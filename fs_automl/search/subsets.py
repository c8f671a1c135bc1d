"""Feature selection as a problem for the driver: encoding, constraints, cache and weighted fitness."""

from collections.abc import Callable
from itertools import takewhile
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Algorithm, Floats
from fs_automl.search.constraints import Constraints
from fs_automl.search.encodings import Encoding, Masks
from fs_automl.search.pacing import Paced

CACHE_BYTES = 64 * 2**20
_BYTES_PER_ENTRY = 160  # beside the packed mask


class CachedLoss:
    """Remembers the losses of masks. When it is full, the worse half is forgotten."""

    def __init__(self, loss: Callable[[Masks], Floats], n_features: int, workers: int = 1) -> None:
        self._loss = Paced(loss, workers)
        self._n_features = n_features
        self._key = np.dtype((np.void, (n_features + 7) // 8))
        self._capacity = CACHE_BYTES // (self._key.itemsize + _BYTES_PER_ENTRY)
        self._known: dict[bytes, float] = {}

    def __call__(self, masks: Masks, deadline: float = inf) -> Floats:
        """The loss of each mask or, if the deadline passes, of the first few."""
        if len(self._known) > self._capacity:
            self._known = dict(sorted(self._known.items(), key=lambda item: item[1])[: self._capacity // 2])
        keys: list[Any] = np.ascontiguousarray(np.packbits(masks, axis=1)).view(self._key).ravel().tolist()
        new = {key: row for row, key in enumerate(keys) if key not in self._known}
        if new:
            losses = self._loss(masks if len(new) == len(masks) else masks.take([*new.values()], 0), deadline)
            self._known.update(zip(new, losses.tolist(), strict=False))
            if len(losses) < len(new):
                keys = list(takewhile(self._known.__contains__, keys))
        return np.array([self._known[key] for key in keys])

    def contents(self) -> tuple[Masks, Floats]:
        packed = np.frombuffer(b"".join(self._known), np.uint8).reshape(-1, self._key.itemsize)
        masks = np.unpackbits(packed, axis=1, count=self._n_features).view(bool)
        return masks, np.fromiter(self._known.values(), float)


class SubsetProblem:
    """Minimise `alpha * loss + (1 - alpha) * share of features` over the allowed masks.

    `importance` gives each feature's value alone, and is called only if the algorithm asks for a ranking.
    `workers` is the number of masks that `loss` can score at once, and `rows` the number that it averages.
    """

    binary = True
    losses: Floats

    def __init__(
        self,
        algorithm: Algorithm,
        loss: Callable[[Masks], Floats],
        constraints: Constraints,
        importance: Callable[[], Floats],
        alpha: float = 0.99,
        workers: int = 1,
        rows: float = 1000,
    ) -> None:
        self.dimensions = constraints.dimensions
        self.rows = rows
        self._encoding = Encoding.of(algorithm, self.dimensions)
        self.low = self._encoding.low
        self.high = self._encoding.high
        self.loss = CachedLoss(loss, constraints.n_features, workers)
        self._constraints = constraints
        self._importance = importance
        self._alpha = alpha
        self._start_share = algorithm.start_share
        self._ranking: NDArray[np.intp] | None = None

    def evaluate(
        self, positions: Floats, rng: np.random.Generator, deadline: float = inf
    ) -> tuple[Masks, Floats]:
        encoding = self._encoding
        share = self._start_share
        self._start_share = None
        choices = encoding.decode(positions, rng) if share is None else encoding.start(positions, share, rng)
        if self._constraints.repair(choices, positions, rng) or encoding.snaps or share is not None:
            encoding.snap(positions, choices)
        masks = self._constraints.features(choices)
        self.losses = self.loss(masks, deadline)
        masks = masks[: len(self.losses)]
        return masks, weighted_fitness(self.losses, self._constraints.share(masks), self._alpha)

    def ranking(self) -> NDArray[np.intp]:
        if self._ranking is None:
            self._ranking = np.argsort(-self._constraints.per_dimension(self._importance()), kind="stable")
        return self._ranking


def weighted_fitness(loss: Any, share: Any, alpha: float) -> Any:
    return alpha * loss + (1 - alpha) * share
