"""Score the kept masks with scikit-learn's models, and pair each method with the first."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from benchmarks.generalisation.protocol import fold, kept

MODELS = {
    "knn": (KNeighborsClassifier(), KNeighborsRegressor()),
    "linear": (LogisticRegression(C=10, max_iter=1000), Ridge(0.1)),
    "forest": (
        RandomForestClassifier(random_state=0),
        RandomForestRegressor(max_features=1 / 3, random_state=0),
    ),
}


def scores(methods, tables, model, folds):
    """A row for each method, set and fold that the first method has run. Scores and shares are in percent."""

    @cache
    def split(name, number):
        return fold(*tables[name], number)

    @cache
    def score(name, number, mask, k=None):
        X, y, X_test, y_test = split(name, number)
        mask = np.array(mask)
        estimator = MODELS[model][y.dtype.kind == "f"]
        if k:
            estimator = clone(estimator).set_params(n_neighbors=k)
        return 100 * estimator.fit(X[:, mask], y).score(X_test[:, mask], y_test)

    wanted = {(name, number) for name, number in kept(methods[0]) if name in tables and number < folds}
    results = {method: kept(method) for method in methods}
    results["all"] = {key: (np.ones(tables[key[0]][0].shape[1], bool), 0) for key in wanted}
    rows = [
        (method, *key, score(*key, tuple(mask), *k), 100 * mask.mean(), seconds)
        for method, masks in results.items()
        for key, (mask, seconds, *k) in masks.items()
        if key in wanted
    ]
    return pd.DataFrame(rows, columns=["method", "set", "fold", "score", "kept", "seconds"])


def summary(rows):
    """Means over sets. Each difference is paired on the folds that both ran, with a t interval over sets."""
    score = rows.pivot_table("score", ["set", "fold"], "method")
    first = rows.method.iloc[0]
    lines = {}
    for method, own in rows.groupby("method", sort=False):
        lead = (score[first] - score[method]).dropna().groupby("set").mean()
        gain = (score[method] - score["all"]).dropna().groupby("set").mean()
        mean = lead.mean()
        margin = stats.t.ppf(0.975, len(lead) - 1) * lead.sem()
        means = own.groupby("set")[["score", "kept", "seconds"]].mean().mean()
        lines[method] = {
            "sets": len(lead),
            "folds": own.fold.nunique(),
            **means.round(1),
            f"{first} leads by": f"{mean:+.2f} ({mean - margin:+.2f} to {mean + margin:+.2f})",
            "sets over 2 below all": int((gain < -2).sum()),
            "worst": f"{gain.min():+.1f} {gain.idxmin()}",
        }
    return pd.DataFrame.from_dict(lines, orient="index")


def by_set(rows):
    table = rows.pivot_table("score", "set", "method", sort=False).sort_index()
    return table.assign(kept=rows[rows.method == rows.method.iloc[0]].groupby("set").kept.mean()).round(1)
