"""Selectors for boosted trees: ours, and the peers as their users would call them."""

from functools import partial

import numpy as np

from benchmarks.families.linear import forest_importances, ours
from benchmarks.families.protocol import boosting_model, is_regression

EXPLAINED_ROWS = 1000
"""For two classes or a number. With many classes, each has its own trees, and they share these rows."""


def fitted(X, y, columns):
    """LightGBM on some columns, and those columns under names that it accepts."""
    X = X.iloc[:, columns].set_axis([f"c{column}" for column in columns], axis=1)
    return boosting_model(y).fit(X, y), X


def gain(X, y, sizes, seed):
    model, _ = fitted(X, y, np.arange(X.shape[1]))
    order = np.argsort(-model.booster_.feature_importance("gain"), kind="stable")
    return [order[:size] for size in sizes]


def shap_elimination(X, y, sizes, seed):
    """Refit, and drop the fifth of the columns with the least mean absolute SHAP value."""
    columns = np.arange(X.shape[1])
    n_rows = EXPLAINED_ROWS if is_regression(y) else EXPLAINED_ROWS // y.max()
    subsets = {}
    for size in sorted(sizes, reverse=True):
        while len(columns) > size:
            model, kept = fitted(X, y, columns)
            values = model.predict(kept[:n_rows], pred_contrib=True)
            importances = np.abs(values).reshape(-1, len(columns) + 1).mean(axis=0)[:-1]
            count = max(len(columns) - max(len(columns) // 5, 1), size)
            columns = np.sort(columns[np.argsort(-importances, kind="stable")[:count]])
        subsets[size] = columns
    return [subsets[size] for size in sizes]


SELECTORS = {
    "fs-automl": partial(ours, estimator="boosting"),
    "gain": gain,
    "shap": shap_elimination,
    "forest": forest_importances,
}
