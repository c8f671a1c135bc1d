import numpy as np
import pytest
from scipy import sparse

from benchmarks.dependence.tables import noise, plain
from fs_automl.data.preparation import prepare


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    "column",
    [
        lambda y, fees: np.where(y, fees, np.nan),
        lambda y, fees: np.where(y, fees, 0),
        lambda y, fees: np.where(y, 1, np.nan),
        lambda y, fees: np.where(y & (fees > 15), fees, np.nan),
        lambda y, fees: np.where(y, None, np.where(fees > 50, "renewed", "upgraded")),
    ],
)
def test_a_column_that_is_filled_in_after_the_outcome_is_a_copy_of_the_label(rng, column):
    X, y = plain(rng)
    data = prepare(X.assign(cancel_fee=column(y, rng.uniform(10, 90, 500))), y)
    assert list(data.left_out) == ["cancel_fee"]
    assert data.left_out["cancel_fee"].startswith("a copy of the label")


@pytest.mark.parametrize(
    "column",
    [
        lambda y, rng: y,
        lambda y, rng: np.where(y, "closed", "open"),
        lambda y, rng: y + 0.05 * rng.normal(size=500),
        lambda y, rng: np.where(y, rng.random(500), np.nan),
    ],
)
def test_a_near_copy_stays_and_is_named(rng, column):
    X, y = plain(rng)
    flipped = y.copy()
    flipped[[np.argmin(y), np.argmax(y)]] ^= 1
    data = prepare(X.assign(status=column(flipped, rng)), y)
    assert list(data.likely_leaks) == ["status"]
    assert "status" in data.table.names
    assert "'status' alone gives the label in 99.6% of the rows" in data.notes[0]


def test_a_near_copy_of_a_rare_class_is_found_among_many_sparse_columns(rng):
    y = (np.arange(2000) % 40 == 0) * 1
    near = np.where(np.arange(2000) == 0, 0, y)
    X = sparse.hstack(
        [sparse.random_array((2000, 500), density=0.05, rng=rng), sparse.csr_array(near[:, None])]
    )
    assert list(prepare(X, y).likely_leaks) == ["x500"]


def test_a_near_copy_of_an_amount_is_named(rng):
    X = noise(rng, 500)
    y = np.exp(X.b + rng.normal(size=500))
    assert list(prepare(X.assign(with_tax=1.2 * y * rng.normal(1, 0.005, 500)), y).likely_leaks) == [
        "with_tax"
    ]


def test_good_measurements_and_chance_gaps_are_no_leaks(rng):
    X, y = plain(rng)
    box = np.where(y ^ (rng.random(500) < 0.06), 1, np.nan)
    X = X.assign(box=box, assay=3 * y + rng.normal(size=500), seldom=X.a.where(rng.random(500) < 0.02))
    data = prepare(X, y)
    assert not data.left_out
    assert not data.likely_leaks
