import numpy as np
import pytest
import scipy.optimize

from fs_automl import minimize

BOUNDS = [(-5, 5), (10, 30), (0.5, 0.6)]


def valley(x):
    return (x[0] - 1) ** 2 + (x[0] + x[1] - 20) ** 2 / 10 + x[2]


def test_agrees_with_scipy_where_the_optimum_is_on_a_bound():
    result = minimize(valley, BOUNDS, iterations=200, random_state=0)
    assert result.x == pytest.approx(scipy.optimize.minimize(valley, [0, 10, 0.6], bounds=BOUNDS).x, abs=1e-3)
    assert result.fun == valley(result.x) == result.history[-1, 1]
    assert (result.n_evaluations, result.study) == (30 + 200 * 30, None)


def test_a_vectorized_function_or_one_that_spoils_its_argument_gives_the_same_result():
    def spoiling(x):
        value = valley(x)
        x[:] = 0
        return value

    plain = minimize(valley, BOUNDS, iterations=5)
    for function, vectorized in (spoiling, False), (lambda points: valley(points.T), True):
        again = minimize(function, BOUNDS, vectorized=vectorized, iterations=5, random_state=plain.seed)
        assert np.array_equal(again.x, plain.x)


def test_tuning_beats_poor_defaults_on_fresh_seeds():
    options = {"dimensions": 10, "algo": "pso", "max_evaluations": 900}
    result = minimize("f1-shifted", n_trials=15, algo_params={"c1": 1.5}, random_state=0, **options)
    tuned, default = (
        np.mean(
            [
                minimize("f1-shifted", algo_params=params, random_state=seed, **options).fun
                for seed in range(10, 15)
            ]
        )
        for params in (result.best_params, {"c1": 1.5})
    )
    assert tuned < default / 2
    assert result.study.trials[0].params == {"w": 0.9, "c2": 2.0}
    assert result.best_params["c1"] == 1.5
    assert result.fun <= result.study.best_value
    assert set(result.importances) == {"w", "c2"}


def test_space_changes_a_range_and_every_call_is_counted():
    calls = []
    result = minimize(
        lambda x: calls.append(x) or valley(x),
        BOUNDS,
        iterations=2,
        n_trials=4,
        space={"phi": (0.5, 0.6)},
        random_state=0,
    )
    assert all(0.5 <= trial.params["phi"] <= 0.6 for trial in result.study.trials)
    assert (result.n_evaluations, result.fun) == (len(calls), min(map(valley, calls)))


@pytest.mark.parametrize(
    ("stop", "reason"), [({"time_limit": 1e-6}, "time_limit"), ({"callbacks": [lambda _: True]}, "callback")]
)
def test_an_early_stop_ends_tuning_with_the_best_so_far(stop, reason):
    result = minimize(valley, BOUNDS, n_trials=50, **stop)
    assert (result.stopped_by, result.fun, result.best_params) == (reason, valley(result.x), {"phi": 0.1})
    assert result.n_evaluations <= 60


@pytest.mark.parametrize(
    ("function", "bounds", "options", "message"),
    [
        (valley, None, {}, r"one \(low, high\) pair for each"),
        (valley, (0, 1), {}, r"one \(low, high\) pair for each"),
        (valley, [(0, 1), (2,)], {}, r"one \(low, high\) pair for each"),
        (valley, [(0, 1), (3, 2)], {}, r"bounds\[1\] is \(3, 2\)"),
        (valley, [(0, np.inf)], {}, r"bounds\[0\] is \(0, inf\)"),
        (valley, [(None, 1)], {}, r"bounds\[0\] is \(nan, 1\)"),
        (valley, BOUNDS, {"dimensions": 4}, "bounds has 3 pairs"),
        (valley, BOUNDS, {"algo": "abba"}, "abba only selects features.*lrgoa"),
        (valley, BOUNDS, {"algo_params": {"start_share": 0.1}}, "no meaning for a function"),
        (valley, BOUNDS, {"space": {"phi": (0, 1)}}, "needs n_trials"),
        (valley, BOUNDS, {"n_trials": 2, "space": {"psi": (0, 1)}}, "Unknown parameter 'psi'"),
        (valley, BOUNDS, {"n_trials": 2, "space": {"phi": (-1, 1)}}, "phi must be a number"),
        (valley, BOUNDS, {"n_trials": 2, "space": {"phi": (0, 1)}, "algo_params": {"phi": 0}}, "both set"),
        (lambda x: x, BOUNDS, {}, "one real number for each point"),
        (lambda x: None, BOUNDS, {"n_trials": 2}, "one real number for each point"),
        (lambda x: np.nan, BOUNDS, {"iterations": 1}, "No candidate had a finite score"),
        ("f14", None, {}, "must be one of 'f1'"),
        ("f1", BOUNDS, {}, "has its own bounds"),
    ],
)
def test_mistakes_are_named(function, bounds, options, message):
    with pytest.raises(ValueError, match=message):
        minimize(function, bounds, **options)
