"""The classical test functions F1 to F13. Each takes a matrix with a point in each row."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fs_automl.algorithms.contract import Floats
from fs_automl.checks import check_choice, check_integer
from fs_automl.search.functions import Function

Objective = Callable[[Floats], Floats]


def sphere(x: Floats) -> Floats:
    return (x**2).sum(axis=1)


def schwefel_2_22(x: Floats) -> Floats:
    # The product overflows from about 500 dimensions.
    with np.errstate(over="ignore", invalid="ignore"):
        return np.abs(x).sum(axis=1) + np.abs(x).prod(axis=1)


def schwefel_1_2(x: Floats) -> Floats:
    return sphere(x.cumsum(axis=1))


def schwefel_2_21(x: Floats) -> Floats:
    return np.abs(x).max(axis=1)


def rosenbrock(x: Floats) -> Floats:
    return 100 * sphere(x[:, 1:] - x[:, :-1] ** 2) + sphere(x[:, :-1] - 1)


def step(x: Floats) -> Floats:
    return sphere(x + 0.5)


def quartic(x: Floats) -> Floats:
    return (_positions(x) * (x**2) ** 2).sum(axis=1)


def schwefel_2_26(x: Floats) -> Floats:
    return -(x * np.sin(np.sqrt(np.abs(x)))).sum(axis=1)


def rastrigin(x: Floats) -> Floats:
    return (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(axis=1)


def ackley(x: Floats) -> Floats:
    radius = np.sqrt((x**2).mean(axis=1))
    ripple = np.cos(2 * np.pi * x).mean(axis=1)
    return -20 * np.expm1(-0.2 * radius) - np.e * np.expm1(
        ripple - 1
    )  # This form is exactly 0 at the origin.


def griewank(x: Floats) -> Floats:
    return sphere(x) / 4000 - np.cos(x / np.sqrt(_positions(x))).prod(axis=1) + 1


def penalised_1(x: Floats) -> Floats:
    y = 1 + (x + 1) / 4
    waves = 10 * np.sin(np.pi * y) ** 2
    gaps = (y - 1) ** 2
    total = waves[:, 0] + (gaps[:, :-1] * (1 + waves[:, 1:])).sum(axis=1) + gaps[:, -1]
    return np.pi / x.shape[1] * total + _penalty(x, 10)


def penalised_2(x: Floats) -> Floats:
    waves = np.sin(3 * np.pi * x) ** 2
    gaps = (x - 1) ** 2
    last = gaps[:, -1] * (1 + np.sin(2 * np.pi * x[:, -1]) ** 2)
    return 0.1 * (waves[:, 0] + (gaps[:, :-1] * (1 + waves[:, 1:])).sum(axis=1) + last) + _penalty(x, 5)


def _positions(x: Floats) -> Floats:
    return np.arange(1.0, x.shape[1] + 1)


def _penalty(x: Floats, limit: float) -> Floats:
    return 100 * sphere(np.maximum(np.abs(x) - limit, 0) ** 2)


def _shifted(objective: Objective, offset: Floats, x: Floats) -> Floats:
    return objective(x - offset)


_OBJECTIVE_AND_BOUND: dict[str, tuple[Objective, float]] = {
    "f1": (sphere, 100),
    "f2": (schwefel_2_22, 10),
    "f3": (schwefel_1_2, 100),
    "f4": (schwefel_2_21, 100),
    "f5": (rosenbrock, 30),
    "f6": (step, 100),
    "f7": (quartic, 1.28),
    "f8": (schwefel_2_26, 500),
    "f9": (rastrigin, 5.12),
    "f10": (ackley, 32),
    "f11": (griewank, 600),
    "f12": (penalised_1, 50),
    "f13": (penalised_2, 50),
}
_F8_MINIMUM_PER_DIMENSION = -418.9828872724338

# F8 falls below its minimum outside its box, so it cannot be shifted. Its optimum is off centre anyway.
BENCHMARKS = (*_OBJECTIVE_AND_BOUND, *(f"{name}-shifted" for name in _OBJECTIVE_AND_BOUND if name != "f8"))


def benchmark(name: str, dimensions: int = 30) -> Function:
    """A test function by name. A shifted one shows whether a search only gains by drifting to the origin."""
    name = str(name).lower().replace("_", "-")
    check_choice("A benchmark function", name, BENCHMARKS)
    check_integer("dimensions", dimensions, 2, 1_000_000)
    plain = name.removesuffix("-shifted")
    objective, bound = _OBJECTIVE_AND_BOUND[plain]
    if name != plain:
        offset = np.random.default_rng(int(plain[1:])).uniform(-0.4 * bound, 0.4 * bound, dimensions)
        objective = partial(_shifted, objective, offset)
    high = np.full(dimensions, float(bound))
    minimum = _F8_MINIMUM_PER_DIMENSION * dimensions if plain == "f8" else 0.0
    return Function(
        name, objective, -high, high, vectorized=True, minimum=minimum, noise=float(plain == "f7")
    )
