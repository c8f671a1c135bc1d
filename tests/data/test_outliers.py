import numpy as np
import pytest

from fs_automl.data.outliers import has_heavy_tail, sentinel_limits, sorted_columns, steering_target


def ordinary_columns(rng, n=500):
    gappy = np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n))
    amounts = np.where(rng.random(n) < 0.96, 0, rng.uniform(500, 5000, n))
    drawn = [rng.normal(170, 10, n), rng.integers(0, 2, n), rng.integers(1, 6, n), rng.poisson(2, n)]
    return np.column_stack([*drawn, gappy, amounts, np.ones(n), np.full(n, np.nan)])


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_columns_have_no_outliers(seed):
    values = ordinary_columns(np.random.default_rng(seed))
    assert np.isinf(sentinel_limits(values)).all()
    assert not has_heavy_tail(sorted_columns(values)).any()


@pytest.mark.parametrize("sentinel", [9999, -9999])
@pytest.mark.parametrize("count", [1, 200])
def test_a_sentinel_is_clipped_to_the_nearest_ordinary_value(sentinel, count):
    values = ordinary_columns(np.random.default_rng(0))[:, :5]
    values[:count] = sentinel
    rest = values[count:]
    clipped = values.clip(*sentinel_limits(values))
    np.testing.assert_array_equal(clipped[count:], rest)
    np.testing.assert_array_equal(clipped[0], (np.nanmax if sentinel > 0 else np.nanmin)(rest, axis=0))
    assert has_heavy_tail(sorted_columns(values)).all()


def test_a_gradual_tail_is_heavy_but_has_no_sentinel():
    values = np.exp(1.5 * np.random.default_rng(0).normal(size=(2000, 5)))
    assert has_heavy_tail(sorted_columns(values)).all()
    assert np.isinf(sentinel_limits(values)).all()


def test_the_steering_target_follows_the_signal_through_cauchy_noise():
    rng = np.random.default_rng(0)
    signal = 2 * rng.normal(size=1000)
    y = signal + rng.standard_cauchy(1000)
    assert np.corrcoef(signal, y)[0, 1] < 0.25 < 0.5 < np.corrcoef(signal, steering_target(y))[0, 1]
    assert steering_target(signal) is signal


def test_zeros_beside_large_amounts_are_no_outliers():
    rng = np.random.default_rng(0)
    for share in (0.04, 0.5, 0.9):
        y = np.where(rng.random(1000) < share, rng.uniform(1000, 1050, 1000), 0)
        assert steering_target(y) is y
