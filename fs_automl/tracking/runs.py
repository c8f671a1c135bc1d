"""An MLflow run as `tune`, `compare` and `autolog` write it: batched, and never left RUNNING."""

import json
import platform
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils import name_utils

import fs_automl
from fs_automl.tracking import store
from fs_automl.tracking.exports import as_text
from fs_automl.tracking.signals import stopping_gracefully
from fs_automl.tracking.starting import start_run

RUN_FORMAT = 1
FORMAT_TAG = "fs_automl.format"
KIND_TAG = "fs_automl.kind"
_LIBRARIES = ("mlflow", "numba", "numpy", "optuna", "pandas", "scikit-learn", "scipy")
_LONGEST_KEY = 240

Values = Mapping[str, Any]
Curves = Mapping[str, tuple[Iterable[float], Iterable[float]]]
"""For each metric, its steps and its values."""


class Run:
    """Writes to one run. A store that fails raises ConnectionError."""

    def __init__(self, run: mlflow.entities.Run) -> None:
        self.id = run.info.run_id
        self.experiment_id = run.info.experiment_id
        self.name = run.info.run_name
        self.is_local = store.is_on_this_machine(run.info.artifact_uri)
        self.url = store.run_url(self.experiment_id, self.id)
        self.ui_command = store.ui_command()
        self.status = "FINISHED"
        """How `open_run` ends the run, unless an exception decides that."""
        self._client = mlflow.MlflowClient()
        self._params = dict(run.data.params)
        self._artifact_uri = run.info.artifact_uri
        self._user = run.info.user_id

    def log(
        self,
        params: Values | None = None,
        metrics: Values | None = None,
        curves: Curves | None = None,
        tags: Values | None = None,
    ) -> None:
        """Log in one batch. Metrics that are None are skipped.

        MLflow refuses to change a parameter, and `mlflow run` has logged each as it was typed.
        A value that differs from that goes under `resolved.<name>`.
        """
        now = int(1000 * time.time())
        points = [(key, 0.0, value) for key, value in (metrics or {}).items() if value is not None]
        points += [
            (key, *point) for key, curve in (curves or {}).items() for point in zip(*curve, strict=True)
        ]
        with store.reaching():
            self._client.log_batch(
                self.id,
                [Metric(safe_key(key), float(value), now, int(step)) for key, step, value in points],
                list(self._new_params(params or {})),
                [RunTag(safe_key(key), as_text(value)) for key, value in (tags or {}).items()],
                synchronous=True,
            )

    def child(
        self,
        name: str,
        kind: str,
        *,
        params: Values | None = None,
        metrics: Values | None = None,
        curves: Curves | None = None,
        tags: Values | None = None,
        status: str = "FINISHED",
    ) -> "Run":
        """Add a child run that has already ended."""
        labels = {safe_key(key): as_text(value) for key, value in (tags or {}).items()}
        labels |= {"mlflow.parentRunId": self.id, "mlflow.user": self._user, **_identity(kind)}
        with store.reaching():
            child = Run(self._client.create_run(self.experiment_id, tags=labels, run_name=name))
            try:
                child.log(params, metrics, curves)
            finally:
                self._client.set_terminated(child.id, status)
        return child

    def children(self) -> list[mlflow.entities.Run]:
        """The runs that are nested in this one."""
        with store.reaching():
            query = f"tags.mlflow.parentRunId = '{self.id}'"
            return list(self._client.search_runs([self.experiment_id], query, max_results=50_000))

    def delete_children(self, kind: str) -> None:
        """Clear what an attempt that was cut off has left. The user's own children stay."""
        with store.reaching():
            for child in self.children():
                if child.data.tags.get(KIND_TAG) == kind:
                    self._client.set_terminated(child.info.run_id, "KILLED")
                    self._client.delete_run(child.info.run_id)

    def delete(self, tags: Iterable[str], artifacts: Iterable[str]) -> None:
        """Delete tags and files that were logged to this run."""
        with store.reaching():
            for tag in tags:
                self._client.delete_tag(self.id, tag)
            repository = get_artifact_repository(self._artifact_uri)
            for path in artifacts:
                repository.delete_artifacts(path)

    def log_data(self, name: str, digest: str, rows: int, columns: int) -> None:
        """Name the data in the UI's Dataset column. Nothing of its content is stored."""
        profile = json.dumps({"num_rows": rows, "num_elements": rows * columns})
        data = Dataset(as_text(name)[:500], digest[:36], "code", json.dumps({"tags": {}}), profile=profile)
        with store.reaching():
            self._client.log_inputs(
                self.id, [DatasetInput(data, [InputTag("mlflow.data.context", "training")])]
            )

    def report_link(self) -> str:
        """A link to the run's report, in Markdown, for its description."""
        page = store.page_link(f"experiments/{self.experiment_id}/runs/{self.id}/artifacts/report.html")
        return f"[Open the report]({page})"

    def check_reachable(self) -> None:
        """Raise ConnectionError at once if the store is down, or the run has been deleted."""
        with store.reaching(MLFLOW_HTTP_REQUEST_MAX_RETRIES="0", MLFLOW_HTTP_REQUEST_TIMEOUT="15"):
            if not store.has_run(self._client, self.id):
                raise ConnectionError(f"Run {self.id} or its experiment has been deleted")

    @contextmanager
    def artifacts(self) -> Iterator[Path]:
        """A folder whose files become the run's artifacts."""
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
            self._upload(Path(folder))

    def _upload(self, folder: Path) -> None:
        """A file that the store refuses does not keep the others out."""
        errors: list[ConnectionError] = []
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            place = "/".join(file.relative_to(folder).parts[:-1])
            settings = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"} if errors else {}
            try:
                with store.reaching(**settings):
                    self._client.log_artifact(self.id, str(file), place or None)
            except ConnectionError as error:
                self.check_reachable()
                errors.append(error)
        if errors:
            raise errors[0]

    def _new_params(self, params: Values) -> Iterator[Param]:
        for name, value in params.items():
            key = safe_key(name)
            text = as_text(value)
            while self._params.get(key, text) != text:
                key = f"resolved.{key}"
            if key not in self._params:
                self._params[key] = text
                yield Param(key, text)


@contextmanager
def open_run(
    kind: str, name: str, *, experiment: str | None = None, run_id: str | None = None
) -> Iterator[Run]:
    """Open the run that `mlflow run` made, a child of the active run, or a new run.

    `run_id` reopens that run instead, if this store has it.
    It ends as KILLED after Ctrl-C or SIGTERM, as FAILED after another exception, and else as `run.status`.
    """
    with stopping_gracefully():
        with store.connecting() as client:
            started = start_run(client, name, experiment, run_id)
        try:
            run = Run(started)
            versions = {f"version.{library}": version(library) for library in _LIBRARIES}
            ours = {"version.fs-automl": fs_automl.__version__, "version.python": platform.python_version()}
            if _is_generated(run.name):
                run.name = name
            run.log(tags=_identity(kind) | versions | ours | {"mlflow.runName": run.name})
            yield run
        except BaseException as error:
            with suppress(ConnectionError), store.reaching(MLFLOW_HTTP_REQUEST_MAX_RETRIES="0"):
                mlflow.end_run("FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        with store.reaching():
            mlflow.end_run(run.status)


def safe_key(name: str) -> str:
    """A metric or parameter key that MLflow accepts on every system."""
    return re.sub(r"[^\w.\- ]|^\.", "_", name)[:_LONGEST_KEY] or "_"


def _identity(kind: str) -> dict[str, str]:
    return {FORMAT_TAG: str(RUN_FORMAT), KIND_TAG: kind}


def _is_generated(run_name: str) -> bool:
    """Whether this is a name such as `bold-owl-12`, which `mlflow run` makes up when given none.

    MLflow has no public way to tell. If its list of words moves, such a run keeps that name.
    """
    words = re.fullmatch(r"([a-z]+)-([a-z]+)-\d*", run_name)
    return bool(words and words[2] in getattr(name_utils, "_GENERATOR_NOUNS", ()))
