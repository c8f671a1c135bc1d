"""The tracking store: reaching it safely, failing quickly, and the way to it in a browser."""

import hashlib
import os
import shlex
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException
from mlflow.store.db import utils as databases
from sqlalchemy import create_engine, make_url
from sqlalchemy.exc import SQLAlchemyError

from fs_automl.collecting import without_garbage_collection
from fs_automl.redaction import without_passwords

_LOCAL_UI = "http://127.0.0.1:5000"
_DATABASE_SERVERS = ("postgresql", "mysql", "mssql")
_DATABASES = ("sqlite", *_DATABASE_SERVERS)
_SETTINGS = {
    # MLflow's defaults wait four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "PGCONNECT_TIMEOUT": "10",
    # It would print two links for every child run, each with the address's password.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


@contextmanager
def reaching(**settings: str) -> Iterator[None]:
    """Wraps calls to the store. Its failures become a one-line ConnectionError that holds no password."""
    unset = {name: value for name, value in (_SETTINGS | settings).items() if name not in os.environ}
    os.environ.update(unset)
    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError, ModuleNotFoundError) as error:
        if type(error) is ConnectionError:
            raise
        cause = " ".join(str(error).split())
        message = f"Cannot use the tracking store at {mlflow.get_tracking_uri()} ({cause})"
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
    if (uri := mlflow.get_tracking_uri()).startswith(_DATABASE_SERVERS):
        # MLflow itself would retry a database that is down, or a wrong password, for 100 seconds.
        engine = databases.create_sqlalchemy_engine(uri)
        engine.connect().close()
        engine.dispose()
    return mlflow.MlflowClient()


def has_run(client: mlflow.MlflowClient, run_id: str) -> bool:
    try:
        return client.get_run(run_id).info.lifecycle_stage == "active"
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return False


def run_url(experiment_id: str, run_id: str) -> str | None:
    """The run's page: on the tracking server, or in the UI that `ui_command` starts."""
    address = urlsplit(mlflow.get_tracking_uri())
    if address.scheme in ("http", "https"):
        site = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
    elif ui_command():
        site = _LOCAL_UI
    else:
        return None
    # Without the last part the UI opens its GenAI view, which lists no runs.
    return f"{site}/#/experiments/{experiment_id}/runs/{run_id}?workflowType=machine_learning"


def ui_command() -> str | None:
    """The command that serves this store's UI, or None where a server does that already."""
    uri = mlflow.get_tracking_uri()
    if not uri.startswith((*_DATABASES, "file:")):
        return None
    return f"mlflow ui --backend-store-uri {shlex.quote(without_passwords(uri))}"


def _create_if_new(uri: str) -> None:
    """Migrate a new SQLite store in memory. On disk, its hundreds of commits can wait for seconds."""
    migrate = getattr(databases, "_initialize_tables", None)  # without it, MLflow does this in its own way
    if not (migrate and uri.startswith("sqlite:///")) or (url := make_url(uri)).query:
        return
    if url.database in (None, "", ":memory:") or Path(str(url.database)).exists():
        return
    engine = create_engine("sqlite://")
    migrate(engine)
    with engine.connect() as memory, closing(sqlite3.connect(str(url.database))) as file:
        if not file.execute("SELECT 1 FROM sqlite_master").fetchone():  # another program may have come first
            memory.connection.backup(file)
    engine.dispose()


def _one_process_at_a_time(uri: str) -> AbstractContextManager[object]:
    """Processes that migrate a new database together break it."""
    if not uri.startswith(_DATABASES):
        return nullcontext()
    if uri.startswith("sqlite"):
        return FileLock(f"{make_url(uri).database}.lock")
    digest = hashlib.sha256(f"{Path.home()} {without_passwords(uri)}".encode()).hexdigest()[
        :16
    ]  # for each user
    return FileLock(Path(tempfile.gettempdir(), f"fs-automl-{digest}.lock"))
