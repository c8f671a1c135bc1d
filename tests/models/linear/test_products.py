import numpy as np
import pytest

from fs_automl.models.linear.products import inner_products


@pytest.mark.parametrize("length", [1, 37, 2500])
def test_inner_products_of_every_shape_of_edge(length):
    rng = np.random.default_rng(0)
    weights = rng.random(length)
    for n_left in range(1, 10):
        left = rng.normal(size=(n_left, length))
        right = rng.normal(size=(10 - n_left, length))
        np.testing.assert_allclose(inner_products(left, right, weights, False), (left * weights) @ right.T)
        np.testing.assert_allclose(inner_products(left, left, weights, True), (left * weights) @ left.T)
