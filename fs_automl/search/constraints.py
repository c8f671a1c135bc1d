"""Which subsets are allowed, and what each costs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Floats
from fs_automl.checks import check_integer
from fs_automl.compiling import compiled
from fs_automl.search.encodings import Masks


class Constraints:
    """Maps the dimensions that a search is free to choose onto features.

    A group of features is one dimension. A kept feature (with its group) is none, nor is a group too large
    to fit. A search therefore cannot break `keep` or `groups`, and only sizes need repair. `candidates`
    limits the search to the groups of some features.
    """

    def __init__(
        self,
        n_features: int,
        min_features: int = 1,
        max_features: int | None = None,
        keep: Sequence[int] = (),
        groups: Sequence[Sequence[int]] = (),
        costs: Floats | None = None,
        candidates: NDArray[np.intp] | None = None,
    ) -> None:
        check_integer("min_features", min_features, 1, n_features)
        check_integer("max_features", max_features, min_features, optional=True)
        group_of = _group_of_each_feature(n_features, groups)
        self.kept = np.isin(group_of, group_of[list(keep)])
        n_kept = int(self.kept.sum())
        if max_features is not None and n_kept > max_features:
            raise ValueError(f"keep holds {n_kept} features, but max_features is {max_features}.")
        self._fewest = int(min_features) - n_kept
        self._most = int(min(max_features or n_features, n_features)) - n_kept

        free = ~self.kept & (np.bincount(group_of)[group_of] <= self._most)
        if candidates is not None:
            free &= np.isin(group_of, group_of[candidates])
        self._free = np.flatnonzero(free)
        _, self._dimension_of, self._sizes = np.unique(
            group_of[free], return_inverse=True, return_counts=True
        )
        self.n_features = n_features
        self.dimensions = len(self._sizes)
        self._plain = self.dimensions == n_features
        self._grouped = self.dimensions < len(self._free)
        self._costs = costs
        self._shares = None if costs is None else _shares_by_cost(costs, self.kept)
        if self._grouped or self.dimensions < self._fewest:
            self._fallback = self._any_allowed_choice()

    @property
    def size_range(self) -> tuple[int, int]:
        """The fewest and the most features that a mask can have."""
        n_kept = int(self.kept.sum())
        return n_kept + max(self._fewest, 0), n_kept + min(self._most, len(self._free))

    @property
    def units(self) -> NDArray[np.intp]:
        """Each feature's dimension, or -1 if it has none."""
        units = np.full(self.n_features, -1)
        units[self._free] = self._dimension_of
        return units

    @property
    def prices(self) -> np.ndarray | None:
        """What each dimension costs, if features have costs."""
        return None if self._costs is None else np.bincount(self._dimension_of, self._costs[self._free])

    def largest(self, preference: Floats) -> Masks:
        """An allowed mask with as many features as may be. The most preferred ones enter first."""
        choice = np.ones((1, self.dimensions), bool)
        if self.dimensions:
            self.repair(choice, self.per_dimension(preference)[None], np.random.default_rng(0))
        return self.features(choice)[0]

    def choices(self, masks: Masks) -> Masks:
        """The inverse of `features`."""
        choices = np.zeros((len(masks), self.dimensions), bool)
        choices[:, self._dimension_of] = masks[:, self._free]
        return choices

    def features(self, choices: Masks) -> Masks:
        if self._plain:
            return choices
        masks = np.tile(self.kept, (len(choices), 1))
        masks[:, self._free] = choices[:, self._dimension_of]
        return masks

    def per_dimension(self, importance: Floats) -> Floats:
        """Give each dimension the highest importance among its features."""
        highest = np.full(self.dimensions, -np.inf)
        np.maximum.at(highest, self._dimension_of, importance[self._free])
        return highest

    def share(self, masks: Masks) -> Floats:
        """The share of all features that each mask selects, in which a costly feature counts for more."""
        if self._shares is None:
            return _counts(masks) / self.n_features
        return (masks * self._shares).sum(axis=1)

    def repair(self, choices: Masks, preference: Floats, rng: np.random.Generator) -> bool:
        """Bring each choice to an allowed size, in place, and say whether any needed it.

        Dimensions enter and leave by preference, and at random among equals.
        """
        sizes = choices @ self._sizes if self._grouped else _counts(choices)
        listed = sizes.tolist()  # on a small batch, Python's min and max are the faster
        too_few = min(listed) < self._fewest
        too_many = max(listed) > self._most
        if too_few:
            self._resize(choices, np.flatnonzero(sizes < self._fewest), self._fewest, preference, rng)
        if too_many:
            self._resize(choices, np.flatnonzero(sizes > self._most), self._most, preference, rng)
        return too_few or too_many

    def _resize(
        self,
        choices: Masks,
        rows: NDArray[np.intp],
        target: int,
        preference: Floats,
        rng: np.random.Generator,
    ) -> None:
        place = rng.random((len(rows), self.dimensions))
        _queue(place, rows, choices, preference, 1 + 2 * max(preference.max(), -preference.min()))
        # No dimension is smaller than one feature, so only the first `target` can enter.
        front = place.argpartition(min(target, self.dimensions) - 1, axis=1)[:, :target]
        choices[rows] = False
        if not self._grouped:
            choices[rows[:, None], front] = True
            return
        front = np.take_along_axis(front, np.take_along_axis(place, front, 1).argsort(axis=1), 1)
        choices[rows[:, None], front] = self._sizes[front].cumsum(axis=1) <= target
        for short in np.flatnonzero(choices[rows] @ self._sizes < self._fewest):
            self._top_up(choices[rows[short]], place[short].argsort())

    def _top_up(self, choice: Masks, order: NDArray[np.intp]) -> None:
        """Add the next groups that fit. If they cannot reach an allowed size, take a choice known to."""
        size = self._sizes[choice].sum()
        for dimension in order[~choice[order]]:
            if size + self._sizes[dimension] <= self._most:
                choice[dimension] = True
                size += self._sizes[dimension]
                if size >= self._fewest:
                    return
        choice[:] = self._fallback

    def _any_allowed_choice(self) -> Masks:
        """Solve the subset sum of group sizes. Bit s of `reachable[i]`: the first i groups can total s."""
        choice = np.zeros(self.dimensions, bool)
        fewest = max(self._fewest, 0)
        reachable = [1]
        allowed = (1 << self._most + 1) - (1 << fewest)
        for size in self._sizes.tolist():
            if reachable[-1] & allowed:
                break
            reachable.append(reachable[-1] | reachable[-1] << size)
        if not reachable[-1] & allowed:
            raise ValueError("No union of feature_groups has a size from min_features to max_features.")
        total = (reachable[-1] & allowed).bit_length() - 1
        for dimension in reversed(range(len(reachable) - 1)):
            if not reachable[dimension] >> total & 1:
                choice[dimension] = True
                total -= int(self._sizes[dimension])
        return choice


@compiled
def _counts(masks: Masks) -> NDArray[np.intp]:
    counts = np.zeros(len(masks), np.intp)
    for row in range(len(masks)):
        count = 0
        for j in range(masks.shape[1]):
            count += masks[row, j]
        counts[row] = count
    return counts


@compiled
def _queue(draws: Floats, rows: NDArray[np.intp], choices: Masks, preference: Floats, span: float) -> None:
    """Turn draws into sort keys: the chosen come first, then the preferred, and the draw only breaks ties."""
    for index, row in enumerate(rows):
        for j in range(draws.shape[1]):
            draws[index, j] = 1e-9 * draws[index, j] - preference[row, j] - span * choices[row, j]


def _shares_by_cost(costs: Floats, kept: Masks) -> Floats:
    """Each feature's share of the total cost, if all the others had the median cost.

    Its share of the true total would let one dear feature, bought or not, make all others look free.
    """
    priced = costs[~kept & (costs > 0)]
    median = np.median(priced) if len(priced) else 1.0
    costs = np.where(kept, median, costs)
    return costs / (costs + max(len(costs) - 1, 1) * median)


def _group_of_each_feature(n_features: int, groups: Sequence[Sequence[int]]) -> NDArray[np.intp]:
    group_of = np.arange(n_features)
    members = [feature for group in groups for feature in set(group)]
    if len(members) != len(set(members)):
        raise ValueError("feature_groups overlap: a feature can be in one group only.")
    for group in filter(len, groups):
        group_of[list(group)] = min(group)
    return group_of
