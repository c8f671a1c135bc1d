"""Selectors for a linear model: ours, and the peers as their users would call them."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Lasso, LogisticRegression, MultiTaskLasso
from sklearn.preprocessing import scale

from benchmarks.families.protocol import is_regression, linear_encoder
from fs_automl import FeatureSelector


def encoded(X):
    """The judge's matrix, and the position in `X` of the column that each of its columns comes from."""
    encoder = linear_encoder()
    matrix = encoder.fit_transform(X)
    is_text = (X.dtypes == "category").to_numpy()
    widths = [X.iloc[:, at].nunique(dropna=False) for at in np.flatnonzero(is_text)]
    owners = np.r_[np.flatnonzero(~is_text), np.repeat(np.flatnonzero(is_text), widths)]
    return matrix, owners


def abess_problem(X, y):
    """abess's model class, its matrix and groups, and the column of `X` that each group stands for."""
    import abess

    matrix, owners = encoded(X)
    is_first_level = (X.dtypes == "category").to_numpy()[owners] & (np.diff(owners, prepend=-1) != 0)
    kept = np.flatnonzero(~is_first_level & (np.ptp(matrix, axis=0) > 0))  # abess needs full rank.
    kept = kept[np.argsort(owners[kept], kind="stable")]
    columns, groups = np.unique(owners[kept], return_inverse=True)
    if is_regression(y):
        kind = abess.LinearRegression
    else:
        kind = abess.LogisticRegression if y.max() == 1 else abess.MultinomialRegression
    return kind, matrix[:, kept], groups, columns


def best_subset(X, y, sizes, seed):
    kind, matrix, groups, columns = abess_problem(X, y)
    y = scale(y) if is_regression(y) else y  # Its search stops early on a target of tiny values.
    subsets = []
    for size in sizes:
        model = kind(support_size=[min(size, len(columns))], group=groups).fit(matrix, y)
        is_used = np.reshape(model.coef_, (len(groups), -1)).any(axis=1)
        subsets.append(columns[np.unique(groups[is_used])])
    return subsets


def lasso_order(X, y, sizes, seed):
    """The order in which columns enter as the penalty falls. Many classes share one multi-task lasso."""
    matrix, owners = encoded(X)
    matrix = np.asfortranarray(scale(matrix))
    is_many = not is_regression(y) and y.max() > 1
    responses = np.eye(y.max() + 1)[y] if is_many else y[:, None]
    largest = np.linalg.norm(matrix.T @ (responses - responses.mean(axis=0)), axis=1).max()
    lasso = (MultiTaskLasso if is_many else Lasso)(warm_start=True, tol=1e-3)
    order = {}
    for penalty in largest * np.geomspace(0.95, 1e-4, 60):
        if is_regression(y) or is_many:
            model = lasso.set_params(alpha=penalty / len(y)).fit(matrix, responses if is_many else y)
        else:
            model = LogisticRegression(
                C=1 / penalty,
                l1_ratio=1,
                solver="liblinear",
                intercept_scaling=10,
                tol=1e-3,
                random_state=seed,
            ).fit(matrix, y)
        weights = np.abs(np.atleast_2d(model.coef_)).sum(axis=0)
        order |= dict.fromkeys(owners[np.argsort(-weights)[: np.count_nonzero(weights)]])
        if len(order) >= max(sizes):
            break
    return [list(order)[:size] for size in sizes]


def forest_importances(X, y, sizes, seed):
    matrix, owners = encoded(X)
    kind = RandomForestRegressor if is_regression(y) else RandomForestClassifier
    forest = kind(max_features="sqrt", random_state=seed).fit(matrix, y)
    order = np.argsort(-np.bincount(owners, forest.feature_importances_), kind="stable")
    return [order[:size] for size in sizes]


def ours(X, y, sizes, seed, estimator="linear"):
    scoring = "r2" if is_regression(y) else "roc_auc_ovr" if y.max() > 1 else "roc_auc"
    options = {"estimator": estimator, "scoring": scoring, "random_state": seed}
    selectors = [FeatureSelector(min_features=size, max_features=size, **options) for size in sizes]
    return [selector.fit(X, y).get_support(indices=True) for selector in selectors]


SELECTORS = {"fs-automl": ours, "abess": best_subset, "lasso": lasso_order, "forest": forest_importances}
