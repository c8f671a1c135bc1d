"""What we add to LightGBM's own time, in a search and for the delivered model."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold

from benchmarks.speed.timing import in_turns, random_masks
from fs_automl import FeatureSelector, SubsetScorer

SHAPES = [(500, 20), (50_000, 40)]


def mixed_table(n_rows, n_columns):
    """A fifth of the columns are categories, and a fifth have gaps."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("column_")
    y = (X.sum(axis=1) + rng.normal(size=n_rows) > 0).to_numpy()
    for name in X.columns[::5]:
        X[name] = pd.qcut(X[name], 8, labels=False).astype(str).astype("category")
    for name in X.columns[1::5]:
        X[name] = X[name].mask(rng.random(n_rows) < 0.1)
    return X, y


def lightgbm():
    return LGBMClassifier(n_jobs=1, verbose=-1)


def overheads(n_rows, n_columns):
    """LightGBM's side gets tables that are already cut, and computes no score."""
    X, y = mixed_table(n_rows, n_columns)
    (mask,) = random_masks(1, n_columns, 0.5)
    selected = X.loc[:, mask]
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    parts = [(selected.iloc[train], y[train], selected.iloc[test]) for train, test in splits]
    scorer = SubsetScorer(X, y, splits, estimator=lightgbm(), scoring="roc_auc")
    selector = FeatureSelector(estimator=lightgbm(), cv=3, random_state=0)
    data = selector.dataset(X, y)
    pairs = {
        "a mask on 3 folds": [
            lambda: [lightgbm().fit(train, labels).predict_proba(test) for train, labels, test in parts],
            lambda: scorer.scores(mask),
        ],
        "the delivered model": [lambda: lightgbm().fit(selected, y), lambda: selector.model(data, mask)],
    }
    for job, functions in pairs.items():
        alone, ours = in_turns(functions, turns=1 if n_rows > 10_000 else 5)
        print(f"{n_rows:,} x {n_columns}, {job}: {alone:.3f} s alone, {ours / alone - 1:+.1%} through us")


if __name__ == "__main__":
    for shape in SHAPES:
        overheads(*shape)
