"""Constraints, against enumeration of all subsets."""

from itertools import product

import numpy as np
import pytest

from fs_automl.search.constraints import Constraints


def all_masks(width):
    return np.array(list(product([False, True], repeat=width)))


def test_the_repaired_choices_are_exactly_the_allowed_subsets():
    rng = np.random.default_rng(0)
    masks = all_masks(8)
    refused = 0
    for _ in range(300):
        fewest, most = np.sort(rng.integers(1, 9, 2)).tolist()
        keep = rng.permutation(8)[: rng.integers(3)].tolist()
        labels = rng.integers(rng.integers(2, 20), size=8)
        groups = [np.flatnonzero(labels == label).tolist() for label in set(labels.tolist())]
        allowed = masks[:, keep].all(axis=1) & (fewest <= masks.sum(axis=1)) & (masks.sum(axis=1) <= most)
        for group in groups:
            allowed &= masks[:, group].all(axis=1) == masks[:, group].any(axis=1)
        if not allowed.any():
            refused += 1
            with pytest.raises(ValueError, match="max_features"):
                Constraints(8, fewest, most, keep, groups)
            continue
        constraints = Constraints(8, fewest, most, keep, groups)
        choices = all_masks(constraints.dimensions).astype(bool)
        before = constraints.features(choices).copy()
        constraints.repair(choices, rng.random(choices.shape), rng)
        after = constraints.features(choices)
        legal = set(map(bytes, masks[allowed]))
        assert set(map(bytes, after)) == legal
        assert all(
            bytes(old) not in legal or (old == new).all() for old, new in zip(before, after, strict=True)
        )
    assert 10 < refused < 200


def test_repair_drops_the_least_preferred_and_adds_the_most():
    choices = np.array([[1, 1, 1, 1, 1, 0], [1, 0, 0, 0, 0, 0]], bool)
    preference = np.tile([-9.0, 3, 1, 4, 2, 5], (2, 1))
    assert Constraints(6, 2, 3).repair(choices, preference, np.random.default_rng(0))
    assert choices.tolist() == [[0, 1, 0, 1, 1, 0], [1, 0, 0, 0, 0, 1]]


def test_repair_favours_no_column_among_equals():
    choices = np.ones((4000, 5), bool)
    Constraints(5, 1, 2).repair(choices, np.ones(choices.shape), np.random.default_rng(0))
    assert choices.mean(axis=0) == pytest.approx(0.4, abs=0.03)


def test_costs_weigh_the_size_penalty():
    masks = np.array([[1, 0, 0], [0, 1, 1]], bool)
    assert Constraints(3).share(masks) == pytest.approx([1 / 3, 2 / 3])
    assert Constraints(3, costs=np.full(3, 7.0)).share(masks) == pytest.approx([1 / 3, 2 / 3])
    assert Constraints(3, costs=np.array([8.0, 2, 0])).share(masks) == pytest.approx([8 / 18, 2 / 12])


def test_candidates_limit_the_search_to_their_groups():
    constraints = Constraints(6, keep=[5], groups=[[0, 1]], candidates=np.array([1, 3]))
    assert constraints.features(np.eye(2, dtype=bool)).tolist() == [[1, 1, 0, 0, 0, 1], [0, 0, 0, 1, 0, 1]]
    assert constraints.per_dimension(np.array([7.0, 2, 9, 4, 9, 9])).tolist() == [7, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": [0, 1, 2, 3], "max_features": 3}, "keep holds 4 features, but max_features is 3"),
        ({"min_features": 7}, "min_features must be an integer from 1 to 6"),
        ({"min_features": 3, "max_features": 2}, "max_features must be an integer of at least 3"),
        ({"groups": [[0, 1], [1, 2]]}, "overlap"),
        (
            {"groups": [[0, 1, 2], [3, 4, 5]], "min_features": 4, "max_features": 5},
            "No union of feature_groups",
        ),
    ],
)
def test_impossible_combinations_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Constraints(6, **options)
