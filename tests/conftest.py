"""A tracking store of its own for every test, and real services on 127.0.0.1."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing, suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest
from filelock import FileLock

from tests.services import free_port, mlflow_server_on, require

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs would ignore Ctrl-C


@pytest.fixture(scope="session")
def empty_store(pytestconfig, tmp_path_factory):
    """A migrated SQLite store. Making one takes seconds, so pytest's cache keeps it."""
    cache = getattr(pytestconfig, "cache", None)
    store = (
        cache.mkdir("mlflow") if cache else tmp_path_factory.mktemp("mlflow")
    ) / f"{version('mlflow')}.db"
    with FileLock(f"{store}.lock"):
        if not store.exists():
            with tempfile.TemporaryDirectory() as folder:
                create = "import mlflow; mlflow.MlflowClient('sqlite:///new.db')"
                subprocess.run([sys.executable, "-c", create], cwd=folder, check=True)
                shutil.move(Path(folder, "new.db"), store)
    return store


@pytest.fixture(scope="session")
def new_store(empty_store, tmp_path_factory):
    """A function that makes an empty store and returns its address."""

    def make():
        folder = tmp_path_factory.mktemp("store")
        path = shutil.copy(empty_store, folder / "mlflow.db")
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("UPDATE experiments SET artifact_location = ?", [str(folder / "mlruns" / "0")])
        return f"sqlite:///{path}"

    return make


@pytest.fixture(autouse=True)
def tracking_uri(new_store, monkeypatch):
    """This test's store, which subprocesses inherit. To use another, set MLFLOW_TRACKING_URI."""
    uri = new_store()
    for name in ("MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    # New experiments would otherwise keep their artifacts in the working directory.
    monkeypatch.setenv(
        "_MLFLOW_SERVER_ARTIFACT_ROOT", str(Path(uri.removeprefix("sqlite:///")).parent / "mlruns")
    )
    monkeypatch.setattr(sys, "path", sys.path.copy())  # loading a model adds its code
    if fluent := sys.modules.get("mlflow.tracking.fluent"):
        monkeypatch.setattr(fluent, "_active_experiment_id", None)
        monkeypatch.setattr("mlflow.tracking._tracking_service.utils._tracking_uri", None)
    return uri


@pytest.fixture(scope="session")
def new_database():
    """A function that makes an empty PostgreSQL database and returns its address, which has a password."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    initdb = next(filter(None, found), None)
    require(initdb and find_spec("psycopg2"), "PostgreSQL")
    programs = Path(initdb).resolve().parent
    port = free_port()
    password = "s3cret-pw"
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            environment = os.environ | {"PGPASSWORD": password, "PGDATA": f"{folder}/data"}
            command = [programs / program, *arguments]
            subprocess.run(command, cwd=folder, env=environment, user=user, check=True)

        def make():
            name = f"test_{uuid.uuid4().hex}"
            run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "tester", name)
            return f"postgresql+psycopg2://tester:{password}@127.0.0.1:{port}/{name}"

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "tester", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8")
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        yield make
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def postgres_url(new_database):
    return new_database()


@pytest.fixture(scope="session")
def mlflow_server(new_database, tmp_path_factory):
    """The address of an `mlflow server` on PostgreSQL. Tests share it, so each uses its own experiment."""
    with mlflow_server_on(new_database(), tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture(scope="session")
def dask_address():
    """The address of a Dask cluster with two worker processes."""
    require(find_spec("distributed"), "Dask")
    from distributed import LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    yield cluster.scheduler_address
    with suppress(TimeoutError):  # closing can hang once a test has killed a worker
        cluster.close(timeout=20)


@pytest.fixture
def page():
    """A Chromium page that can reach only 127.0.0.1."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium and find_spec("playwright"), "Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[only_loopback])
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(90_000)
        # MLflow's assistant panel would have the server look for language models on other ports.
        page.route("**/mlflow/assistant/**", lambda route: route.abort())
        yield page
        browser.close()
