"""The linear family's CPU time, beside its peers: python -m benchmarks.families.linear_speed [PART]"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from benchmarks.speed.timing import in_turns, random_masks, seconds
from fs_automl import FeatureSelector, SubsetScorer

TINY_FITS = """
from benchmarks.families.linear_speed import FeatureSelector, planted
for classes in (0, 2):
    FeatureSelector(estimator="linear").fit(*planted(100, 10, classes))
"""


def planted(rows, columns, classes):
    """Correlated columns, of which ten matter less and less. No classes means a numeric target."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    X += 0.5 * rng.standard_normal((rows, 1))
    signals = X[:, :10] @ (rng.standard_normal((10, max(classes, 1))) * 0.85 ** np.arange(10)[:, None])
    if classes:
        return X, (signals + rng.gumbel(size=signals.shape)).argmax(axis=1)
    return X, signals[:, 0] + rng.standard_normal(rows)


def heading(*names):
    print(f"| {' | '.join(names)} |\n{'|---' * len(names)}|", flush=True)


def masks():
    heading("Model", "Table", "`cross_val_score`, ms a mask", "`SubsetScorer`, ms", "Times faster")
    for estimator, classes, count in (
        (Ridge(), 0, 1000),
        (LogisticRegression(), 2, 30),
        (LogisticRegression(), 5, 5),
    ):
        for columns in (30, 100):
            X, y = planted(5000, columns, classes)
            scorer = SubsetScorer(X, y, estimator=estimator)
            batch = random_masks(count, columns, 0.5)

            def refit(X=X, y=y, estimator=estimator, batch=batch):
                return [cross_val_score(estimator, X[:, mask], y) for mask in batch[:3]]

            theirs, ours = in_turns([refit, lambda scorer=scorer, batch=batch: scorer(batch)], 2) / (3, count)
            name = f"{classes} classes" if classes else "Ridge"
            cells = f"{1e3 * theirs:.1f} | {1e3 * ours:.4f} | {theirs / ours:,.0f}"
            print(f"| {name} | 5,000 x {columns}, half in a mask | {cells} |", flush=True)


def fits():
    import abess

    heading("Target", "Table", "abess with `cv=5`, s", "`FeatureSelector`, s", "Times faster")
    kinds = {0: abess.LinearRegression, 2: abess.LogisticRegression}
    for rows, columns in ((5000, 50), (300, 2000)):
        for classes, kind in kinds.items():
            X, y = planted(rows, columns, classes)
            theirs = seconds(lambda kind=kind, X=X, y=y: kind(cv=5).fit(X, y))
            ours = seconds(lambda X=X, y=y: FeatureSelector(estimator="linear", random_state=0).fit(X, y))
            cells = f"{theirs:.2f} | {ours:.2f} | {theirs / ours:.1f}"
            print(
                f"| {'2 classes' if classes else 'Numbers'} | {rows:,} x {columns:,} | {cells} |", flush=True
            )


def sparse_words():
    rng = np.random.default_rng(0)
    X = sparse.random_array((20_000, 60_000), density=0.002, format="csr", rng=rng)
    return X, (X[:, :300] @ rng.standard_normal(300) + 0.1 * rng.standard_normal(20_000) > 0).astype(int)


def with_levels(classes, count):
    X, y = planted(6000, 20, classes)
    levels = np.random.default_rng(1).zipf(1.1, (count, len(y))) % 1000
    text = {f"text {number}": pd.Categorical(codes.astype(str)) for number, codes in enumerate(levels)}
    return pd.DataFrame(X).add_prefix("x").assign(**text), y


LARGE = {
    "tall-numbers": lambda: planted(1_000_000, 100, 0),
    "tall-classes": lambda: planted(1_000_000, 100, 2),
    "sparse": sparse_words,
    "32-classes": lambda: planted(2000, 60, 32),
    "300-classes": lambda: with_levels(300, 1),
    "many-levels": lambda: with_levels(2, 20),
}


def one_large(name, estimator="linear"):
    X, y = LARGE[name]()
    task = "regression" if y.dtype.kind == "f" else "classification"
    started = time.process_time()
    kept = FeatureSelector(estimator=estimator, task=task, random_state=0).fit(X, y).get_support().sum()
    elapsed = time.process_time() - started
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"| {name} | {X.shape[0]:,} x {X.shape[1]:,} | {kept} | {elapsed:.1f} | {gigabytes:.2f} |", flush=True
    )


def large():
    """Each in a process of its own, whose peak memory includes the table and the imports."""
    heading("Case", "Table", "Kept", "Seconds", "Peak GB")
    for name in LARGE:
        subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)


def compiling():
    """A tiny fit of each kind, with an empty cache and again with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        for state in ("empty", "full"):
            started = os.times().children_user
            subprocess.run(
                [sys.executable, "-c", TINY_FITS], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
            )
            print(f"With the cache {state}: {os.times().children_user - started:.1f} s", flush=True)


PARTS = {"masks": masks, "fits": fits, "large": large, "compiling": compiling}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join([*PARTS, *LARGE]))
    with threadpool_limits(1):
        for part in parser.parse_args().parts or PARTS:
            PARTS[part]() if part in PARTS else one_large(part)
