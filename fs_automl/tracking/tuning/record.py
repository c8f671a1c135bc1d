"""Logs a result of `tune`: a parent run, with a child for each trial of the final study."""

import json
import os
import shlex
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.collecting import without_garbage_collection
from fs_automl.evaluation.result import Trial
from fs_automl.redaction import without_passwords
from fs_automl.search.driver import best_after
from fs_automl.tracking.exports import as_markdown, thinned, write_bytes, write_csv, write_json, write_text
from fs_automl.tracking.models import log_model
from fs_automl.tracking.runs import Run, open_run
from fs_automl.tracking.tuning import report, tables
from fs_automl.tracking.tuning.result import Destination, Result

_NOT_LOGGED = "The result is not logged"
_TRIAL_POINTS = 25
_MOST_ROW_NUMBERS = 2_500_000


def record(work: Callable[[], Result], destination: Destination, settings: dict[str, Any]) -> Result:
    """Open the run, do the work and log it. A result that cannot be logged is saved to a file instead."""
    result = None
    try:
        with open_run("tune", destination.run_name, experiment=destination.experiment) as run:
            run.log(settings)
            result = work()
            _log(run, result)
    except BaseException as error:
        if result is None:
            raise
        advice = _rescue(result, run.id)
        if not isinstance(error, Exception):
            error.add_note(advice)
            raise
        result.notes.append(advice)
        warnings.warn(f"{without_passwords(str(error))}. {advice}", RuntimeWarning, stacklevel=3)
    return result


def log_result(result: Result | str | Path) -> Result:
    """Log a result that `tune` did not: one that it saved when the store failed, or one of `track=False`.

    The run that `tune` left unfinished is completed if the current store has it. Otherwise a new one is made.

    Parameters
    ----------
    result : the result, or the path of a saved one. The file is a pickle: give only one that you trust.

    Returns
    -------
    The result, with its `run_id` and `run_url`.
    """
    result = result if isinstance(result, Result) else Result.load(result)
    name = result.destination.run_name
    experiment = result.destination.experiment
    result.notes = [note for note in result.notes if not note.startswith(_NOT_LOGGED)]
    with open_run("tune", name, experiment=experiment, run_id=result.unfinished_run_id) as run:
        run.delete_children("trial")
        run.log(result.settings)
        _log(run, result)
    result.saved_to = result.unfinished_run_id = None
    return result


def _rescue(result: Result, run_id: str) -> str:
    folder = Path.cwd() if os.access(Path.cwd(), os.W_OK) else Path(tempfile.gettempdir())
    result.run_id = result.run_url = result.ui_command = result.model_uri = None
    result.saved_to = folder / f"fs-automl-{run_id}.result"
    result.unfinished_run_id = run_id
    try:
        result.save(result.saved_to)
    except OSError as error:
        result.saved_to = None
        return f"{_NOT_LOGGED}, nor saved ({error}). Log it later with fs_automl.log_result(result)."
    command = shlex.join(["fs-automl", "log", str(result.saved_to)])
    return f"{_NOT_LOGGED}, but it is saved. Log it later with: {command}"


@without_garbage_collection()
def _log(run: Run, result: Result) -> None:
    result.run_id = run.id
    result.run_url = run.url
    result.ui_command = run.ui_command
    run.status = "KILLED" if result.interrupted else "FINISHED"
    page = f"#/experiments/{run.experiment_id}/runs/{run.id}/artifacts/report.html"
    description = f"{as_markdown(result.verdict)}\n\n[Open the report]({page})"
    run.log(_params(result), _metrics(result), _curves(result), {"mlflow.note.content": description})
    run.log_data(result.source.name, result.digest, result.n_rows, len(result.feature_names))
    for trial in result.trials:
        _log_trial(run, result, trial)
    with run.artifacts() as folder:
        _write_files(result, folder)
    if result.destination.log_model:
        result.model_uri = log_model(result.model, result.source.dtypes, result.destination.register_as)


def _params(result: Result) -> dict[str, Any]:
    """An algorithm's own parameters share one key, so that the runs of all algorithms line up."""
    best = {f"best.{name}": result.best_params.get(name) for name in ("alpha", "n_neighbors")}
    best |= {"best.algo": result.algo, "best.trial": result.best_trial, "best.params": result.best_params}
    return best | {"data_digest": result.digest}


def _metrics(result: Result) -> dict[str, Any]:
    metrics: dict[str, Any] = {f"{method}_score": result.scores[method] for method in result.tests}
    metrics |= {f"p_value.{rival}": test.p_value for rival, test in result.tests.items()}
    if test := result.tests.get("all_features"):
        metrics |= zip(
            ("gain", "gain_low", "gain_high"), (test.difference, *(test.interval or ())), strict=False
        )
    sizes = {"n_features": len(result.feature_names), "n_rows": result.n_rows, "seconds": result.seconds}
    headline = {"test_score": result.test_score, "stability": result.stability}
    return metrics | sizes | headline | tables.search_metrics(result.search)


def _curves(result: Result) -> dict[str, Any]:
    scores = result.fold_scores
    sizes = result.size_curve
    complete = [trial for trial in result.trials if trial.state == "complete"]
    numbers = [trial.number for trial in complete]
    objectives = np.array([trial.value for trial in complete])
    return {
        "best_fitness": thinned(result.search.history),
        "search_score_by_size": (sizes["n_features"], sizes["search_score"]),
        "test_score_by_fold": (scores.index + 1, scores["tuned"]),
        "best_objective_by_trial": (numbers, np.minimum.accumulate(objectives)),
    }


def _log_trial(run: Run, result: Result, trial: Trial) -> None:
    curves: dict[str, Any] = {"objective_by_split": (range(1, len(trial.losses) + 1), trial.losses)}
    if trial.searches:
        steps, _ = thinned(trial.searches[0].history, _TRIAL_POINTS)
        each = [best_after(search.history, steps) for search in trial.searches]
        curves["best_fitness"] = steps, np.mean(each, axis=0)
    tags = {"state": trial.state, "used": trial.number == result.best_trial}
    run.child(
        f"trial {trial.number}",
        "trial",
        params={"algo": result.algo, "trial": trial.number, **trial.params},
        metrics=tables.trial_metrics(trial),
        curves=curves,
        tags=tags | ({"error": trial.error} if trial.error else {}),
        status="FAILED" if trial.state == "failed" else "FINISHED",
    )


def _write_files(result: Result, folder: Path) -> None:
    result.selection.write(folder)
    masks = {
        trial.number: [result.names_of(each.support) for each in trial.searches] for trial in result.trials
    }
    write_json(masks, folder / "selection/trial_selections.json")
    if len(result.splits) * sum(map(len, next(iter(result.splits)))) <= _MOST_ROW_NUMBERS:
        pairs = [[train.tolist(), test.tolist()] for train, test in result.splits]
        write_text(json.dumps(pairs, separators=(",", ":")), folder / "selection/splits.json")
    sheets = {
        "selection/features.csv": tables.features(result),
        "selection/size_curve.csv": tables.size_curve(result),
        "convergence/convergence.csv": tables.convergence(result),
        "significance/tests.csv": tables.tests(result),
        "significance/fold_scores.csv": tables.folds(result),
        "tuning/trials.csv": tables.trials(result),
        "tuning/importances.csv": pd.DataFrame(
            result.importances.items(), columns=["parameter", "importance"]
        ),
    }
    for path, table in sheets.items():
        if len(table):
            write_csv(table, folder / path)
    images = report.images_of(result)
    for path, image in images.items():
        write_bytes(image, folder / path)
    write_text(report.page(result, images), folder / "report.html")
