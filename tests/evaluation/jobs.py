"""Small runs of `tune` on tables whose causes are known, and results with scores that a test dictates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fs_automl import tune

QUICK = {"estimator": "linear", "n_trials": 1, "validation_splits": 1, "n_jobs": 1}
WOBBLE = np.array([0.01, -0.01, 0.005, -0.005, 0])


def run(X, y, **options):
    return tune(X, y, track=False, progress=False, **QUICK | options)


def noise(n_rows, n_columns, seed=0):
    """Standard normal columns a, b, c... and the generator that made them."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns)), columns=list("abcdefghij"[:n_columns])), rng


def causes(n_rows=300, n_columns=5, seed=0):
    """The label depends on b and d."""
    X, rng = noise(n_rows, n_columns, seed)
    return X, (X.b + X.d + 0.5 * rng.normal(size=n_rows) > 0).to_numpy(int)


def with_scores(result, tuned, all_features=0.8, constant=0.5, **settings):
    """The result with these scores on its folds, and no replicates."""
    rest = {"defaults": 0.8, "random": 0.8, "all_features": all_features, "constant": constant}
    folds = [
        replace(fold, scores={"tuned": score, **rest}, replicates={}, further_scores={})
        for fold, score in zip(result.folds, tuned, strict=False)
    ]
    return replace(result, folds=folds, settings=result.settings | settings)


def with_selections(result, delivered, of_folds):
    """The result with the first so many columns selected, on all rows and in each fold."""

    def first(search, count):
        return replace(search, support=np.arange(len(search.support)) < count)

    folds = [
        replace(fold, searches=fold.searches | {"tuned": first(fold.searches["tuned"], count)})
        for fold, count in zip(result.folds, of_folds, strict=True)
    ]
    return replace(result, search=first(result.search, delivered), folds=folds)
