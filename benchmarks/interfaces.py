"""Wall seconds of each feature through each interface: python -m benchmarks.interfaces [FEATURE]...

The API is called in this process, with its imports done and its workers started. A command's time includes
both. All read the same CSV file, and track in one existing SQLite store.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification

import fs_automl

PROJECT = Path(__file__).parents[1]
SHAPES = [(200, 20), (3000, 60)]
TUNE = {"n_trials": 3, "outer_folds": 2}
FOREST = {"algo": "lrgoa", "estimator": "forest", "population": 4, "max_evaluations": 4, "cv": 2}
TUNE_FOREST = {"n_trials": 2, "outer_folds": 0, "validation_splits": 1}
ALGOS = {"algos": ["lrgoa", "izoa"], "runs": 2}
PAPER = {"paper": "lrgoa", "experiments": ["rivals"], "view": "published", "runs": 2, "iterations": 2}


def write_table(path, rows, columns):
    """Numbers, and two columns of text."""
    X, y = make_classification(rows, columns, n_informative=8, random_state=0)
    frame = pd.DataFrame(X).round(4).add_prefix("c")
    for name in ("c0", "c1"):
        frame[name] = pd.qcut(frame[name], 3, ["low", "middle", "high"])
    frame.assign(y=y).to_csv(path, index=False)


def texts(options):
    return {name: ",".join(value) if isinstance(value, list) else value for name, value in options.items()}


def command(*words):
    def run():
        done = subprocess.run([sys.executable, "-m", *map(str, words)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")

    return run


def cli(*words, **options):
    return command("fs_automl", *words, *(f"--{name}={value}" for name, value in texts(options).items()))


def everywhere(name, function, **options):
    parameters = [f"-P{name}={value}" for name, value in texts(options).items()]
    return {
        "API": partial(function, progress=False, **options),
        "CLI": cli(name, **options),
        "mlflow run": command("mlflow", "run", PROJECT, "-e", name.replace("tune", "main"), *parameters),
    }


def tune(data, target, **options):
    return fs_automl.tune(*fs_automl.load_dataset(data, target), **options)


def select(data, target, output, run_id=None, **options):
    X, y = fs_automl.load_dataset(data, target)
    selector = fs_automl.FeatureSelector(n_jobs=-1, random_state=0, **options)
    selection = fs_automl.load_selection(run_id) if run_id else selector.fit(X, y)
    X.loc[:, selection.get_support()].join(y).to_csv(output, index=False)


def features(folder, columns):
    """For each feature, a function for each interface that has it."""
    import mlflow

    path = folder / "wine.csv"  # the name of one of the paper's data sets
    table = {"data": str(path), "target": "y"}
    X, y = fs_automl.load_dataset(path, "y")
    result = fs_automl.tune(X, y, "lrgoa", n_trials=5, outer_folds=0, max_evaluations=60, progress=False)
    result.save(saved := folder / "saved.result")
    model = result.model_uri
    X[result.selected_features].to_csv(rows := folder / "rows.csv", index=False)

    def selecting(**options):
        options |= table | {"output": str(folder / "selected.csv")}
        return {"API": partial(select, **options), "CLI": cli("select", **options)}

    def autologged():
        fs_automl.autolog()
        select(**table, output=folder / "selected.csv")
        fs_automl.autolog(disable=True)

    def evaluate():
        mlflow.models.evaluate(model, X.join(y), targets="y", model_type="classifier", evaluators="fs_automl")

    return {
        "select": selecting(),
        "select-forest": selecting(**FOREST),
        "select-by-run": selecting(run_id=result.run_id),
        "tune": everywhere("tune", tune, **table, **TUNE, max_evaluations=300),
        "tune-forest": everywhere("tune", tune, **table, **FOREST, **TUNE_FOREST),
        "compare": everywhere("compare", fs_automl.compare, **table, **ALGOS, max_evaluations=100),
        "compare-functions": everywhere(
            "compare", fs_automl.compare, **ALGOS, functions=["f1", "f9"], dimensions=columns
        ),
        "reproduce": everywhere("reproduce", fs_automl.reproduce, folder=str(folder), **PAPER),
        "minimize": {"API": partial(fs_automl.minimize, "f9", dimensions=columns, n_trials=10)},
        "predict": {
            "API": lambda: mlflow.pyfunc.load_model(model).predict(pd.read_csv(rows)),
            "CLI": command(
                "mlflow", "models", "predict", "-m", model, "-i", rows, "-t", "csv", "--env-manager=local"
            ),
        },
        "evaluate": {"API": evaluate},
        "autolog": {"API": autologged},
        "log": {"API": partial(fs_automl.log_result, saved), "CLI": cli("log", saved)},
        "algorithms": {"CLI": cli("algorithms")},
        "help": {"CLI": cli("--help")},
    }


def seconds(function):
    started = time.perf_counter()
    function()
    return f"{time.perf_counter() - started:.1f}"


def main(names):
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as top, chdir(top):
        os.environ.update(
            MLFLOW_TRACKING_URI=f"sqlite:///{top}/mlflow.db",
            MLFLOW_DISABLE_TELEMETRY="true",
            MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
            PYTHONPATH=str(PROJECT),
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        )
        print("| Feature | Rows x columns | API | CLI | `mlflow run` |\n|---|---|---|---|---|")
        for number, (rows, columns) in enumerate(SHAPES):
            (folder := Path(top, str(number))).mkdir()
            write_table(folder / "wine.csv", rows, columns)
            known = features(folder, columns)
            if unknown := set(names) - known.keys():
                sys.exit(f"There is no feature {unknown.pop()!r}. They are {', '.join(known)}.")
            if not number:  # starts the workers, and loads what the first calls would
                tune(folder / "wine.csv", "y", **TUNE, progress=False, track=False)
            for name in names or known:
                ways = known[name]
                times = [seconds(ways[way]) if way in ways else "" for way in ("API", "CLI", "mlflow run")]
                print(f"| {name} | {rows:,} x {columns} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
