"""Regression tables that need no download: scikit-learn's diabetes, and its generators."""

import numpy as np
from sklearn import datasets


def regression_tables():
    rng = np.random.default_rng(0)

    def padded(X, y, columns):
        return np.hstack([X, rng.random((len(X), columns))]), y

    diabetes = datasets.load_diabetes(return_X_y=True)
    digits = datasets.load_digits().data[:600]
    return {
        "diabetes": diabetes,
        "diabetes-padded": padded(*diabetes, 40),
        "digit-pixel": (np.delete(digits, 36, axis=1), digits[:, 36]),
        "friedman1": datasets.make_friedman1(500, 30, noise=1, random_state=0),
        "friedman2": padded(*datasets.make_friedman2(300, noise=125, random_state=0), 16),
        "friedman3": padded(*datasets.make_friedman3(300, noise=0.1, random_state=0), 16),
        "linear-wide": datasets.make_regression(150, 300, n_informative=8, noise=30, random_state=0),
        "sparse-uncorrelated": datasets.make_sparse_uncorrelated(200, 40, random_state=0),
    }
