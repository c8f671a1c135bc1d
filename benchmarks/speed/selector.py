"""What the selector costs with another estimator, with `auto`, and as its input grows."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from benchmarks.speed.timing import seconds, table
from fs_automl import FeatureSelector


def other_estimators():
    """The fit's time over the time spent inside the estimator's own `fit` and `predict`."""
    X, y, splits = table(568, 30)
    for model in (GaussianNB(), LogisticRegression(), SVC()):
        inside = []
        kind = type(model)
        methods = {name: _timed(getattr(kind, name), inside) for name in ("fit", "predict")}
        timed = type(kind.__name__, (kind,), methods)()
        selector = FeatureSelector("lrgoa", estimator=timed, cv=splits, max_evaluations=200, random_state=0)
        clone(selector).set_params(max_evaluations=61).fit(X, y)
        inside.clear()
        whole = _once(partial(selector.fit, X, y))
        print(f"{kind.__name__}: {whole / sum(inside) - 1:+.1%} over its bare fits and predictions")


def _timed(method, times):
    def timed(*arguments):
        started = time.process_time()
        result = method(*arguments)
        times.append(time.process_time() - started)
        return result

    return timed


def _once(function):
    started = time.process_time()
    function()
    return time.process_time() - started


def auto():
    fit = FeatureSelector(random_state=0).fit
    print(f"breast cancer: {seconds(partial(fit, *load_breast_cancer(return_X_y=True))):.2f} s")
    for shape in [
        (1500, 100),
        (5000, 40),
        (5000, 500),
        (100, 10_000),
        (1000, 10_000),
        (200, 50_000),
        (400_000, 50),
    ]:
        print(f"{shape[0]} x {shape[1]}: {_once(partial(fit, *table(*shape)[:2])):.1f} s")


def growth():
    """Time and memory of LRGOA at ten times the rows, the columns and the evaluations."""
    for rows, columns, evaluations in [
        (300, 50, 1000),
        (3000, 50, 1000),
        (300, 500, 1000),
        (300, 50, 10_000),
    ]:
        fit = partial(
            FeatureSelector("lrgoa", max_evaluations=evaluations, random_state=0).fit,
            *table(rows, columns)[:2],
        )
        taken = seconds(fit, 0)
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        print(f"{rows} x {columns}, {evaluations} evaluations: {taken:.2f} s, {peak / 1e6:.1f} MB")
        tracemalloc.stop()


def compiling():
    script = (
        "from sklearn.datasets import load_wine; from fs_automl import FeatureSelector\n"
        "for algo in 'auto', 'lrgoa': FeatureSelector(algo).fit(*load_wine(return_X_y=True))"
    )
    with tempfile.TemporaryDirectory() as cache:
        times = []
        for _ in range(2):
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
            )
            times.append(time.perf_counter() - started)
    print(f"The first run takes {times[0] - times[1]:.1f} s more than the second")
