"""The tracking store: reaching it safely, failing quickly, and the way to it in a browser."""

import hashlib
import json
import os
import shlex
import sqlite3
import tempfile
import uuid
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException
from mlflow.store.db import utils as databases
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError

from fs_automl.collecting import without_garbage_collection
from fs_automl.redaction import without_passwords
from fs_automl.tracking.exports import NO_ROOM

_LOCAL_UI = "http://127.0.0.1:5000"
_DATABASE_SERVERS = ("postgresql", "mysql", "mssql")
_DATABASES = ("sqlite", *_DATABASE_SERVERS)
_SETTINGS = {
    # MLflow's defaults wait four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "PGCONNECT_TIMEOUT": "10",
    # It would print two links for every child run, each with the address's password.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


@contextmanager
def reaching(*, place: str | None = None, **settings: str) -> Iterator[None]:
    """Wraps calls to the store. Its failures become a one-line ConnectionError that holds no password."""
    unset = {name: value for name, value in (_SETTINGS | settings).items() if name not in os.environ}
    os.environ.update(unset)
    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError, ModuleNotFoundError) as error:
        if type(error) is ConnectionError:
            raise
        cause = " ".join(str(error).split())
        message = f"Cannot use {place or f'the tracking store at {mlflow.get_tracking_uri()}'} ({cause})"
        if getattr(error, "errno", None) in NO_ROOM:
            message += f". Free some space there and in {tempfile.gettempdir()}, or set TMPDIR"
        raise ConnectionError(without_passwords(message)) from None
    finally:
        for name in unset:
            os.environ.pop(name, None)


@contextmanager
def connecting() -> Iterator[mlflow.MlflowClient]:
    """Wraps the first calls to the store, which may create its tables or an experiment."""
    quickly = reaching(MLFLOW_HTTP_REQUEST_MAX_RETRIES="1", MLFLOW_HTTP_REQUEST_TIMEOUT="15")
    uri = mlflow.get_tracking_uri()
    with quickly, without_garbage_collection(), _one_process_at_a_time(uri):
        _create_if_new(uri)
        yield new_client()


def new_client() -> mlflow.MlflowClient:
    """A client of the current store."""
    if (uri := mlflow.get_tracking_uri()).startswith(_DATABASE_SERVERS):
        # MLflow itself would retry a database that is down, or a wrong password, for 100 seconds.
        engine = databases.create_sqlalchemy_engine(uri)
        engine.connect().close()
        engine.dispose()
    return mlflow.MlflowClient()


def has_run(client: mlflow.MlflowClient, run_id: str) -> bool:
    """Whether the store has this run, and it is not deleted."""
    try:
        return client.get_run(run_id).info.lifecycle_stage == "active"
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return False


def read_artifact(run_id: str, path: str) -> bytes | None:
    """The content of a run's file, or None if it has no such file."""
    with reaching(), tempfile.TemporaryDirectory() as folder:
        client = new_client()
        if not has_run(client, run_id):
            raise ValueError(
                f"The tracking store has no run {run_id!r}. Is MLFLOW_TRACKING_URI set as it was?"
            )
        if path not in [file.path for file in client.list_artifacts(run_id, path.rpartition("/")[0])]:
            return None
        return Path(client.download_artifacts(run_id, path, folder)).read_bytes()


def is_on_this_machine(artifact_uri: str) -> bool:
    """Whether both the current store and this place for artifacts are local files.

    A server counts as remote at any address, since it may pass files on, and others may read it.
    """
    return _is_local(mlflow.get_tracking_uri()) and _is_local(artifact_uri)


def page_link(path: str, **query: str | list[str]) -> str:
    """The address of a page of the UI, relative to the UI's own."""
    values = {name: value if isinstance(value, str) else json.dumps(value) for name, value in query.items()}
    # Without this the UI opens its GenAI view, which lists no runs.
    return f"#/{path}?{urlencode({**values, 'workflowType': 'machine_learning'})}"


def run_url(experiment_id: str, run_id: str) -> str | None:
    """The run's page: on the tracking server, or in the UI that `ui_command` starts."""
    address = urlsplit(mlflow.get_tracking_uri())
    if address.scheme in ("http", "https"):
        site = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
    elif ui_command():
        site = _LOCAL_UI
    else:
        return None
    return f"{site}/{page_link(f'experiments/{experiment_id}/runs/{run_id}')}"


def ui_command() -> str | None:
    """The command that serves this store's UI, or None where a server does that already."""
    uri = mlflow.get_tracking_uri()
    if not uri.startswith((*_DATABASES, "file:")):
        return None
    return f"mlflow ui --backend-store-uri {shlex.quote(without_passwords(uri))}"


def _is_local(uri: str) -> bool:
    address = urlsplit(uri)
    is_drive = len(address.scheme) == 1
    is_file = is_drive or address.scheme.partition("+")[0] in ("", "file", "sqlite")
    return is_file and address.netloc in ("", "localhost") and not uri.startswith(("databricks", "\\\\"))


def _create_if_new(uri: str) -> None:
    """Make a new SQLite store in memory. On disk, its hundreds of commits can wait for seconds."""
    if not uri.startswith("sqlite:///") or (url := make_url(uri)).query:
        return
    if url.database in (None, "", ":memory:") or Path(str(url.database)).exists():
        return
    in_memory = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    with closing(sqlite3.connect(in_memory, uri=True)) as memory:
        # SQLAlchemy warns that it will choose another pool for such a database. Any pool will do.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            mlflow.MlflowClient(f"sqlite:///{in_memory}&uri=true")
        with closing(sqlite3.connect(str(url.database))) as file:
            # Another program may have made the store meanwhile.
            if not file.execute("SELECT 1 FROM sqlite_master").fetchone():
                memory.backup(file)


def _one_process_at_a_time(uri: str) -> AbstractContextManager[object]:
    """Processes that migrate a new database together break it."""
    if not uri.startswith(_DATABASES):
        return nullcontext()
    if uri.startswith("sqlite"):
        return FileLock(f"{make_url(uri).database}.lock")
    # Each user needs a lock file of their own.
    digest = hashlib.sha256(f"{Path.home()} {without_passwords(uri)}".encode()).hexdigest()
    return FileLock(Path(tempfile.gettempdir(), f"fs-automl-{digest[:16]}.lock"))
