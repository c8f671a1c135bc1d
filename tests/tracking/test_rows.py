import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from fs_automl.tracking.rows import holds_rows

X = np.random.default_rng(0).normal(size=(61, 3))
y = (X[:, 0] > 0).astype(int)


class Remembering(BaseEstimator):
    def __init__(self, keep):
        self.keep = keep

    def fit(self, X, y):
        self.n_features_in_ = X.shape[1]
        self.memory_ = self.keep(X)
        return self


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        RadiusNeighborsRegressor(),
        SVC(),
        KernelRidge(),
        GaussianProcessClassifier(optimizer=None),
        PLSRegression(3),
        make_pipeline(StandardScaler(), SVC(kernel="linear", C=1e6)),
        make_pipeline(KNNImputer(), LogisticRegression()),
        make_pipeline(Nystroem(n_components=5), LogisticRegression()),
        BaggingClassifier(KNeighborsClassifier(), 2, max_samples=0.5),
        CalibratedClassifierCV(SVC(), cv=2),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3]}, cv=2),
        Remembering(pd.DataFrame),
        Remembering(np.ndarray.tolist),
        Remembering(sparse.csr_array),
        Remembering(lambda X: X[::3]),
        Remembering(lambda X: {"first": X[:, 0]}),
    ],
    ids=lambda model: type(model).__name__,
)
def test_rows_are_found_wherever_they_are_kept(model):
    assert holds_rows(model.fit(X, y), len(X))


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        LinearSVC(),
        GaussianNB(),
        LinearDiscriminantAnalysis(store_covariance=True),
        RandomForestClassifier(5),
        HistGradientBoostingClassifier(max_iter=len(X)),
        Remembering(lambda X: np.cov(X.T)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_coefficients_and_trees_are_no_rows(model):
    assert not holds_rows(model.fit(X, y), len(X))
