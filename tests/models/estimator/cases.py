"""Small tables, quick models of the real libraries, and a subset's model both by us and by hand."""

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from xgboost import XGBClassifier

from fs_automl import FeatureSelector


def lightgbm(kind=LGBMClassifier, **settings):
    return kind(**{"n_estimators": 5, "min_child_samples": 5, "verbose": -1, "n_jobs": 1} | settings)


def xgboost(kind=XGBClassifier, **settings):
    return kind(**{"n_estimators": 5, "enable_categorical": True, "n_jobs": 1} | settings)


def catboost(kind=CatBoostClassifier, **settings):
    return kind(iterations=5, depth=3, verbose=0, thread_count=1, allow_writing_files=False, **settings)


def histogram(kind=HistGradientBoostingClassifier, **settings):
    return kind(**{"max_iter": 5, "min_samples_leaf": 5, "random_state": 0} | settings)


def numbers(n_rows=150, seed=0):
    """Only b and d matter."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, (X.b + X.d + 0.3 * rng.normal(size=n_rows) > 0).to_numpy().astype(int)


def mixed(n_rows=150, seed=0):
    """With gaps in c, and a category that matters too."""
    X, _ = numbers(n_rows, seed)
    shop = np.random.default_rng(seed + 100).choice(["north", "south", "west"], n_rows)
    X = X.assign(c=X.c.mask(X.a > 1), shop=pd.Categorical(shop))
    return X, (X.b + X.d + 2 * (shop == "south") > 0.5).to_numpy().astype(int)


def model_of(estimator, X, y, columns, fit_params=None, **options):
    """The delivered model of some columns, with no search."""
    selector = FeatureSelector(estimator=estimator, **{"random_state": 0, "cv": 3} | options)
    labels = X.columns.tolist() if hasattr(X, "columns") else range(X.shape[1])
    support = np.array([label in columns for label in labels])
    return selector.model(selector.dataset(X, y, **fit_params or {}), support)


def quick_search(estimator, **options):
    """It refits the estimator for every mask."""
    defaults = {"population": 4, "iterations": 2, "cv": 2, "random_state": 0}
    return FeatureSelector("random", estimator=estimator, **defaults | options)
