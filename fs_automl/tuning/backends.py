"""Opens and locks the place where studies are stored: an Optuna journal file, or a database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
from filelock import FileLock, Timeout
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend

from fs_automl.redaction import without_passwords
from fs_automl.tuning.identity import digest

_SECONDS_TO_CREATE_TABLES = 60
_LOCK_NOT_AVAILABLE = "55P03"  # This is PostgreSQL's error code.


class RefusedError(ValueError):
    """The storage works, but must not be used in this way."""


def open_backend(address: str) -> BaseStorage:
    """Open a journal's path or a database's URL, and create what is missing."""
    _check_not_mlflows(address)
    if "://" not in address:
        return _open_journal(Path(address).expanduser())
    with locked(address, "", _SECONDS_TO_CREATE_TABLES):
        return RDBStorage(address, engine_kwargs={"pool_pre_ping": True})


def can_lock(address: str) -> bool:
    """Whether `locked` keeps other jobs out, as it does for journals, SQLite and PostgreSQL."""
    return _file_of(address) is not None or address.startswith("postgresql")


@contextmanager
def locked(address: str, name: str, seconds: float) -> Iterator[None]:
    """Hold the lock `name`, or refuse after waiting so many `seconds`. A killed job's locks are freed.

    The name is a study's, or empty for the lock on creating tables.
    """
    key = digest(name)[:15]
    what = f"study {name!r}" if name else "tables"
    refusal = RefusedError(
        f"Another job is using the {what} in {without_passwords(address)}. "
        "Wait until it ends, or give another study_name or storage."
    )
    if path := _file_of(address):
        lock = FileLock(f"{path}.{key}.guard" if name else f"{path}.guard", thread_local=False)
        try:
            lock.acquire(seconds)
        except Timeout:
            raise refusal from None
        try:
            yield
        finally:
            lock.release()
    elif can_lock(address):
        with _connection(address) as connection:
            connection.exec_driver_sql(f"SET lock_timeout = {round(1000 * seconds)}")
            try:
                connection.exec_driver_sql(f"SELECT pg_advisory_lock({int(key, 16)})")
            except sqlalchemy.exc.OperationalError as error:
                if error.orig.diag.sqlstate == _LOCK_NOT_AVAILABLE:  # type: ignore[union-attr]
                    raise refusal from None
                raise
            yield
    else:
        yield


def _open_journal(path: Path) -> JournalStorage:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The system frees this lock when a process is killed. Optuna's own would block the next run for 30 s.
    lock: Any = FileLock(f"{path}.guard")
    with lock, path.open("a+b") as file:
        file.seek(0)
        text = file.read()
        if not b'{"op_code"'.startswith(text[:10]):
            raise RefusedError(f"{path} is not a study's journal. Give another storage.")
        file.truncate(text.rfind(b"\n") + 1)  # A crash may have left half a line.
    return JournalStorage(JournalFileBackend(str(path), lock))


def _check_not_mlflows(address: str) -> None:
    """Optuna and MLflow both keep their schema's version in the table `alembic_version`.

    Whichever comes second breaks the database, so one that MLflow has yet to create is refused too.
    """
    path = _file_of(address)
    tables = set()
    if "://" in address and (path is None or path.exists()):
        with _connection(address) as connection:
            tables = set(sqlalchemy.inspect(connection).get_table_names())
    # `mlflow.set_tracking_uri` and `mlflow.set_registry_uri` set these variables too.
    stores = [os.environ.get(f"MLFLOW_{kind}_URI", "") for kind in ("TRACKING", "REGISTRY")]
    in_use = any(_same_place(address, store) for store in stores)
    has_default_name = path is not None and path.name == "mlflow.db" and not path.exists()
    if in_use or has_default_name or {"experiments", "runs"} <= tables:
        owner = "MLflow's database"
    elif "alembic_version" in tables and "studies" not in tables:
        owner = "another program's database"
    else:
        return
    raise RefusedError(
        f"storage is {without_passwords(address)}, which is {owner}, and Optuna cannot share it. "
        "Give the studies a place of their own, such as study.log or sqlite:///studies.db."
    )


def _same_place(address: str, store: str) -> bool:
    if not store.startswith(("sqlite", "postgresql", "mysql", "mssql")) or "://" not in store:
        return False
    if path := _file_of(store):
        return path == _file_of(address)
    if "://" not in address:
        return False
    ours, theirs = (sqlalchemy.make_url(url) for url in (address, store))
    return (ours.host, ours.port, ours.database) == (theirs.host, theirs.port, theirs.database)


def _file_of(address: str) -> Path | None:
    """The file of a journal or of an SQLite database."""
    if "://" not in address:
        return Path(address).expanduser().resolve()
    url = sqlalchemy.make_url(address)
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return Path(url.database).resolve()
    return None


def _connection(address: str) -> sqlalchemy.Connection:
    """A connection that really ends when it is closed, and holds no transaction open meanwhile."""
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool, isolation_level="AUTOCOMMIT")
    return engine.connect()
