"""F1 to F13, against their definitions one number at a time."""

import pickle
from math import cos, e, exp, pi, prod, sin, sqrt

import numpy as np
import pytest
from scipy.optimize import minimize, rosen

from fs_automl.algorithms import get_algorithm
from fs_automl.search.benchmarks import BENCHMARKS, benchmark
from fs_automl.search.driver import Budget
from fs_automl.search.functions import minimise_function


def penalty(x, limit):
    return sum(100 * (abs(v) - limit) ** 4 for v in x if abs(v) > limit)


def f12(x):
    y = [1 + (v + 1) / 4 for v in x]
    middle = sum((y[i] - 1) ** 2 * (1 + 10 * sin(pi * y[i + 1]) ** 2) for i in range(len(x) - 1))
    return pi / len(x) * (10 * sin(pi * y[0]) ** 2 + middle + (y[-1] - 1) ** 2) + penalty(x, 10)


def f13(x):
    middle = sum((x[i] - 1) ** 2 * (1 + sin(3 * pi * x[i + 1]) ** 2) for i in range(len(x) - 1))
    return 0.1 * (
        sin(3 * pi * x[0]) ** 2 + middle + (x[-1] - 1) ** 2 * (1 + sin(2 * pi * x[-1]) ** 2)
    ) + penalty(x, 5)


DEFINITION_BOUND_OPTIMUM = {
    "f1": (lambda x: x @ x, 100, 0),
    "f2": (lambda x: sum(abs(x)) + prod(abs(x)), 10, 0),
    "f3": (lambda x: sum(sum(x[: i + 1]) ** 2 for i in range(len(x))), 100, 0),
    "f4": (lambda x: max(abs(x)), 100, 0),
    "f5": (rosen, 30, 1),
    "f6": (lambda x: sum((x + 0.5) ** 2), 100, -0.5),
    "f7": (lambda x: sum(i * v**4 for i, v in enumerate(x, 1)), 1.28, 0),
    "f8": (lambda x: -sum(v * sin(sqrt(abs(v))) for v in x), 500, 420.9687),
    "f9": (lambda x: sum(v**2 - 10 * cos(2 * pi * v) + 10 for v in x), 5.12, 0),
    "f10": (
        lambda x: 20 + e - 20 * exp(-0.2 * sqrt(x @ x / 6)) - exp(sum(cos(2 * pi * v) for v in x) / 6),
        32,
        0,
    ),
    "f11": (lambda x: x @ x / 4000 - prod(cos(v / sqrt(i)) for i, v in enumerate(x, 1)) + 1, 600, 0),
    "f12": (f12, 50, -1),
    "f13": (f13, 50, 1),
}


@pytest.mark.parametrize("name", DEFINITION_BOUND_OPTIMUM)
def test_matches_its_definition_box_and_minimum(name):
    (definition, bound, optimum) = DEFINITION_BOUND_OPTIMUM[name]
    function = benchmark(name.upper(), 6)
    points = np.random.default_rng(0).uniform(-bound, bound, (20, 6)) * np.geomspace(1, 0.01, 20)[:, None]
    assert function(points) == pytest.approx([definition(point) for point in points])
    assert (function.low.tolist(), function.high.tolist()) == ([-bound] * 6, [bound] * 6)
    assert function(np.full((1, 6), optimum))[0] == pytest.approx(function.minimum)


@pytest.mark.parametrize("name", [name for name in BENCHMARKS if name.endswith("-shifted")])
def test_a_shift_moves_the_optimum_within_the_box_and_survives_pickling(name):
    function = pickle.loads(pickle.dumps(benchmark(name, 6)))
    _, bound, optimum = DEFINITION_BOUND_OPTIMUM[name.removesuffix("-shifted")]
    _, offset = benchmark(name, 6).objective.args
    assert 0.1 * bound < np.abs(offset).max() <= 0.4 * bound
    assert function([optimum + offset])[0] == pytest.approx(0, abs=1e-12)
    assert function(np.full((1, 6), optimum))[0] > 0.01


def test_scipy_finds_the_shifted_sphere_off_centre():
    function = benchmark("f1-shifted", 4)
    found = minimize(lambda x: function([x])[0], np.zeros(4))
    assert found.fun < 1e-8 < 10 < np.linalg.norm(found.x)


def test_f8_is_never_shifted():
    with pytest.raises(ValueError, match="must be one of"):
        benchmark("f8-shifted")


def test_f7s_noise_comes_from_the_seed():
    function = benchmark("f7", 3)
    first, again = (minimise_function(get_algorithm("pso"), function, Budget(5, 5), 0) for _ in range(2))
    assert first.fitness == again.fitness
    assert 0 < first.fitness - function([first.solution])[0] < 1
