import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from polars.testing import assert_frame_equal as assert_polars_equal

from fs_automl import FeatureSelector

RNG = np.random.default_rng(0)
Y = np.arange(40) % 2
MIXED = pd.DataFrame(
    {
        "size": RNG.normal(size=40).astype(np.float32),
        "noise": RNG.normal(size=40),
        "day": pd.Timestamp("2024") + pd.to_timedelta(RNG.integers(0, 99, 40), "D"),
        "shop": pd.Categorical(RNG.choice(["a", "b", "c"], 40)),
        "open": RNG.random(40) < 0.5,
        "text": RNG.choice(["u", "v"], 40),
    }
)


def keeping(X, keep):
    options = {"max_features": len(keep), "max_evaluations": 30, "cv": 2, "random_state": 0}
    return FeatureSelector("random", keep=keep, **options).fit(X, Y)


@pytest.mark.parametrize("X", [MIXED, MIXED.convert_dtypes(dtype_backend="pyarrow")], ids=["NumPy", "Arrow"])
def test_a_pandas_frame_keeps_its_dtypes(X):
    keep = [name for name in X if name != "noise"]
    selector = keeping(X, keep)
    assert_frame_equal(selector.transform(X), X[keep])
    with pytest.raises(ValueError, match="same order"):
        selector.transform(X.iloc[:, ::-1])


def test_a_polars_frame_keeps_its_dtypes():
    X = pl.from_pandas(MIXED)
    keep = [name for name in X.columns if name != "noise"]
    assert_polars_equal(keeping(X, keep).transform(X), X[keep])


@pytest.mark.parametrize("labels", [[1, 2, 3], [("a", 1), ("a", 2), ("b", 1)], ["a", 7, 0.5]], ids=str)
def test_labels_come_back_as_they_were(labels):
    X = pd.DataFrame(RNG.normal(size=(40, 3))).set_axis(labels, axis=1)
    selector = keeping(X, labels[1:])
    assert selector.selected_features_ == selector.get_feature_names_out().tolist() == labels[1:]
    np.testing.assert_array_equal(selector.transform(X), X.iloc[:, 1:])
    assert selector.set_output(transform="pandas").transform(X).columns.tolist() == labels[1:]
    with pytest.raises(ValueError, match="same order"):
        selector.transform(X.iloc[:, ::-1])
