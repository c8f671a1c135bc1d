"""What `tune` costs: `python -m benchmarks.tuning [cores] [notebook] [scale] [coordinator] [tracking]`.

Every job runs in a new process, so its time includes starting the workers, but not the coordinator's imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

import numpy as np
import pandas as pd

ALGORITHMS = ("auto", "hs-ssa", "abba", "lrgoa", "iwccsca", "izoa")
PLANTED = [f"x{index}" for index in range(10)]


def table(name):
    """In the generated tables the first ten columns matter; in the tall one, two of them only together."""
    if name == "breast cancer":
        from sklearn.datasets import load_breast_cancer

        return load_breast_cancer(return_X_y=True, as_frame=True)
    rng = np.random.default_rng(0)
    if name == "tall":
        X = rng.normal(size=(400_000, 50))
        return X, X[:, :8].sum(axis=1) + 2 * np.sign(X[:, 8] * X[:, 9]) > 0
    X = rng.normal(size=(200, 50_000))
    y = np.arange(200) % 2
    X[:, :10] += y[:, None]
    return X, y


def job(name, options):
    from fs_automl import tune

    X, y = table(name)
    if options.pop("threaded", False):  # as in a notebook, which rules out forking
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    if options.pop("warm", False):  # loads the compiled kernels, and starts any workers that are kept
        tune(X[:100], y[:100], **options, n_trials=1, track=False, progress=False)
    started = time.perf_counter()
    busy = time.process_time()
    result = tune(X, y, **{"track": False, "progress": False} | options)
    return {
        "seconds": time.perf_counter() - started,
        "coordinator_seconds": time.process_time() - busy,
        "test_score": result.test_score,
        "all_features_score": result.all_features_score,
        "selected": result.selected_features,
        "trials": len(result.trials),
        "folds": len(result.folds),
    }


def measured(name, memory=False, **options):
    """The job's figures. `memory` adds the peak of all its processes, where shared pages count once."""
    import psutil  # comes with the `dask` extra, which the other benchmarks do not need

    command = [sys.executable, "-m", "benchmarks.tuning", "--job", json.dumps([name, options])]
    peak = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while memory and process.poll() is None:  # looking takes time from a job that uses every core
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_full_info().pss for one in family))
            time.sleep(0.25)
        return json.loads(process.stdout.readline()) | {"gigabytes": peak / 1e9}


def cores(algorithms):
    """A process's first call, on each side."""
    for algo in algorithms or ALGORITHMS:
        yield {"algo": algo} | one_and_two_cores(algo=algo)


def notebook(algorithms):
    """The same where workers cannot be forked: a first call starts them, and a later one finds them."""
    for algo in algorithms or ["lrgoa"]:
        for call in ("first", "later"):
            yield {"algo": algo, "call": call} | one_and_two_cores(
                algo=algo, threaded=True, warm=call == "later"
            )


def one_and_two_cores(**options):
    one, two = (measured("breast cancer", n_jobs=n_jobs, **options) for n_jobs in (1, 2))
    return {
        "1 core, s": one["seconds"],
        "2 cores, s": two["seconds"],
        "ratio": one["seconds"] / two["seconds"],
        "same result": all(one[key] == two[key] for key in ("selected", "test_score")),
    }


def scale(algorithms):
    for algo in algorithms or ["auto"]:
        for name, limit in (("tall", None), ("tall", 60), ("wide", None)):
            run = measured(name, memory=True, algo=algo, time_limit=limit)
            found = {"planted": len(set(PLANTED) & set(run["selected"])), "selected": len(run["selected"])}
            del run["coordinator_seconds"]
            yield {"algo": algo, "table": name, "time_limit": limit} | run | found


def coordinator(algorithms):
    """The coordinator's CPU time for each further trial, beside the time that the trial takes a worker."""
    algo = (algorithms or ["lrgoa"])[0]
    whole = measured("breast cancer", algo=algo, n_jobs=1)["coordinator_seconds"] / (6 * 20)
    with tempfile.TemporaryDirectory() as folder:
        for place in ("processes", "processes, journal", "dask"):
            options = {"algo": algo, "max_evaluations": 30, "n_jobs": 2, "dask": place == "dask"}
            short, long = (
                measured(
                    "breast cancer", **options, n_trials=n, storage=f"{folder}/{n}" if "," in place else None
                )
                for n in (5, 25)
            )
            cost = (long["coordinator_seconds"] - short["coordinator_seconds"]) / (6 * 20)
            yield {
                "workers": place,
                "ms a trial": 1000 * cost,
                "worker's ms": 1000 * whole,
                "feeds": whole / cost,
            }


def tracking(algorithms):
    for algo in algorithms or ["auto"]:
        with tempfile.TemporaryDirectory() as folder:
            plain = measured("breast cancer", algo=algo)["seconds"]
            for store in ("new", "existing"):
                tracked = measured("breast cancer", algo=algo, track=True, folder=folder)["seconds"]
                times = {"untracked, s": plain, "tracked, s": tracked, "more": tracked - plain}
                yield {"algo": algo, "store": store} | times


def run_job(name, options):
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.chdir(options.pop("folder", "."))
    if not options.pop("dask", False):
        return job(name, options)
    from distributed import LocalCluster

    # The scheduler is a thread of this process, so its time counts as the coordinator's.
    private = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=private
    ) as cluster:
        run = job(name, options | {"scheduler": cluster.scheduler_address})
        busy = time.process_time()
        time.sleep(3)  # heartbeats cost time by the second, and not by the trial
        run["coordinator_seconds"] -= (time.process_time() - busy) / 3 * run["seconds"]
        return run


PARTS = {
    "cores": cores,
    "notebook": notebook,
    "scale": scale,
    "coordinator": coordinator,
    "tracking": tracking,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parser.add_argument("--algo", nargs="+", help="algorithms to time in place of each part's own")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    if arguments.job:
        print(json.dumps(run_job(*json.loads(arguments.job))), flush=True)
        return
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()!r}")
    measured("breast cancer", n_trials=1, outer_folds=0, n_jobs=1)  # compiles the kernels
    for part in (parts := arguments.parts or PARTS):
        if len(parts) > 1:
            print(f"\n== {part}", flush=True)
        rows = pd.DataFrame(PARTS[part](arguments.algo))
        print(rows.to_string(index=False, float_format="{:.3g}".format), flush=True)


if __name__ == "__main__":
    main()
