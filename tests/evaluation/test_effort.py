from types import SimpleNamespace

import numpy as np
import pytest

from fs_automl.evaluation.effort import Effort

SIZES = np.array([*range(1, 13), 15, 20, 30, 60, 200, 2000])


def family(seconds):
    return SimpleNamespace(cost=lambda n_rows, n_columns: seconds * n_rows / 1000 * n_columns / 30)


def shared(*families, n_rows=1000):
    return Effort(list(families), n_rows, 4).share(SIZES, 4, np.arange(100))


def test_a_cheap_model_scores_everything():
    rows, columns = shared(family(1e-6))
    assert (len(rows), len(columns)) == (len(SIZES), 100)


def test_the_slowest_family_decides_and_leaves_out_the_widest_subsets():
    rows, columns = shared(family(1e-6), family(1))
    assert set(SIZES[rows]) >= set(range(1, 13))
    assert 2000 not in SIZES[rows]
    assert columns.tolist() == list(range(len(columns)))
    assert 4 <= len(columns) < 100


@pytest.mark.parametrize("n_rows", [20_000, 5_000_000])
def test_a_tall_table_scores_less_but_always_its_own_size(n_rows):
    rows, columns = shared(family(1), n_rows=n_rows)
    assert SIZES[rows[0]] == 4
    assert len(rows) + len(columns) < sum(map(len, shared(family(1))))
