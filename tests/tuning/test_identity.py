import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from fs_automl.tuning.identity import check_same, describe, digest, left_at_default


def long(changed):
    return [(np.arange(5000), np.arange(5000) + (np.arange(5000) == 2500) * changed)]


@pytest.mark.parametrize(
    "make",
    [
        lambda n: make_pipeline(SVC(C=n + 1)),
        lambda n: make_scorer(fbeta_score, beta=n + 1),
        lambda n: KFold(5, shuffle=True, random_state=n),
        lambda n: [lambda state: 1, lambda state: 2][n],
        lambda n: {f"column {index}": 1 + (index == 150) * n for index in range(300)},
        long,
    ],
)
def test_a_description_tells_settings_apart_but_not_copies(make):
    assert describe(make(0)) == describe(make(0)) != describe(make(1))
    assert len(describe(make(0))) <= 500


def test_the_order_of_a_mapping_or_a_set_does_not_matter():
    assert describe({"a": {1, 9}, "b": 2}) == describe({"b": 2, "a": {9, 1}})


def test_a_digest_sees_every_cell_and_the_shape():
    values = np.zeros((20_000, 3))
    changed = values.copy()
    changed[15_000, 1] = 1e-300
    assert len({digest(values), digest(changed), digest(values.reshape(3, -1))}) == 3
    assert digest(np.asfortranarray(changed)) == digest(changed)


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_table_has_the_digest_of_its_dense_twin(container):
    values = sparse.random_array((700, 900), density=0.01, dtype=np.float32, rng=0)
    assert digest(container(values), [None]) == digest(values.toarray(), [None])


def test_a_huge_sparse_table_is_digested_by_its_filled_cells():
    def table(value, column):
        return sparse.coo_array(([1.0, value], ([0, 5], [3, column])), shape=(10**5, 10**9))

    assert len({digest(table(2, 7)), digest(table(3, 7)), digest(table(2, 8))}) == 3
    assert digest(table(0, 7)) == digest(table(0, 8).tocsr())


def test_a_new_option_matches_only_while_it_has_its_default():
    defaults = {"alpha": 0.99, "new": "auto"}
    for given in ({"alpha": 0.9, "new": "auto"}, {"alpha": 0.9, "method": 1}):
        check_same({"alpha": 0.9}, given, "It", "", left_at_default(given, defaults))
    for given in ({"alpha": 0.9, "new": "other"}, {"alpha": 0.99}, {"alpha": 0.9, "method": 2}):
        with pytest.raises(ValueError, match="other data or settings"):
            check_same({"alpha": 0.9}, given, "It", "", left_at_default(given, defaults))
