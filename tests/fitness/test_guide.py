import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut

from fs_automl.fitness.guide import Guide
from fs_automl.fitness.target import Target


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "r2"])
def test_the_guide_is_the_squared_error_of_rank_weighted_votes(scoring):
    rng = np.random.default_rng(0)
    X, y = rng.random((120, 4)), rng.choice(3, 120, p=[0.7, 0.2, 0.1])
    truth = y[:, None] * 1.0 if scoring == "r2" else np.eye(3)[y]
    nearest = np.argsort(cdist(X, X), axis=1)[:, 1:6]
    votes = np.average(truth[nearest], axis=1, weights=[5, 4, 3, 2, 1])
    weights = 1 / np.bincount(y)[y] if scoring == "balanced_accuracy" else np.ones(120)
    constant = np.average(truth, axis=0, weights=weights)
    expected = (
        weights @ ((votes - truth) ** 2).sum(axis=1) / (weights @ ((constant - truth) ** 2).sum(axis=1))
    )

    guide = Guide(X, Target.of(y, 120, None, scoring, None), LeaveOneOut(), 3, 0, None)
    assert guide(np.ones((1, 4), bool))[0] == pytest.approx(expected)
