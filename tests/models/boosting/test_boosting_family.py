"""The family's scores, and the subsets that its search finds on tables with known causes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from fs_automl import FeatureSelector, SubsetScorer
from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.boosting.encoder import LevelEncoder
from fs_automl.models.boosting.estimators import BoostingClassifier, BoostingRegressor
from fs_automl.models.boosting.guide import BoostingGuide
from fs_automl.models.boosting.libraries import is_made_of_trees
from fs_automl.models.guide import PathRequest


def guide_of(X, y, n_jobs=1, **options):
    data = Dataset.of(X, y, **options)
    return BoostingGuide(data, Score.of(None, data.target), data.splitter.splits(0), 0, n_jobs)


def path(X, y, sizes, units=None, prices=None, deadline=np.inf, **options):
    """The columns of each mask that the search gives."""
    units = np.arange(X.shape[1]) if units is None else np.array(units)
    request = PathRequest(np.array(sizes), units, prices, None, deadline)
    return [np.flatnonzero(mask).tolist() for mask in guide_of(X, y, **options).path(request)]


def linear_table(seed, n_rows=600, n_columns=10):
    """Columns 0, 1 and 2 matter, in that order."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, :3] @ [3, 2, 1] + rng.normal(size=n_rows) / 2


@pytest.mark.parametrize(
    ("n_classes", "scoring", "cv"),
    [
        (0, "r2", 3),
        (0, "neg_mean_absolute_error", LeaveOneOut()),
        (2, "roc_auc", 3),
        (4, "neg_log_loss", 3),
        (4, get_scorer("matthews_corrcoef"), 3),
    ],
)
def test_scores_equal_cross_val_score(n_classes, scoring, cv):
    X, y = linear_table(0, 300 if cv == 3 else 25, 9)
    if n_classes:
        y = y.argsort().argsort() * n_classes // len(y)
    X[::7, 0] = np.nan
    X[:, 1] = np.digitize(X[:, 1], [-1, 0, 1])
    X[:, 8] = np.arange(len(y)) % 100
    frame = pd.DataFrame(X)
    frame[[1, 8]] = frame[[1, 8]].map("level {:03.0f}".format)
    model = (BoostingClassifier if n_classes else BoostingRegressor)(max_iter=10, random_state=3)
    scorer = SubsetScorer(frame, y, cv, n_jobs=2, estimator=model, scoring=scoring)
    masks = np.array([[1] * 9, [0, 1, 1, 0, 0, 0, 0, 0, 1], [1] + [0] * 8], bool)
    for mask, score in zip(masks, scorer.scores(masks), strict=True):
        model.set_params(categorical_features=np.flatnonzero(np.isin(np.flatnonzero(mask), [1, 8])))
        assert score == pytest.approx(cross_val_score(model, X[:, mask], y, cv=cv, scoring=scoring).mean())


def test_the_encoder_keeps_levels_and_makes_an_unseen_one_a_gap():
    encoder = LevelEncoder().fit(pd.DataFrame({"shop": ["b", "d", "f"], "size": [1.5, 2, 3]}))
    fresh = pd.DataFrame({"size": [np.nan, 2, 7, 8], "shop": ["f", "a", None, "d"]})
    np.testing.assert_array_equal(encoder.transform(fresh), [[2, np.nan], [np.nan, 2], [np.nan, 7], [1, 8]])


def test_a_subjects_name_does_not_help_the_guide_on_other_subjects():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(100), 10)
    X = pd.DataFrame({"subject": [f"s{subject}" for subject in subjects]})
    y = rng.normal(size=100)[subjects]
    assert guide_of(X, y, cv=KFold(5, shuffle=True)).losses(np.ones((1, 1), bool))[0] < 0.2
    assert guide_of(X, y, groups=subjects, cv=GroupKFold(5)).losses(np.ones((1, 1), bool))[0] > 0.95


@pytest.mark.parametrize("n_rows", [100, 600])
def test_the_path_takes_the_causes_in_order(n_rows):
    assert path(*linear_table(1, n_rows), [1, 2, 3, 10]) == [[0], [0, 1], [0, 1, 2], list(range(10))]


def test_a_swap_replaces_the_column_that_gains_most_with_the_two_that_it_blurs():
    X, _ = linear_table(2, 2000, 8)
    y = X[:, 0] + X[:, 1]
    X[:, 2] = y + X[:, 2] / 2
    assert path(X, y, [1])[0] == [2]
    assert path(X, y, [2], deadline=0)[0] != [0, 1]
    assert path(X, y, [2])[0] == [0, 1]


@pytest.mark.parametrize("binary", [False, True])
def test_columns_that_matter_only_together_are_found(binary):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(800, 150))
    X = np.sign(X) if binary else X
    y = 2 * np.sign(X[:, 40] * X[:, 90]) + X[:, 7] + rng.normal(size=800) > 0
    assert path(X, y, [3])[0] == [7, 40, 90]


def test_no_place_is_spent_on_a_copy():
    X, y = linear_table(4)
    frame = pd.DataFrame(X)
    frame[3] = (X[:, 0] * -17).round(1)
    frame[1] = np.digitize(X[:, 1], [-1, -0.3, 0.3, 1])
    frame[4] = np.array(list("daebc"))[frame[1]]
    for columns in path(frame, y, [2, 3, 5, 8]):
        assert len({0, 3} & set(columns)) == len({1, 4} & set(columns)) == 1


def test_kept_columns_and_groups_are_respected():
    X, y = linear_table(5)
    units = [0, 1, 2, 0, 3, 4, 5, 6, 7, -1]
    assert path(X, y, [1, 2, 3, 4], units) == [[9], [1, 9], [0, 3, 9], [0, 1, 3, 9]]


def test_a_cheap_substitute_is_preferred():
    X, y = linear_table(6)
    X[:, 3] = X[:, 0] + X[:, 3] / 5
    assert path(X, y, [2], prices=np.array([50.0] + [1] * 9))[0] == [1, 3]


def test_rows_of_weight_zero_have_no_say():
    X, y = linear_table(7)
    y[200:] = 20 * X[200:, 5]
    assert path(X, y, [2], sample_weight=np.arange(600) < 200)[0] == [0, 1]


def test_threads_do_not_change_the_path():
    X, y = linear_table(8, 1000, 20)
    assert path(X, y > 0, [2, 6], n_jobs=2) == path(X, y > 0, [2, 6])


@pytest.mark.parametrize("noise", ["sentinel", "cauchy"])
def test_wild_targets_do_not_change_the_columns(noise):
    X, y = linear_table(9)
    if noise == "sentinel":
        y[5] = 9999
    else:
        y += np.random.default_rng(0).standard_cauchy(len(y))
    selector = FeatureSelector(estimator="boosting", min_features=3, max_features=3, random_state=0)
    assert selector.fit(X, y).get_support(indices=True).tolist() == [0, 1, 2]


def test_trees_are_recognised_inside_pipelines_and_searches():
    lightgbm = pytest.importorskip("lightgbm")
    forest = ensemble.RandomForestClassifier()
    trees = [
        forest,
        lightgbm.LGBMRegressor(),
        ensemble.HistGradientBoostingRegressor(),
        ensemble.AdaBoostClassifier(),
        TransformedTargetRegressor(DecisionTreeRegressor()),
        GridSearchCV(make_pipeline(StandardScaler(), CalibratedClassifierCV(forest)), {}),
    ]
    others = [SVC(), ensemble.BaggingClassifier(SVC()), make_pipeline(StandardScaler(), LogisticRegression())]
    assert all(map(is_made_of_trees, trees))
    assert not any(map(is_made_of_trees, others))
