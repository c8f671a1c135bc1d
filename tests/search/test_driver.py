"""Budgets, history and early stops."""

import signal
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from fs_automl.algorithms import Algorithm, get_algorithm
from fs_automl.search import driver, pacing
from fs_automl.search.driver import Budget, best_after
from fs_automl.search.functions import Function, minimise_function
from tests.algorithms.harness import FIVE, search


class Clock:
    """Stands in for `time`. Its loss takes a set time for each mask, without waiting."""

    def __init__(self):
        self.now = 0.0
        self.seconds = 1.0
        self.calls = []

    def monotonic(self):
        return self.now

    def loss(self, masks):
        self.now += self.seconds * len(masks)
        self.calls.append(len(masks))
        return masks[:, ::2].mean(axis=1)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in driver, pacing:
        monkeypatch.setattr(module, "time", clock)
    return clock


def scripted(search):
    return dataclass(frozen=True)(type("Scripted", (Algorithm,), {"search": lambda self, run: search(run)}))()


def test_history_is_the_best_after_each_evaluation():
    outcome, problem = search("izoa")
    curve = best_after(outcome.history, np.arange(1, outcome.n_evaluations + 1))
    assert np.array_equal(curve, np.minimum.accumulate(np.concatenate(problem.fitness)))


@pytest.mark.parametrize(
    ("budget", "expected"),
    [
        (Budget(10, 4), [0.25, 0.5, 0.75, 1]),
        (Budget(10, max_evaluations=40), [0.25, 0.5, 0.75]),
        (Budget(10, 1000, time_limit=40), [0.25, 0.5, 0.75]),
    ],
)
def test_progress_is_the_share_of_whichever_budget_runs_out(budget, expected, clock):
    seen = []

    def watch(run):
        yield run.uniform(10)
        for _ in run.iterations():
            seen.append(run.progress)
            yield run.uniform(10)

    search(scripted(watch), width=50, loss=clock.loss, budget=budget)
    assert seen == expected


@pytest.mark.parametrize("name", FIVE)
def test_a_time_limit_acts_within_a_batch_of_slow_evaluations(name, clock):
    outcome, problem = search(name, loss=clock.loss, budget=Budget(time_limit=3.5))
    assert (outcome.stopped_by, clock.now, outcome.n_evaluations) == ("time_limit", 4, 4)
    assert np.array_equal(outcome.solution, problem.batches[0][problem.fitness[0].argmin()])


def test_a_time_limit_acts_within_a_batch_of_a_slow_function(clock):
    function = Function.of(clock.loss, [(0, 1)], vectorized=True)
    assert minimise_function(get_algorithm("pso"), function, Budget(time_limit=1.5), 0).n_evaluations == 2


def test_ctrl_c_waits_for_one_slow_evaluation_at_most(clock):
    def loss(masks):
        values = clock.loss(masks)  # like a compiled kernel, it sees no signal until it returns
        if clock.now >= 3:
            signal.default_int_handler(signal.SIGINT, None)
        return values

    with pytest.raises(KeyboardInterrupt):
        search("lrgoa", loss=loss, budget=Budget())
    assert clock.now == 3


def test_the_speed_of_the_loss_changes_its_slices_but_not_the_result(clock):
    slow, _ = search("lrgoa", loss=clock.loss, max_features=8)
    assert set(clock.calls) == {1}
    clock.seconds = 1e-5
    quick, _ = search("lrgoa", loss=clock.loss, max_features=8)
    assert max(clock.calls) == 10
    assert np.array_equal(slow.history, quick.history)


def test_slices_keep_all_workers_busy(clock):
    pacing.Paced(clock.loss, workers=4)(np.ones((10, 2)))
    assert clock.calls == [4, 4, 2]


def test_patience_counts_iterations_since_the_last_gain():
    seen = []
    outcome, _ = search(
        "abba", budget=Budget(10, 500, patience=4), callbacks=[lambda o: seen.append(o.fitness)]
    )
    gains = [after < before for before, after in pairwise(seen)]
    assert outcome.stopped_by == "patience"
    assert gains[-5:] == [True, False, False, False, False]


def test_any_callback_can_stop_the_search_and_all_hear_of_the_last_iteration():
    seen = []
    outcome, _ = search(
        "abba", callbacks=[lambda o: o.n_iterations == 3, lambda o: seen.append(o.n_evaluations)]
    )
    assert (outcome.stopped_by, outcome.n_evaluations, seen) == ("callback", 40, [20, 30, 40])


def test_an_algorithm_may_end_by_itself():
    outcome, _ = search(scripted(lambda run: (run.uniform(3) for _ in range(2))))
    assert (outcome.stopped_by, outcome.n_evaluations) == ("algorithm", 6)


@pytest.mark.parametrize(
    ("candidates", "error", "message"),
    [
        ([[0.5] * 20], TypeError, "float64 array"),
        (np.ones((2, 20), bool), TypeError, "float64"),
        (np.ones(20), ValueError, r"not \(n, 20\)"),
    ],
)
def test_a_wrong_proposal_is_explained(candidates, error, message):
    with pytest.raises(error, match=message):
        search(scripted(lambda run: (candidates for _ in range(1))))


def test_a_search_with_no_finite_score_has_no_result():
    with pytest.raises(ValueError, match="No candidate had a finite score"):
        search("abba", loss=lambda masks: np.full(len(masks), np.nan))


@pytest.mark.parametrize(
    "setting",
    [
        {"population": 3},
        {"iterations": 0},
        {"max_evaluations": 2.5},
        {"time_limit": 0},
        {"time_limit": np.nan},
        {"patience": -1},
    ],
)
def test_a_bad_budget_is_refused_by_name(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Budget(**setting)


def test_a_population_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="past the limit of 20,000,000"):
        search("gwo", width=1000, budget=Budget(population=100_000))
