import numpy as np
import pytest
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from fs_automl.tuning.identity import describe, digest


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
