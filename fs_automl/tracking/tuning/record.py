"""Logs a result of `tune` part by part, and saves to a file what the store did not take."""

import os
import shlex
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import mlflow

from fs_automl.collecting import without_garbage_collection
from fs_automl.redaction import without_passwords
from fs_automl.tracking import store
from fs_automl.tracking.exports import as_markdown
from fs_automl.tracking.models import log_model
from fs_automl.tracking.rows import holds_rows
from fs_automl.tracking.runs import Run, open_run
from fs_automl.tracking.tuning import metrics
from fs_automl.tracking.tuning.files import write_files
from fs_automl.tracking.tuning.result import Destination, Result, Source, default_run_name
from fs_automl.tracking.views import link_to_run, link_to_scores


def record(
    work: Callable[[], Result], source: Source, destination: Destination, settings: dict[str, Any]
) -> Result:
    """Open the run, do the work and log it. A result that cannot be logged is saved to a file instead."""
    result = None
    is_logged = False
    name = destination.run_name or default_run_name(settings, source)
    try:
        with open_run("tune", name, experiment=destination.experiment) as run:
            run.log(settings)
            result = work()
            _log(run, result)
            is_logged = True
    except BaseException as error:
        # After SIGTERM the process exits once the run has ended.
        if result is None or (is_logged and isinstance(error, SystemExit)):
            raise
        result.forget_run()
        advice = f"The result is not logged. {_save_for_later(result, run.id)}"
        if not isinstance(error, Exception):
            error.add_note(advice)
            raise
        result.add_note_on_logging(advice)
        warnings.warn(f"{without_passwords(str(error))}. {advice}", RuntimeWarning, stacklevel=3)
    return result


def log_result(
    result: Result | str | Path,
    *,
    experiment: str | None = None,
    run_name: str | None = None,
    log_model: bool | None = None,
    register_as: str | None = None,
) -> Result:
    """Log a result that `tune` did not: one of `at_size`, of `track=False`, or one that it had to save.

    A run that `tune` left unfinished is completed if the current store has it. A result that is logged
    already, but without its model, gets the model added to its run if you ask for it. Any other makes a new
    run.

    Parameters
    ----------
    result : Result, str or Path
        The result, or the path of a saved one. The file is a pickle: give only one that you trust.
    experiment, run_name, log_model, register_as : default=None
        As in `tune`. Left at None, each is what `tune` was given. An `experiment` always gets a new run.

    Returns
    -------
    result : Result
        The result, with its `run_id`, `run_url` and `model_uri`.
    """
    result = result if isinstance(result, Result) else Result.load(result)
    if register_as and log_model is None:
        log_model = True
    given = {
        "experiment": experiment,
        "run_name": run_name,
        "log_model": log_model,
        "register_as": register_as,
    }
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    result.destination = replace(result.destination, **changes)

    unfinished = result.unfinished_run_id
    finished = result.run_id if log_model and not unfinished else None
    resumed = None if experiment else unfinished or finished
    name = result.destination.run_name or default_run_name(result.settings, result.source)
    with open_run("tune", name, experiment=result.destination.experiment, run_id=resumed) as run:
        result.forget_failures()
        if run.id != result.run_id:
            result.forget_run()
        if register_as:
            result.model_version = None
        try:
            run.log(result.settings)
            _log(run, result, model_only=run.id == finished)
        except BaseException:
            result.unfinished_run_id = run.id
            raise
    return result


@without_garbage_collection()
def _log(run: Run, result: Result, *, model_only: bool = False) -> None:
    """Log every part that the store takes. This raises only if the store as a whole fails."""
    result.run_id = run.id
    result.run_url = run.url
    result.ui_command = run.ui_command
    run.status = "KILLED" if result.interrupted else "FINISHED"
    failures: dict[str, str] = {}

    @contextmanager
    def part(name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            run.check_reachable()
            failures[name] = _cause(error)

    if not model_only:
        with part("the metrics"):
            metrics.log_parent(run, result)
        with part("the table's name"):
            run.log_data(result.source.name, result.digest, result.n_rows, len(result.feature_names))
        with part("some files"), run.artifacts() as folder:
            with_rows = run.is_local and result.destination.log_model is not False
            write_files(result, folder, part, with_rows=with_rows)
        with part("the trials"):
            metrics.log_trials(run, result)
    with part("the model"):
        _log_model(run, result)
    _register(result)
    if failures:
        causes = ", ".join(f"{name} ({cause})" for name, cause in failures.items())
        _warn(result, f"Logging failed for {causes}. The rest is logged. {_save_for_later(result, run.id)}")
    with part("the description"):
        run.log(tags={"mlflow.note.content": _description(run, result)})


def _log_model(run: Run, result: Result) -> None:
    destination = result.destination
    if result.model_uri or result.model is None or destination.log_model is False:
        return
    is_asked_for = destination.log_model or destination.register_as
    if is_asked_for or run.is_local or not holds_rows(result.model, result.n_rows):
        result.model_uri = log_model(result.model)
    else:
        result.add_note_on_logging(
            "The model is not logged, because it holds training rows and the store is remote. To send it, "
            "give log_model=True (--log-model true) or register_as, to `tune` or now to `log_result`."
        )


def _register(result: Result) -> None:
    name = result.destination.register_as
    if not (name and result.model_uri) or result.model_version:
        return
    try:
        with store.reaching(place="the model registry"):
            result.model_version = int(mlflow.register_model(result.model_uri, name).version)
    except Exception as error:
        _warn(
            result,
            f"The registry refused the name {name!r}: {_cause(error)}. The model is logged, so you can "
            f"register it later with mlflow.register_model({result.model_uri!r}, name).",
        )


def _description(run: Run, result: Result) -> str:
    links = [run.report_link(), link_to_scores(run.experiment_id)]
    if result.source_run_id:
        links.append(link_to_run(result.source_run_id, "Open the run that this size is from"))
    notes = [note[:1000] for note in result.notes_on_logging]
    if result.interrupted:
        notes.insert(0, "The run was interrupted, so this is the best that it had found.")
    verdict, *remarks = map(as_markdown, [result.verdict[:1500], *notes])
    return "\n\n".join([" · ".join(filter(None, links)), verdict, *remarks])


def _save_for_later(result: Result, run_id: str) -> str:
    """Save the result, and say how to complete its run."""
    folder = Path.cwd() if os.access(Path.cwd(), os.W_OK) else Path(tempfile.gettempdir())
    result.saved_to = folder / f"fs-automl-{run_id}.result"
    result.unfinished_run_id = run_id
    try:
        result.save(result.saved_to, with_table=False)
    except Exception as error:  # The user's own objects may refuse to be pickled.
        result.saved_to = None
        return f"It could not be saved ({_cause(error)}). Log it later with fs_automl.log_result(result)."
    return f"It is saved. Log it later with: {shlex.join(['fs-automl', 'log', str(result.saved_to)])}"


def _warn(result: Result, message: str) -> None:
    result.add_note_on_logging(message)
    warnings.warn(message, RuntimeWarning, stacklevel=2)


def _cause(error: Exception) -> str:
    return without_passwords(" ".join(str(error).split()))[:500] or type(error).__name__
