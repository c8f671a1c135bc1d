"""The jobs that made the specimens, and what is recorded of each thing that they stored.

Both `make.py`, under a released version, and the tests, under today's code, use this module.
Stored studies hold digests of these tables and options, so neither may change.
"""

import numpy as np
import pandas as pd
import pytest


def mixed_table(seed=0):
    """Numbers with gaps, integers, booleans, text, a category and dates. The label is text."""
    random = np.random.RandomState(seed)
    X = pd.DataFrame(random.normal(size=(60, 3)), columns=["age", "spend", "noise"])
    X["currency"] = 1.0  # `tune` leaves out a column that never varies.
    X["visits"] = random.randint(0, 9, 60)
    X["member"] = random.rand(60) < 0.5
    X["plan"] = random.choice(["basic", "plus", "prämie"], 60)
    X["region"] = pd.Categorical(random.choice(["north", "south"], 60))
    X["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.randint(0, 900, 60), unit="D")
    y = np.where(X["age"] + (X["plan"] == "plus") + 0.3 * random.normal(size=60) > 0.3, "left", "stayed")
    X.loc[::7, "age"] = np.nan
    return X, y


def numeric_table(seed=0):
    """An array, with a target to regress on."""
    random = np.random.RandomState(seed)
    X = random.normal(size=(60, 5))
    return X, X[:, 1] - X[:, 3] + 0.3 * random.normal(size=60)


BUDGET = {"max_evaluations": 20, "population": 5, "random_state": 0, "n_jobs": 1}
EVERY_KIND = {"keep": ["age", "visits", "member", "plan", "region", "joined"], "max_features": 7}
KNN_AS_RELEASED = {"cv": 5, "scale": "minmax", "estimator": None}
"""The defaults of both releases, spelled out."""

JOBS = {
    "knn": (mixed_table, {"algo": "lrgoa", **EVERY_KIND, **BUDGET}),
    "linear": (mixed_table, {"algo": "auto", "estimator": "linear", **EVERY_KIND, **BUDGET}),
    "regression": (numeric_table, {"algo": "auto", **BUDGET}),
}
"""Each job's table, and its options for `tune` and for both selectors."""
TUNING = {"n_trials": 4, "validation_splits": 2}
TUNE = {**TUNING, "outer_folds": 2, "progress": False, "track": False}

QUIETLY = {"runs": 2, "n_jobs": 1, "track": False, "progress": False}
COMPARE = {"outer_folds": 2, "max_evaluations": 20, "population": 5, **QUIETLY}
COMPARISONS = {
    "papers": {"algos": ["abba", "lrgoa"], "data": {"mixed": mixed_table()}, "n_trials": 2, **COMPARE},
    "auto": {"algos": ["auto", "pso"], "data": {"numeric": numeric_table()}, **COMPARE},
    "functions": {"algos": ["izoa"], "functions": "f1", "dimensions": 3, "iterations": 3, **QUIETLY},
}
REPRODUCE = {"paper": "lrgoa", "experiments": "functions", "iterations": 2, **QUIETLY}

OF_RESULT = """
    selected_features n_selected feature_names support test_score all_features_score search_score scores
    fold_scores ranking frequency stability size_curve best_params importances notes
""".split()  # noqa: SIM905
OF_SELECTOR = """
    support_ selected_features_ search_score_ fitness_ scoring_ n_evaluations_ stopped_by_ history_ notes_
    n_features_in_
""".split()  # noqa: SIM905


def plain(value):
    """The value as JSON holds it."""
    if isinstance(value, pd.DataFrame):
        return {name: plain(column) for name, column in value.items()}
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def attributes(owner, names):
    return {name: plain(getattr(owner, name)) for name in names}


def trials_of(study):
    return [{"params": one.params, "value": one.value, "state": one.state.name} for one in study.trials]


def of_model(model, X):
    methods = [name for name in ("predict", "predict_proba", "decision_function") if hasattr(model, name)]
    return {name: plain(getattr(model, name)(X)) for name in methods}


def of_result(result):
    return attributes(result, OF_RESULT) | {
        "study": trials_of(result.study),
        "trials": [attributes(trial, ["number", "params", "state", "losses"]) for trial in result.trials],
        "differences": {rival: test.difference for rival, test in result.tests.items()},
        "selection": plain(result.selection.get_support()),
    }


def of_selector(selector):
    found = attributes(selector, OF_SELECTOR)
    found["splits_"] = plain(list(selector.splits_))
    found["names_out"] = plain(selector.get_feature_names_out())
    if not hasattr(selector, "selector_"):
        return found | attributes(selector, ["votes_"])
    found |= attributes(selector, ["best_params_", "best_trial_", "algo_", "importances_"])
    found["study_"] = trials_of(selector.study_)
    found["trials_"] = [trial.losses for trial in selector.trials_]
    return found | {"selector_": of_selector(selector.selector_)}


def of_comparison(comparison):
    """Each run's figures. Its CPU time shows whether it was read or run again."""
    runs = comparison.runs.fillna(0)
    figures = [name for name in ("fitness", "test_score", "n_selected", "cpu_seconds") if name in runs]
    return {
        f"{run['problem']}/{run['algorithm']}/{run['run']}": plain(run[figures]) for _, run in runs.iterrows()
    }


def flattened(value, path=""):
    """Each leaf of nested dicts and lists by its path, which `pytest.approx` can compare."""
    if not isinstance(value, (dict, list)) or not value:
        return {path: repr(value) if isinstance(value, (dict, list)) else value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in flattened(item, f"{path}/{key}").items()}


def assert_holds(found, recorded):
    """All that was recorded is found. A table or a mapping may have gained entries since."""
    found = flattened(found)
    recorded = flattened(recorded)
    added = [path for path in found if path not in recorded and path.rpartition("/")[2].isdigit()]
    assert [path for path in added if f"{path.rpartition('/')[0]}/0" in recorded] == []
    assert {path: found.get(path, "missing") for path in recorded} == pytest.approx(recorded, nan_ok=True)
