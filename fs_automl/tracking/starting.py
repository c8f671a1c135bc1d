"""Decides which run is started, and in which experiment."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import mlflow
from mlflow.exceptions import MlflowException

from fs_automl.redaction import without_passwords
from fs_automl.tracking import store


def start_run(client: mlflow.MlflowClient, name: str, experiment: str | None, run_id: str | None) -> Any:
    """Resume `run_id` if the store has it, or the run of `mlflow run`. Otherwise make a run."""
    if run_id and store.has_run(client, run_id):
        with _in_experiment_of(client, run_id):
            return mlflow.start_run(run_id, nested=True)
    made_for_us = os.environ.get("MLFLOW_RUN_ID")
    parent = mlflow.active_run()
    if experiment and (made_for_us or parent):
        advice = "With `mlflow run`, give --experiment-name." if made_for_us else "The active run's is used."
        warnings.warn(f"experiment={experiment!r} has no effect here. {advice}", stacklevel=2)
    if made_for_us:
        with _in_experiment_of(client, made_for_us):
            return mlflow.start_run(nested=True)
    experiment_id = None
    if parent:
        experiment_id = parent.info.experiment_id
    elif experiment:
        found = client.get_experiment_by_name(experiment)
        experiment_id = found.experiment_id if found else client.create_experiment(experiment)
    try:
        return mlflow.start_run(experiment_id=experiment_id, run_name=name, nested=True)
    except MlflowException as error:
        if error.error_code == "INVALID_PARAMETER_VALUE":
            _check_not_deleted(client, experiment_id)
        raise


@contextmanager
def _in_experiment_of(client: mlflow.MlflowClient, run_id: str) -> Iterator[None]:
    """MLflow refuses to resume a run while `set_experiment` has chosen another experiment than the run's."""
    chosen = os.environ.get("MLFLOW_EXPERIMENT_ID")  # `set_experiment` sets it too.
    needed = client.get_run(run_id).info.experiment_id
    if chosen in (None, needed):
        yield
        return
    mlflow.set_experiment(experiment_id=needed)
    try:
        yield
    finally:
        with suppress(MlflowException):  # The chosen one may belong to another store.
            mlflow.set_experiment(experiment_id=chosen)


def _check_not_deleted(client: mlflow.MlflowClient, experiment_id: str | None) -> None:
    experiment_id = experiment_id or os.environ.get("MLFLOW_EXPERIMENT_ID")
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
    if name and not experiment_id:
        experiment = client.get_experiment_by_name(name)
    else:
        experiment = client.get_experiment(experiment_id or "0")
    if experiment and experiment.lifecycle_stage == "deleted":
        raise ValueError(
            f"The experiment {experiment.name!r} in {without_passwords(mlflow.get_tracking_uri())} is "
            "deleted, and MLflow keeps its name. Give another `experiment`, or restore it with: "
            f"mlflow experiments restore --experiment-id {experiment.experiment_id}"
        ) from None
