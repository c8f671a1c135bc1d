"""Makes the MLflow UI show a run's score on unseen rows, and its size, before anything else."""

import json
import time
from contextlib import suppress

import mlflow

from fs_automl.tracking import store

_SCORE = "1. score on unseen rows"
_SIZE = "2. columns selected"
_VIEW = "fs-automl"
_COLUMNS = (
    f"metrics.`{_SCORE}`",
    f"metrics.`{_SIZE}`",
    "metrics.`all_features_score`",
    "params.`scoring`",
    "params.`family`",
)


def headline(test_score: float | None, n_selected: float | None) -> dict[str, float | None]:
    """The two metrics that a reader should see first. Log them before any other.

    The UI lists metrics by their keys, and its Compare page plots the one that was stored first.
    """
    return {_SCORE: test_score, _SIZE: n_selected}


def link_to_scores(experiment_id: str) -> str | None:
    """A Markdown link to the experiment's runs, with columns for their scores, which the UI hides at first.

    It needs a saved view. None if the experiment has none, and this user may not add one.
    """
    tag = f"mlflow.sharedViewState.{_VIEW}"
    with suppress(ConnectionError), store.reaching(MLFLOW_HTTP_REQUEST_MAX_RETRIES="0"):
        client = mlflow.MlflowClient()
        if tag not in client.get_experiment(experiment_id).tags:
            state = json.dumps({"selectedColumns": _COLUMNS})
            view = {"name": "Scores on unseen rows", "createdAt": int(1000 * time.time()), "state": state}
            client.set_experiment_tag(experiment_id, tag, json.dumps(view))
        page = store.page_link(f"experiments/{experiment_id}/runs", viewStateShareKey=_VIEW)
        return f"[See all runs' scores]({page})"
    return None


def link_to_run(run_id: str, text: str) -> str | None:
    """A Markdown link to a run, or None if the current store does not have it."""
    with suppress(ConnectionError), store.reaching():
        experiment_id = mlflow.get_run(run_id).info.experiment_id
        return f"[{text}]({store.page_link(f'experiments/{experiment_id}/runs/{run_id}')})"
    return None
