import copy

import numpy as np
import pandas as pd
import pytest

from fs_automl import tune

SMALL = {"n_trials": 2, "outer_folds": 2, "max_evaluations": 40, "n_jobs": 1, "progress": False}


@pytest.fixture(scope="session")
def table():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 4)), columns=list("abcd"))
    return X, pd.Series(np.where(X["b"] + X["d"] > 0, "sick", "well"), name="state")


@pytest.fixture(scope="session")
def untracked(table):
    return tune(*table, "abba", estimator="knn", track=False, **SMALL)


@pytest.fixture
def result(untracked, tmp_path, monkeypatch):
    """A result that is not logged yet. What it saves goes to a folder of its own."""
    monkeypatch.chdir(tmp_path)
    return copy.deepcopy(untracked)


@pytest.fixture
def quick_result(result, monkeypatch):
    """The same, for tests that need none of its plots."""
    monkeypatch.setattr("fs_automl.tracking.tuning.images.PLOTS", {})
    return result
