"""Score the default model, or a selection under `max_loss`, against plain models on all columns.

The folds and the two plain models are those of `benchmarks.families`. Results are kept, so a run resumes.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer

import fs_automl
from benchmarks.families import protocol

RESULTS = Path(__file__).parent / "results"
FOLDS = 3
MAX_LOSS = 0.005


def scoring_of(y):
    return "r2" if protocol.is_regression(y) else "roc_auc" if y.max() == 1 else "roc_auc_ovr"


def default_model(X, y, train, test):
    """What `tune` delivers when it is given no option that bears on the selection."""
    quiet = {"outer_folds": 0, "track": False, "progress": False, "n_jobs": 1}
    task = "regression" if protocol.is_regression(y) else "classification"
    result = fs_automl.tune(X.iloc[train], y[train], task=task, **quiet)
    return (
        result.family,
        result.n_selected,
        100 * get_scorer(scoring_of(y))(result.model, X.iloc[test], y[test]),
    )


def within_max_loss(family):
    def select(X, y, train, test):
        X = X.set_axis([f"c{index}" for index in range(X.shape[1])], axis=1)  # LightGBM refuses some names.
        estimator = protocol.boosting_model(y) if family == "boosting" else family
        options = {"estimator": estimator, "scoring": scoring_of(y), "max_loss": MAX_LOSS, "random_state": 0}
        columns = fs_automl.FeatureSelector(**options).fit(X.iloc[train], y[train]).get_support(indices=True)
        return family, len(columns), protocol.judge(family, X, y, train, test, columns)

    return select


JOBS = {
    "default": (default_model, ["boosting", "linear"]),
    "max-loss-lightgbm": (within_max_loss("boosting"), ["boosting"]),
    "max-loss-linear": (within_max_loss("linear"), ["linear"]),
}
"""Each has its selector, and the plain models that it is held against."""


def kept(job):
    path = RESULTS / f"{job}.csv"
    columns = ["table", "fold", "family", "kept", "score", "seconds"]
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=columns)


def run(job, table, path):
    X, y = protocol.load(path)
    select, plain = JOBS[job]
    if job != "default" and len(y) < protocol.FEW_ROWS:
        return
    for family in plain:
        protocol.run(family, "all-columns", protocol.all_columns, table, X, y)
    for fold, (train, test) in enumerate(protocol.folds(y)[:FOLDS]):
        done = kept(job)
        if ((done.table == table) & (done.fold == fold)).any():
            continue
        started = time.process_time()
        family, size, score = select(X, y, train, test)
        seconds = round(time.process_time() - started, 1)
        done.loc[len(done)] = table, fold, family, round(100 * size / X.shape[1], 2), round(score, 3), seconds
        RESULTS.mkdir(exist_ok=True)
        done.to_csv(RESULTS / f"{job}.csv", index=False)


def report(job):
    ours = kept(job).set_index(["table", "fold"])
    plain = [
        protocol.results(family, "all-columns").groupby(["table", "fold"]).score.first()
        for family in JOBS[job][1]
    ]
    rows = ours[["kept", "score", "seconds"]].groupby("table").mean()
    rows["plain"] = np.max([one.reindex(ours.index).groupby("table").mean() for one in plain], axis=0)
    rows["loss"] = rows.plain - rows.score
    design = rows.index.isin(protocol.DESIGN_TABLES)
    means = {
        "design tables": rows[design].mean(),
        "held-out tables": rows[~design].mean(),
        "all": rows.mean(),
    }
    rows["family"] = ours.family.groupby("table").agg(lambda names: ", ".join(names.unique()))
    return f"{job}\n{pd.concat([rows, pd.DataFrame(means).T]).round(2).fillna('').to_string()}\n"


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.defaults", description=__doc__)
    parser.add_argument("folder", nargs="?", help="CSV files with the target last. Without it, just report.")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--tables", nargs="+", help="by default, all")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The plain models warn of constant columns and of convergence.
    paths = protocol.table_paths(options.folder) if options.folder else {}
    for job in options.jobs:
        for table in options.tables or paths:
            run(job, table, paths[table])
        print(report(job), flush=True)


if __name__ == "__main__":
    main()
