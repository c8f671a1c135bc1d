from math import inf

import pytest
from sklearn import metrics

from fs_automl.metrics.limits import limits_of


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("f1_macro", (0, 1)),
        ("roc_auc_ovr", (0, 1)),
        ("average_precision", (0, 1)),
        ("matthews_corrcoef", (-1, 1)),
        ("d2_absolute_error_score", (-inf, 1)),
        ("neg_log_loss", (-inf, 0)),
        (repr(metrics.make_scorer(metrics.fbeta_score, beta=2)), (0, 1)),
        (repr(metrics.make_scorer(metrics.balanced_accuracy_score, adjusted=True)), (-inf, 1)),
        (repr(metrics.make_scorer(metrics.mean_pinball_loss, greater_is_better=False)), (-inf, 0)),
        ("profit", (-inf, inf)),
    ],
)
def test_a_score_has_the_limits_of_its_definition(name, limits):
    assert limits_of(name) == limits
