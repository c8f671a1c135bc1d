"""Run small jobs on the generated tables, and hold what they claim against fresh rows."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer

from benchmarks.verdict.tables import KINDS
from fs_automl import tune
from fs_automl.evaluation.refitting import selectors_of

STRENGTHS = {"causes": 1.5, "noise": 0.0}
SMALL_JOB = {"max_features": 3, "n_trials": 1, "validation_splits": 1, "n_jobs": 1}
_CLAIMS_NOTHING = ("no evidence", "none selected")
_OUT = ("no gain", "unmeasured")


def simulate(kind, target, seed, estimator, cache=None):
    """A job's result and its models' scores on fresh rows. A cached result makes its intervals anew."""
    path = cache and cache / f"{estimator}-{kind}-{target}-{seed}.pickle"
    if path and path.exists():
        return pickle.loads(path.read_bytes())
    rng = np.random.default_rng([seed, list(KINDS).index(kind), list(STRENGTHS).index(target)])
    X, y, fresh_X, fresh_y = KINDS[kind](rng, STRENGTHS[target])
    # On pure noise the size means nothing, and fixing it halves the time.
    options = SMALL_JOB | {"min_features": 3 if target == "noise" else 1}
    result = tune(X, y, estimator=estimator, random_state=seed, track=False, progress=False, **options)

    scorer = get_scorer(result.scoring)
    selector = selectors_of(result, result.selector, result.data)[0]
    fresh = {"delivered": scorer(result.model, fresh_X, fresh_y)}
    for row in result.size_curve.itertuples():
        model = selector.model(result.data, np.isin(result.feature_names, row.features))
        fresh[row.n_features] = scorer(model, fresh_X, fresh_y)
    found = replace(result, data=None, model=None, study=None, predictions=None), fresh
    if path:
        path.write_bytes(pickle.dumps(found))
    return found


def judge(result, fresh, target):
    """Which of a result's claims are true."""
    low, high = result.test_interval
    curve = result.size_curve.dropna(subset="test_score")
    covered = [row.test_low <= fresh[row.n_features] <= row.test_high for row in curve.itertuples()]
    figures = {
        "interval covers": low <= fresh["delivered"] <= high,
        "median width": high - low,
        "curve covers": np.mean(covered),
        "called a finding": result.outcome not in _CLAIMS_NOTHING,
    }
    return figures | (judge_explanation(result.explanation) if target == "causes" else {})


def judge_explanation(explanation):
    roles = explanation["role"]
    twins = roles[["b", "b2"]].tolist()
    noise = roles[list("acefg")]
    both_in = explanation.loc[["b", "b2"], "selected"].all()
    return {
        "cause needed": roles["d"] == "needed",
        "copy named": explanation.loc["b", "substitutes"] == ["b2"]
        and ("replaceable" if both_in else "redundant") in twins,
        "noise out": noise.isin(_OUT).mean(),
        "noise needed or useful": noise.isin(("needed", "useful")).mean(),
    }


def report(seeds, estimator, kinds=tuple(KINDS), cache=None):
    """A row for each kind of table and target, with the share of the jobs in which each claim holds."""
    rows = [
        {"kind": kind, "target": target} | judge(*simulate(kind, target, seed, estimator, cache), target)
        for seed in seeds
        for kind in kinds
        for target in STRENGTHS
    ]
    groups = pd.DataFrame(rows).set_index(["kind", "target"]).astype(float).groupby(level=[0, 1], sort=False)
    return groups.mean().assign(**{"median width": groups["median width"].median()})
