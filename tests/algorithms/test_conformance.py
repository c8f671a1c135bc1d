"""What every registered algorithm must do."""

import pickle

import numpy as np
import pytest

from fs_automl.algorithms import ALGORITHMS, Range
from fs_automl.search.driver import Budget
from fs_automl.search.functions import Function, minimise_function
from tests.algorithms.harness import search

pytestmark = pytest.mark.filterwarnings("error")
everyone = pytest.mark.parametrize("name", ALGORITHMS)
continuous = pytest.mark.parametrize("name", [name for name, a in ALGORITHMS.items() if a.continuous])


def trail(name, params=None, **options):
    return np.concatenate(search(name, params, **options)[1].batches)


@everyone
def test_returns_the_best_mask_that_was_scored(name):
    outcome, problem = search(name)
    masks = np.concatenate(problem.batches)
    fitness = np.concatenate(problem.fitness)
    assert outcome.n_evaluations == len(masks)
    assert np.array_equal(outcome.solution, masks[fitness.argmin()])
    assert outcome.fitness == pytest.approx(
        0.99 * problem.distance(outcome.solution[None])[0] + 0.01 * outcome.solution.mean()
    )
    assert (outcome.stopped_by, outcome.n_iterations) == ("iterations", 12)


@everyone
def test_the_seed_alone_decides_also_after_pickling(name):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert np.array_equal(trail(name), trail(pickle.loads(pickle.dumps(ALGORITHMS[name]))))
    assert not np.array_equal(trail(name), trail(name, seed=1))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@everyone
@pytest.mark.parametrize("limit", [1, 7, 101])
def test_spends_exactly_the_evaluations_allowed(name, limit):
    assert len(trail(name, budget=Budget(population=7, iterations=1, max_evaluations=limit))) == limit


@everyone
@pytest.mark.parametrize("width", [1, 2, 3])
def test_few_columns_and_a_huge_size_penalty_never_give_an_empty_mask(name, width):
    outcome, problem = search(
        name, width=width, ones=0, alpha=0.0, budget=Budget(population=4, iterations=15)
    )
    assert np.concatenate(problem.batches).any(axis=1).all()
    assert outcome.solution.sum() == 1


@everyone
def test_ten_features_at_most_of_3000(name):
    sizes = trail(name, width=3000, ones=1500, max_features=10, budget=Budget(6, 4)).sum(axis=1)
    assert 1 <= sizes.min() <= sizes.max() <= 10


@everyone
def test_every_candidate_obeys_all_constraints(name):
    masks = trail(name, min_features=6, max_features=8, keep=[0], groups=[[0, 1], [2, 3, 4], [7, 19]])
    assert masks[:, :2].all()
    assert (masks[:, [2, 2, 7]] == masks[:, [3, 4, 19]]).all()
    assert set(masks.sum(axis=1)) <= {6, 7, 8}


@everyone
def test_survives_losses_that_are_negative_or_not_finite(name):
    def loss(masks):
        return np.select(
            [masks[:, :2].all(axis=1), masks[:, 2:4].all(axis=1)], [np.nan, np.inf], -5.0 * masks[:, 9]
        )

    outcome, _ = search(name, loss=loss)
    assert np.isfinite(loss(outcome.solution[None])).all()


@everyone
def test_every_tuned_parameter_acts_and_its_whole_range_is_valid(name):
    for parameter, span in ALGORITHMS[name].space(40).items():
        values = (span.low, span.high) if isinstance(span, Range) else span
        first, *others = (
            trail(name, {parameter: value}, width=40, budget=Budget(10, 40)) for value in values
        )
        assert not any(np.array_equal(first, other) for other in others), parameter


@everyone
def test_start_share_sets_the_size_of_the_first_masks(name):
    _, problem = search(name, {"start_share": 0.1}, width=200, budget=Budget(10, 1))
    assert problem.batches[0].mean() == pytest.approx(0.1, abs=0.01)


# The plain salp swarm, as published, is no better than random search on masks.
@pytest.mark.parametrize("name", sorted(ALGORITHMS.keys() - {"random", "ssa"}))
def test_beats_random_search_on_a_sparse_hidden_mask(name):
    def mean_fitness(algo):
        budget = Budget(max_evaluations=1500)
        return np.mean([search(algo, width=40, ones=4, seed=s, budget=budget)[0].fitness for s in range(3)])

    assert mean_fitness(name) < mean_fitness("random")


@continuous
@pytest.mark.parametrize("bounds", [[(-3, 5)], [(10, 20), (-1e-3, 1e-3), (2, 2), (-1e100, 1e100)]])
def test_minimises_a_function_within_its_box(name, bounds):
    points = []
    (low, high) = np.transpose(bounds)

    def objective(x):
        points.append(x)
        return np.nan if len(points) % 7 == 1 else np.abs(x - low).sum() - 50

    outcome = minimise_function(ALGORITHMS[name], Function.of(objective, bounds), Budget(5, 15), seed=0)
    assert ((low <= points) & (points <= high)).all()
    assert outcome.n_evaluations == len(points)
    assert outcome.fitness == np.abs(outcome.solution - low).sum() - 50


@pytest.mark.parametrize("name", [n for n, a in ALGORITHMS.items() if a.continuous and n != "random"])
def test_beats_random_search_on_a_bowl(name):
    bowl = Function.of(lambda x: ((x - 1) ** 2).sum(axis=1), [(-10, 10)] * 10, vectorized=True)
    ours, random = (
        minimise_function(ALGORITHMS[n], bowl, Budget(max_evaluations=3000), 0) for n in (name, "random")
    )
    assert ours.fitness < random.fitness
