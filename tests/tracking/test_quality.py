import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, roc_auc_score

from fs_automl.tracking import quality

RNG = np.random.default_rng(0)
PROBABILITY = RNG.random(400)
TRUTH = np.where(RNG.random(400) < PROBABILITY**2, "bad", "good")


def test_the_roc_curve_has_scikit_learns_area_and_skips_a_class_without_rows():
    weights = np.arange(400.0)
    figure = quality.roc_plot(TRUTH, {"bad": PROBABILITY, "absent": PROBABILITY}, weights)
    area = roc_auc_score(TRUTH == "bad", PROBABILITY, sample_weight=weights)
    assert [text.get_text() for text in figure.legends[0].texts] == [f"bad: AUC {area:.3f}", "chance"]


def test_calibration_is_scikit_learns():
    observed, predicted = calibration_curve(TRUTH == "bad", PROBABILITY, n_bins=10, strategy="quantile")
    line = quality.calibration_plot(TRUTH == "bad", PROBABILITY, "bad").axes[0].lines[0]
    assert line.get_xydata() == pytest.approx(np.c_[predicted, observed])


def test_the_confusion_matrix_is_scikit_learns_and_pools_the_rarest_of_many_classes():
    truth, predicted = np.random.default_rng(1).geometric(0.1, (2, 500))
    assert np.array_equal(
        quality.confusion_counts(truth % 4, predicted % 4), confusion_matrix(truth % 4, predicted % 4)
    )
    counts = quality.confusion_counts(truth, predicted)
    assert (counts.shape, counts.to_numpy().sum()) == ((12, 12), 500)
    assert counts.loc["1", "2"] == np.sum((truth == 1) & (predicted == 2))


def test_no_point_of_the_residuals_is_a_single_row():
    predicted = np.r_[np.zeros(95), 1, 2, 3, 4, 500]
    line = quality.residuals_plot(predicted + PROBABILITY[:100], predicted).axes[0].lines[0]
    assert 500 not in line.get_xdata()
