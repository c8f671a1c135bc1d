"""Encodings, the cache, and whole searches against brute force."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import make_regression

from fs_automl import FeatureSelector, SubsetScorer
from fs_automl.algorithms import get_algorithm
from fs_automl.search import subsets
from fs_automl.search.constraints import Constraints
from fs_automl.search.driver import Budget, minimise
from fs_automl.search.encodings import Encoding
from fs_automl.search.subsets import CachedLoss
from tests.algorithms.harness import FIVE, search

MASKS = np.array(list(product([False, True], repeat=8))[1:])


def test_the_cache_scores_each_mask_once():
    seen = []

    def loss(masks):
        seen.extend(map(bytes, masks))
        return masks @ np.arange(8.0)

    cache = CachedLoss(loss, 8)
    rng = np.random.default_rng(0)
    for batch in rng.integers(len(MASKS), size=(20, 30)):
        assert np.array_equal(cache(MASKS[batch]), MASKS[batch] @ np.arange(8.0))
    masks, losses = cache.contents()
    assert len(seen) == len(set(seen)) == len(masks)
    assert np.array_equal(losses, masks @ np.arange(8.0))


def test_a_full_cache_forgets_the_worst_and_stays_right(monkeypatch):
    monkeypatch.setattr(subsets, "CACHE_BYTES", 3300)
    cache = CachedLoss(lambda masks: masks @ 2.0 ** np.arange(8)[::-1], 8)
    for batch in np.split(np.arange(255), 51):
        assert np.array_equal(cache(MASKS[batch]), batch + 1)
        assert len(cache.contents()[1]) <= 25
    assert cache.contents()[1].min() == 1


def test_a_sigmoid_draws_each_bit_with_its_probability():
    encoding = Encoding.of(get_algorithm("sboa"), 1000)
    x = np.array([-2.0, 0, 1])
    assert encoding.high == pytest.approx(np.log(1000))
    bits = encoding.decode(np.tile(x, (20_000, 1)), np.random.default_rng(0))
    assert bits.mean(axis=0) == pytest.approx(expit(x), abs=0.01)


def test_a_unit_sigmoid_stretches_the_unit_box():
    encoding = Encoding.of(get_algorithm("hs-ssa"), 99)
    x = np.array([0, 0.5, 1])
    bits = encoding.decode(np.tile(x, (20_000, 1)), np.random.default_rng(0))
    assert bits.mean(axis=0) == pytest.approx([0.01, 0.5, 0.99], abs=0.007)


@pytest.mark.parametrize("scale", [1, 1e-40])
def test_a_relative_sigmoid_sees_only_proportions(scale):
    encoding = Encoding.of(get_algorithm("izoa"), 3)
    x = np.array([-0.25, 0, 2.75])
    bits = encoding.decode(np.tile(scale * x, (20_000, 1)), np.random.default_rng(0))
    assert bits.mean(axis=0) == pytest.approx(expit(4 * x), abs=0.01)


@pytest.mark.parametrize("name", ["hs-ssa", "pso", "pso-4-2", "abba", "lrgoa"])
def test_a_snapped_position_stands_for_the_mask_that_was_scored(name):
    encoding = Encoding.of(get_algorithm(name), 3)
    rng = np.random.default_rng(0)
    positions = rng.choice([encoding.low, encoding.threshold, 0.3, encoding.high], (50, 3))
    masks = rng.random((50, 3)) < 0.5
    encoding.snap(positions, masks)
    assert np.array_equal(positions > encoding.threshold, masks)
    assert encoding.low <= positions.min() <= positions.max() <= encoding.high


@pytest.mark.parametrize("name", FIVE)
def test_finds_the_best_allowed_subset_under_costs(name):
    costs = np.arange(1.0, 9)
    outcome, problem = search(
        name, width=8, ones=5, alpha=0.5, costs=costs, keep=[6], max_features=4, budget=Budget()
    )
    allowed = MASKS[MASKS[:, 6] & (MASKS.sum(axis=1) <= 4)]
    shares = np.where(np.arange(8) == 6, 1 / 8, costs / (costs + 7 * 4))  # 4 is the median of the others
    assert outcome.fitness == pytest.approx((problem.distance(allowed) + allowed @ shares).min() / 2)


@pytest.mark.parametrize("name", FIVE)
def test_a_negative_scorer_gives_the_best_of_all_255_subsets(name):
    X, y = make_regression(60, 8, n_informative=3, noise=5, random_state=0)
    scoring = "neg_mean_squared_error"
    selector = FeatureSelector(name, scoring=scoring, alpha=1, scale=None, random_state=0).fit(X, y)
    scores = SubsetScorer(X, y, cv=selector.splits_, scoring=scoring).scores(MASKS)
    assert np.array_equal(selector.get_support(), MASKS[scores.argmax()])


@pytest.mark.parametrize("name", FIVE)
def test_parity_keeps_all_three_bits(name):
    X = np.tile(list(product([0, 1], repeat=3)), (12, 1))
    assert FeatureSelector(name, iterations=5, random_state=0).fit(X, X.sum(axis=1) % 2).get_support().all()


@pytest.mark.parametrize("failure", [np.nan, np.inf])
def test_a_few_failed_masks_do_not_mislead_auto(failure):
    wanted = np.arange(40) % 4 == 0
    rng = np.random.default_rng(0)

    def loss(masks):
        return np.where(rng.random(len(masks)) < 0.02, failure, 0.1 + (masks != wanted).mean(axis=1))

    algorithm = get_algorithm("auto")
    problem = subsets.SubsetProblem(algorithm, loss, Constraints(40), lambda: rng.random(40), rows=5000)
    assert (minimise(algorithm, problem, Budget(), rng).solution == wanted).all()
