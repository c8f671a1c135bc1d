"""Which subsets are allowed, and what each costs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.contract import Floats
from fs_automl.checks import check_integer
from fs_automl.search.encodings import Masks


class Constraints:
    """Maps the dimensions that a search is free to choose onto features.

    A group of features is one dimension, and a kept feature (with its group) is none. A search therefore
    cannot break `keep` or `groups`, and only sizes need repair. `candidates` limits the search to the groups
    of some features.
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
        free = ~self.kept if candidates is None else ~self.kept & np.isin(group_of, group_of[candidates])
        self._free = np.flatnonzero(free)
        _, self._dimension_of, self._sizes = np.unique(
            group_of[free], return_inverse=True, return_counts=True
        )
        self.n_features, self.dimensions = n_features, len(self._sizes)
        self._plain = self.dimensions == n_features and not groups
        self._costs = None if costs is None else costs / costs.sum()

        n_kept = int(self.kept.sum())
        if max_features is not None and n_kept > max_features:
            raise ValueError(f"keep holds {n_kept} features, but max_features is {max_features}.")
        self._fewest, self._most = min_features - n_kept, (max_features or n_features) - n_kept
        self._fallback = self._any_allowed_choice()

    def features(self, choices: Masks) -> Masks:
        if self._plain:
            return choices
        masks = np.tile(self.kept, (len(choices), 1))
        masks[:, self._free] = choices[:, self._dimension_of]
        return masks

    def per_dimension(self, merit: Floats) -> Floats:
        """Give each dimension the highest merit among its features."""
        highest = np.full(self.dimensions, -np.inf)
        np.maximum.at(highest, self._dimension_of, merit[self._free])
        return highest

    def share(self, masks: Masks) -> Floats:
        """The share of all features, or of their total cost, that each mask selects."""
        if self._costs is None:
            return masks.sum(axis=1) / self.n_features
        return (masks * self._costs).sum(axis=1)

    def repair(self, choices: Masks, preference: Floats, rng: np.random.Generator) -> None:
        """Bring each choice to an allowed size, in place, by its most preferred dimensions."""
        sizes = choices.sum(axis=1) if self._plain else choices @ self._sizes
        for row in np.flatnonzero((sizes < self._fewest) | (sizes > self._most)):
            target = self._fewest if sizes[row] < self._fewest else self._most
            order = np.lexsort((rng.random(self.dimensions), -preference[row], ~choices[row]))
            choices[row] = self._fill(order, target)

    def _fill(self, order: NDArray[np.intp], target: int) -> Masks:
        order = order[self._sizes[order] <= self._most]
        whole = np.searchsorted(np.cumsum(self._sizes[order]), target, side="right")
        choice = np.zeros(self.dimensions, bool)
        choice[order[:whole]] = True
        size = self._sizes[choice].sum()
        for dimension in order[whole:]:
            if size >= self._fewest:
                break
            if size + self._sizes[dimension] <= self._most:
                choice[dimension] = True
                size += self._sizes[dimension]
        return choice if size >= self._fewest else self._fallback

    def _any_allowed_choice(self) -> Masks:
        """Solve the subset sum of group sizes. Bit s of `reachable[i]`: the first i groups can total s."""
        choice = np.zeros(self.dimensions, bool)
        fewest, reachable = max(self._fewest, 0), [1]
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


def _group_of_each_feature(n_features: int, groups: Sequence[Sequence[int]]) -> NDArray[np.intp]:
    group_of = np.arange(n_features)
    members = [feature for group in groups for feature in set(group)]
    if len(members) != len(set(members)):
        raise ValueError("feature_groups overlap: a feature can be in one group only.")
    for group in filter(len, groups):
        group_of[list(group)] = min(group)
    return group_of
