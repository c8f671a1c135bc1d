from types import SimpleNamespace

import numpy as np
import pytest

from fs_automl.evaluation.effort import Effort

SIZES = np.array([*range(1, 13), 15, 20, 30, 60, 200, 2000])


def family(seconds, steering=None):
    made = SimpleNamespace(cost=lambda n_rows, n_columns: seconds * n_rows / 1000 * (n_columns + 30) / 60)
    made.steering = steering or made
    return made


def affordable(*families, n_rows=1000):
    """The sizes that get a score, and the numbers of columns that get a gain and a smooth loss."""
    effort = Effort(list(families), n_rows, 4)
    rows, n_gains = effort.for_scores(SIZES, 4)
    return SIZES[rows].tolist(), n_gains, effort.for_losses()


def test_a_cheap_model_scores_every_size_and_hundreds_of_columns():
    sizes, n_gains, n_losses = affordable(family(1e-6))
    assert sorted(sizes) == SIZES.tolist()
    assert min(n_gains, n_losses) >= 200


def test_the_slowest_family_decides_and_leaves_out_the_widest_subsets():
    sizes, n_gains, _ = affordable(family(1e-6), family(1))
    assert set(range(1, 13)) <= set(sizes)
    assert 2000 not in sizes
    assert 30 <= n_gains < 200


def test_a_slow_model_spends_its_fits_on_small_sizes_and_its_stand_in_judges_the_columns():
    sizes, n_gains, n_losses = affordable(family(10, steering=family(0.01)))
    assert 12 <= len(sizes) + n_gains <= 20
    assert max(sizes) == 12
    assert n_losses >= 60


@pytest.mark.parametrize("n_rows", [50_000, 5_000_000])
def test_a_tall_table_scores_less_but_always_its_own_size(n_rows):
    sizes, n_gains, n_losses = affordable(family(1), n_rows=n_rows)
    assert sizes[0] == 4
    assert max(len(sizes) + n_gains, n_losses) < 15
