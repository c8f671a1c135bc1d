"""Makes the specimens of a release, in a folder beside this file that is named after its version.

    PYTHONPATH=<a checkout of the release> python tests/stored/make.py

0.1.0 is commit a225887, and 0.2.0 is 498a211. Run it once for each new release, and never again for an
old one: the specimens stand for files that users already have.
"""

import json
import os
import pickle
import shutil
import tempfile
from contextlib import chdir, nullcontext
from pathlib import Path
from unittest import mock

import jobs
import mlflow
import yaml

import fs_automl

OUTPUT = Path(__file__).resolve().parent / fs_automl.__version__


def write_json(value, path):
    path.write_text(json.dumps(value, separators=(",", ":")) + "\n")


def keep_model(uri, folder):
    """Copy a logged model without its copy of the package, and without the place where it was stored."""
    mlflow.artifacts.download_artifacts(uri, dst_path=str(folder))
    shutil.rmtree(folder / "code")
    description = yaml.safe_load((folder / "MLmodel").read_text())
    (folder / "MLmodel").write_text(yaml.safe_dump(description | {"artifact_path": "model"}))


def keep_run(run_id, folder):
    """Keep what the package wrote to a run. The database's own layout belongs to MLflow."""
    data = mlflow.get_run(run_id).data
    tags = {name: value for name, value in data.tags.items() if not name.startswith("mlflow.")}
    write_json({"params": data.params, "metrics": data.metrics, "tags": tags}, folder / "run.json")
    shutil.copy(mlflow.artifacts.download_artifacts(f"runs:/{run_id}/selection/selection.json"), folder)


def make_job(name, table, options):
    folder = OUTPUT / name
    folder.mkdir(parents=True)
    X, y = table()
    new_rows, _ = table(seed=1)

    result = fs_automl.tune(X, y, storage=f"{name}.log", **options, **jobs.TUNE)
    shutil.copy(f"{name}.log", folder / "study.log")
    if name == "knn":
        fs_automl.tune(X, y, storage="sqlite:///study.db", **options, **jobs.TUNE)
        shutil.copy("study.db", folder)
    result.save(folder / "saved.result")
    recorded = {"result": jobs.of_result(result), "model": jobs.of_model(result.model, new_rows)}

    for kind in ("skops", "cloudpickle"):
        # The package falls back on cloudpickle when skops refuses a model.
        with nullcontext() if kind == "skops" else mock.patch("skops.io.dumps", side_effect=TypeError):
            fs_automl.log_result(result)
        keep_model(result.model_uri, folder / kind)
    keep_run(result.run_id, folder)

    selectors = {
        "selector": fs_automl.FeatureSelector(**options),
        "tuned_selector": fs_automl.TunedFeatureSelector(**options, **jobs.TUNING),
    }
    for kind, selector in selectors.items():
        recorded[kind] = jobs.of_selector(selector.fit(X, y))
        (folder / f"{kind}.pickle").write_bytes(pickle.dumps(selector))
    write_json(recorded, folder / "recorded.json")


def make_comparisons():
    recorded = {}
    for name, options in jobs.COMPARISONS.items():
        recorded[name] = jobs.of_comparison(fs_automl.compare(output=f"comparisons/{name}", **options))
    reproduction = fs_automl.reproduce(output="comparisons/reproduction", **jobs.REPRODUCE)
    recorded["reproduction"] = [jobs.of_comparison(part) for part in reproduction.comparisons.values()]
    for path in Path("comparisons").rglob("comparison.sqlite"):
        (OUTPUT / path.parent).mkdir(parents=True)
        shutil.copy(path, OUTPUT / path)
    write_json(recorded, OUTPUT / "comparisons" / "recorded.json")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{scratch}/mlflow.db"
        make_comparisons()
        for name, (table, options) in jobs.JOBS.items():
            make_job(name, table, options)
