"""Transfer functions, chaotic maps and shared steps."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, gamma

from fs_automl.algorithms.chaos import henon_sequences, logistic_step, singer_step, tent_sequences
from fs_automl.algorithms.operators import flip_at_random, levy, survivors
from fs_automl.algorithms.transfer import S_SHAPED, V_SHAPED

pytestmark = pytest.mark.filterwarnings("error")
X = np.array([0, 0.1, 1, 6, 1000.0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("name", "slope"), {"s1": 2, "s2": 1, "s3": 1 / 2, "s4": 1 / 3}.items())
def test_s_shapes_are_sigmoids(name, slope):
    shape = S_SHAPED[name]
    assert_allclose(shape(X), expit(slope * X))
    assert_allclose(shape(-X), 1 - shape(X), atol=1e-15)
    assert shape(X)[0] == 0.5


@pytest.mark.parametrize(
    ("name", "at_one"), {"v1": 0.78991, "v2": 0.76159, "v3": 0.70711, "v4": 0.63909}.items()
)
def test_v_shapes_are_even_and_rise_from_zero_to_one(name, at_one):
    shape = V_SHAPED[name]
    assert np.array_equal(shape(-X), shape(X))
    assert (shape(X)[0], shape(X)[2]) == (0, pytest.approx(at_one, abs=1e-5))
    assert 0.999 < shape(X)[-1] <= 1


@pytest.mark.parametrize("peak", [0.1, 0.7, 0.9])
def test_tent_orbits_follow_the_map_and_cover_the_interval_evenly(peak, rng):
    orbits = tent_sequences(30, 2000, peak, rng)
    y = orbits[:, :-1]
    assert ((orbits[:, 1:] - np.where(y < peak, y / peak, (1 - y) / (1 - peak))) % 1 < 1 / 30).all()
    assert np.histogram(orbits, 5, (0, 1))[0] / orbits.size == pytest.approx(0.2, abs=0.02)


def test_henon_orbits_follow_the_map_and_lean_above_the_middle(rng):
    h = 2.6 * henon_sequences(30, 2000, rng) - 1.3
    assert_allclose(h[:, 2:], 1 + 0.3 * h[:, :-2] - 1.4 * h[:, 1:-1] ** 2, atol=1e-12)
    assert np.abs(h).max() < 1.3
    assert (h > 0).mean() == pytest.approx(0.66, abs=0.015)


def test_the_logistic_map_leaves_its_fixed_points(rng):
    ordinary, *restarted = logistic_step(np.array([0.2, 0.25, 0.75, 0.5, 0, 1]), rng)
    assert ordinary == pytest.approx(0.64)
    assert all(0.01 <= z < 0.99 and z != 0.75 for z in restarted)


def test_the_singer_map_stays_in_the_unit_interval(rng):
    assert singer_step(0.5, rng) == pytest.approx(0.92536, abs=1e-5)
    assert all(0 < singer_step(u, rng) < 1 for u in np.linspace(0, 1, 1001))


def test_random_flips_are_distinct_uniform_and_capped(rng):
    pairs = Counter(tuple(np.flatnonzero(flip_at_random(np.zeros(4), 2, rng))) for _ in range(3000))
    assert list(pairs.values()) == pytest.approx([500] * 6, abs=70)
    assert flip_at_random(np.array([0.25, 0.5, 1]), 5, rng).tolist() == [0.75, 1, 0]


def test_levy_steps_are_mantegnas(rng):
    sigma = (gamma(2.5) * np.sin(0.75 * np.pi) / (gamma(1.25) * 1.5 * 2**0.25)) ** (1 / 1.5)
    u, v = np.random.default_rng(0).standard_normal((2, 50))
    assert_allclose(levy(rng, (50,)), sigma * u / np.abs(v) ** (1 / 1.5), rtol=1e-4)


def test_parents_survive_ties():
    kept, fitness = survivors(
        np.array([[0.0], [1]]), np.array([2.0, 5]), np.array([[2.0], [3]]), np.array([2.0, 1])
    )
    assert (kept.ravel().tolist(), fitness.tolist()) == ([3, 0], [1, 2])
