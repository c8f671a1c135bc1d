import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut

from fs_automl import FeatureSelector
from fs_automl.metrics.score import Score


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "r2"])
def test_the_guide_blends_the_error_of_rank_weighted_votes_with_that_of_single_voters(scoring):
    rng = np.random.default_rng(0)
    X = rng.random((120, 4))
    y = rng.choice(3, 120, p=[0.7, 0.2, 0.1])
    truth = y[:, None] * 1.0 if scoring == "r2" else np.eye(3)[y]
    ring = truth[np.argsort(cdist(X, X), axis=1)[:, 1:16]]
    votes = np.average(ring[:, :5], axis=1, weights=[5, 4, 3, 2, 1])
    weights = 1 / np.bincount(y)[y] if scoring == "balanced_accuracy" else np.ones(120)
    shares = weights / (weights @ ((np.average(truth, axis=0, weights=weights) - truth) ** 2).sum(axis=1))
    together = shares * ((votes - truth) ** 2).sum(axis=1)
    alone = shares * np.average(((ring - truth[:, None]) ** 2).sum(axis=2) / 2, 1, range(15, 0, -1))

    selector = FeatureSelector(scoring=scoring, n_neighbors=3, scale=None)
    data = selector.dataset(X, y)
    guide = selector.family(data).guide(data, Score(scoring), LeaveOneOut(), 0, None)
    masks = X[:1] >= 0
    assert np.sort(guide.row_losses(masks)[0]) == pytest.approx(np.sort(together))
    assert guide.losses(masks)[0] == pytest.approx(0.6 * together.sum() + 0.4 * alone.sum())
