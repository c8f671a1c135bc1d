"""The parameters, metrics and curves of a run of `tune`, and of the child run of each trial."""

from typing import Any

import numpy as np
import pandas as pd

from fs_automl.evaluation.wording import number
from fs_automl.options import Role, options_with
from fs_automl.tracking.curves import fitness_curve, search_curves
from fs_automl.tracking.runs import Run
from fs_automl.tracking.tuning import tables
from fs_automl.tracking.tuning.result import Result, default_run_name
from fs_automl.tracking.tuning.tables import has_own_search
from fs_automl.tracking.views import headline
from fs_automl.tuning.trials import Trial

_TRIAL_POINTS = 25


def log_parent(run: Run, result: Result) -> None:
    """Log the result's figures. A run that the user did not name gets the score in its name."""
    run.log(metrics=headline(result.test_score, result.n_selected))
    tags = {"fs_automl.outcome": result.outcome, "fs_automl.source_run": result.source_run_id}
    if result.interrupted:
        # The status cannot say so, since `mlflow run` turns KILLED into FAILED.
        tags["fs_automl.interrupted"] = "True"
    if run.name == default_run_name(result.settings, result.source):
        # The UI's table of runs shows no metric until the user adds it, and only a name's beginning.
        score = "" if result.test_score is None else f"{number(result.test_score)} "
        tags["mlflow.runName"] = f"{score}({result.n_selected}) {run.name}"[:250]
    known = {key: value for key, value in tags.items() if value is not None}
    run.log(_params(result), _metrics(result), _curves(result), known)


def log_trials(run: Run, result: Result) -> None:
    """Add a child for each trial of the final study, in place of any that an earlier attempt left."""
    run.delete_children("trial")
    if has_own_search(result):
        for trial in result.trials:
            _log_trial(run, result, trial)


def _params(result: Result) -> dict[str, Any]:
    """An algorithm's own parameters share one key, so that the runs of all algorithms line up."""
    best = {f"best.{name}": result.best_params.get(name) for name in ("alpha", *options_with(Role.MODEL))}
    best |= {"best.algo": result.algo, "best.trial": result.best_trial, "best.params": result.best_params}
    return best | {"family": result.family, "chosen_size": result.chosen_size, "data_digest": result.digest}


def _metrics(result: Result) -> dict[str, Any]:
    metrics: dict[str, Any] = {"test_score": result.test_score}
    metrics |= zip(("test_score_low", "test_score_high"), result.test_interval or (), strict=False)
    metrics |= {f"{method}_score": score for method, score in result.scores.items() if method != "tuned"}
    metrics |= {f"p_value.{rival}": test.p_value for rival, test in result.tests.items()}
    if test := result.tests.get("all_features"):
        metrics["gain"] = test.difference
        metrics |= zip(("gain_low", "gain_high"), test.interval or (), strict=False)
    metrics["stability"] = result.stability
    metrics["stability_with_substitutes"] = result.stability_with_substitutes
    metrics |= {"n_features": len(result.feature_names), "n_rows": result.n_rows, "seconds": result.seconds}
    metrics |= tables.search_metrics(result.search)
    return {key: value for key, value in metrics.items() if pd.notna(value)}


def _curves(result: Result) -> dict[str, Any]:
    curves: dict[str, Any] = {}
    sizes = result.size_curve
    for score in ("search_score", "test_score"):
        scored = sizes.dropna(subset=score)
        curves[f"{score}_by_size"] = (scored["n_features"], scored[score])
    curves["test_score_by_fold"] = (result.fold_scores.index + 1, result.fold_scores["tuned"])
    if has_own_search(result):
        complete = [trial for trial in result.trials if trial.state == "complete"]
        objectives = np.minimum.accumulate(np.array([trial.value for trial in complete]))
        curves["best_objective_by_trial"] = ([trial.number for trial in complete], objectives)
        curves |= search_curves(result.search)
    return curves


def _log_trial(run: Run, result: Result, trial: Trial) -> None:
    curves: dict[str, Any] = {"objective_by_split": (range(1, len(trial.losses) + 1), trial.losses)}
    if trial.searches:
        curves["best_fitness"] = fitness_curve(trial.searches, _TRIAL_POINTS)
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
