"""What tuning minimises, on rows that the search did not see."""

from math import isnan

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.selection.selector import FeatureSelector


def validation_loss(
    judge: FeatureSelector, fitted: FeatureSelector, train: Dataset, test: Dataset, size_penalty: float
) -> float:
    """The loss of the judge's model on a fitted selector's columns, plus a charge for their share."""
    return held_out_loss(judge, train, test, fitted.support_) + size_penalty * fitted.share_


def held_out_loss(selector: FeatureSelector, train: Dataset, test: Dataset, support: np.ndarray) -> float:
    train = train.for_search()
    test = test.for_search()
    score = Score.of(selector.scoring, train.target)
    if not test.remember("has a score", lambda: _has_score(score, train, test)):
        return 0.0  # all trials tie
    return float(score.loss(selector.held_out_score(train, test, support), train))


def _has_score(score: Score, train: Dataset, test: Dataset) -> bool:
    """Whether the labels allow one: ROC AUC, for example, needs two classes."""
    try:
        return score.metric is None or not isnan(score.of_constant(train.target, test.target))
    except ValueError:
        return False
