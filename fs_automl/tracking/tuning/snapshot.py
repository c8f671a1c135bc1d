"""A result as its run keeps it: all that was found, and no row, model or object of the user's."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import mlflow

from fs_automl.tracking import store
from fs_automl.tracking.encoding import decode, encode
from fs_automl.tracking.exports import write_text
from fs_automl.tracking.runs import Run
from fs_automl.tracking.tuning.result import Destination, Result

SNAPSHOT_FILE = "selection/result.json"
SNAPSHOT_FORMAT = 1
_LEFT_OUT = ("data", "selector", "model", "study", "predictions", "splits", "destination")
_OF_LOGGING = (
    "run_id",
    "run_url",
    "ui_command",
    "model_uri",
    "model_version",
    "saved_to",
    "unfinished_run_id",
    "notes_on_logging",
)


def write_snapshot(result: Result, path: Path) -> None:
    """Write the fields that hold nothing of single rows but their positions."""
    names = [field.name for field in fields(result) if field.name not in (*_LEFT_OUT, *_OF_LOGGING)]
    content = {
        "format": SNAPSHOT_FORMAT,
        "may_log_model": result.destination.log_model is not False,
        "fields": {name: encode(getattr(result, name)) for name in names},
    }
    write_text(json.dumps(content), path)


def read_snapshot(run_id: str) -> Result:
    """The result of a run in the current store, without its model, its data or its Optuna study."""
    content = store.read_artifact(run_id, SNAPSHOT_FILE)
    if content is None:
        raise ValueError(
            f"Run {run_id} holds no result: it is not of `tune`, or is from version 0.2 or earlier. "
            "load_selection(run_id, size) gives the columns of such a run at any size of its curve."
        )
    stored = json.loads(content)
    if stored["format"] != SNAPSHOT_FORMAT:
        raise ValueError(
            f"Run {run_id} has result format {stored['format']}; this version reads {SNAPSHOT_FORMAT}."
        )
    with store.reaching():
        found = mlflow.get_run(run_id)
        experiment = mlflow.get_experiment(found.info.experiment_id)
    run = Run(found)
    outputs = found.outputs.model_outputs if found.outputs else []
    destination = Destination(None, experiment.name, None if stored["may_log_model"] else False, None)
    values: dict[str, Any] = dict.fromkeys(_LEFT_OUT)
    values |= {name: decode(value) for name, value in stored["fields"].items()}
    values |= {"splits": [], "destination": destination}
    return Result(
        **values,
        run_id=run.id,
        run_url=run.url,
        ui_command=run.ui_command,
        model_uri=f"models:/{outputs[-1].model_id}" if outputs else None,
    )
