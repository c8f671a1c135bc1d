import os
import re
import signal
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing

import mlflow
import numpy as np
import pytest

from fs_automl.tracking.runs import open_run, safe_key
from fs_automl.tracking.store import is_on_this_machine
from tests.services import free_port


def all_runs(uri=None):
    client = mlflow.MlflowClient(uri)
    return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])


def test_a_run_holds_what_was_logged_and_its_children_have_ended():
    with open_run("tune", "mine", experiment="trials") as run:
        run.log(
            {"keep": np.array(["a", "é"])}, {"score": 0.5, "none": None}, {"fitness": ([1, 9], [0.4, 0.2])}
        )
        run.child("first", "trial", params={"k": 3}, status="FAILED")
    stored = mlflow.get_run(run.id)
    (child,) = run.children()
    assert (stored.info.status, stored.info.run_name) == ("FINISHED", "mine")
    assert mlflow.get_experiment(stored.info.experiment_id).name == "trials"
    assert stored.data.params == {"keep": '["a", "é"]'}
    assert stored.data.metrics == {"score": 0.5, "fitness": 0.2}
    assert stored.data.tags["version.numpy"] == np.__version__
    assert (child.info.status, child.data.params) == ("FAILED", {"k": "3"})
    assert mlflow.active_run() is None


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_an_exception_ends_the_run(error, status):
    with pytest.raises(error), open_run("tune", "mine"):
        raise error
    assert [run.info.status for run in all_runs()] == [status]


def test_sigterm_ends_the_run():
    with pytest.raises(SystemExit), open_run("tune", "mine"):
        signal.raise_signal(signal.SIGTERM)
    assert [run.info.status for run in all_runs()] == ["KILLED"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_it_nests_in_an_active_run_and_leaves_that_open():
    with mlflow.start_run(experiment_id=mlflow.create_experiment("theirs")) as theirs:
        with open_run("tune", "mine") as run:
            pass
        assert mlflow.active_run().info.run_id == theirs.info.run_id
        assert mlflow.get_run(theirs.info.run_id).info.status == "RUNNING"
    assert mlflow.get_parent_run(run.id).info.run_id == theirs.info.run_id
    assert run.experiment_id == theirs.info.experiment_id


@pytest.mark.parametrize(("given", "kept"), [(None, "mine"), ("my-run-1", "my-run-1")])
def test_it_continues_the_run_of_mlflow_run_without_a_clash(monkeypatch, given, kept):
    client = mlflow.MlflowClient()
    run_id = client.create_run("0", run_name=given).info.run_id
    client.log_param(run_id, "alpha", "0.990")
    client.log_param(run_id, "cv", "5")
    monkeypatch.setenv("MLFLOW_RUN_ID", run_id)
    with open_run("tune", "mine") as run:
        run.log({"alpha": 0.99, "cv": 5})
    (stored,) = all_runs()
    assert stored.data.params == {"alpha": "0.990", "resolved.alpha": "0.99", "cv": "5"}
    assert stored.info.run_name == kept


@pytest.mark.parametrize("how", ["run_id", "mlflow run"])
def test_a_run_is_resumed_while_another_experiment_is_chosen(monkeypatch, how):
    run_id = mlflow.MlflowClient().create_run("0").info.run_id
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")  # This restores what `set_experiment` changes.
    other = mlflow.set_experiment("other").experiment_id
    if how == "mlflow run":
        monkeypatch.setenv("MLFLOW_RUN_ID", run_id)
    with open_run("tune", "mine", run_id=run_id if how == "run_id" else None) as run:
        assert (run.id, run.experiment_id) == (run_id, "0")
    with mlflow.start_run() as theirs:
        assert theirs.info.experiment_id == other


@pytest.mark.parametrize("how", ["argument", "variable", "set_experiment"])
def test_a_deleted_experiment_is_named_with_the_remedy(monkeypatch, how):
    experiment_id = mlflow.create_experiment("gone")
    if how == "variable":
        monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "gone")
    elif how == "set_experiment":
        monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")
        mlflow.set_experiment("gone")
    mlflow.delete_experiment(experiment_id)
    with (
        pytest.raises(ValueError, match=f"'gone' in sqlite.* restore --experiment-id {experiment_id}"),
        open_run("tune", "mine", experiment="gone" if how == "argument" else None),
    ):
        pass


@pytest.mark.parametrize(
    ("tracking", "artifacts", "local"),
    [
        ("sqlite:///mlflow.db", "/data/mlruns/0", True),
        ("file:///data/mlruns", "file:///data/mlruns/0", True),
        ("sqlite:///C:/mlflow.db", "C:/mlruns/0", True),
        ("sqlite:///mlflow.db", "s3://bucket/0", False),
        ("sqlite:///mlflow.db", "file://server/share/0", False),
        ("sqlite:///mlflow.db", "dbfs:/mlruns/0", False),
        ("http://127.0.0.1:5000", "mlflow-artifacts:/0", False),
        ("http://127.0.0.1:5000", "/shared/mlruns/0", False),
        ("databricks", "/mlruns/0", False),
    ],
)
def test_only_local_files_are_on_this_machine(monkeypatch, tracking, artifacts, local):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking)
    assert is_on_this_machine(artifacts) == local


def test_any_text_makes_a_key():
    names = ["a+b (c)", "../up", "", ".", "x" * 999, "名前", "a//b", "t:1", "new\nline", "/"]
    with open_run("tune", "mine") as run:
        run.log(metrics=dict.fromkeys(names, 1))
    assert set(mlflow.get_run(run.id).data.metrics) == set(map(safe_key, names))


@pytest.mark.parametrize(
    "address", ["http://ann:{}@127.0.0.1:{}", "postgresql+psycopg2://ann:{}@127.0.0.1:{}/db"]
)
def test_an_unreachable_store_is_named_without_its_password(monkeypatch, capfd, address):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address.format("hunter2", free_port()))
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("it waited to try again"))
    with pytest.raises(ConnectionError, match=r"ann:\*\*\*@127.0.0.1") as caught, open_run("tune", "mine"):
        pass
    assert "hunter2" not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])


def test_four_processes_start_on_a_new_store_together(tmp_path):
    script = (
        "from fs_automl.tracking.runs import open_run\nwith open_run('tune', 'x', experiment='new'): pass"
    )
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    processes = [
        subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment) for _ in "1234"
    ]
    assert [process.wait() for process in processes] == [0] * 4
    assert [run.info.status for run in all_runs(f"sqlite:///{tmp_path}/mlflow.db")] == ["FINISHED"] * 4


def test_a_server_on_postgresql_takes_runs_and_artifacts(mlflow_server, monkeypatch, capfd):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server.replace("//", "//ann:hunter2@"))
    with open_run("tune", "mine", experiment="plumbing") as run, run.artifacts() as folder:
        (folder / "note.txt").write_text("hello")
        run.child("first", "trial")
    assert mlflow.artifacts.load_text(f"runs:/{run.id}/note.txt") == "hello"
    assert run.url.startswith(f"{mlflow_server}/#/")
    assert "hunter2" not in "".join(capfd.readouterr())


def test_a_new_store_is_as_mlflow_itself_makes_it(empty_store, tmp_path, monkeypatch):
    def schema(path):
        with closing(sqlite3.connect(path)) as database:
            parts = database.execute("SELECT name, sql FROM sqlite_master").fetchall()
            revision = database.execute("SELECT * FROM alembic_version").fetchall()
        # Constraints come in any order.
        return revision, {name: sorted(re.findall(r"\w+", sql or "")) for name, sql in parts}

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{(path := tmp_path / 'new folder' / 'mlflow.db')}")
    with open_run("tune", "mine"):
        pass
    assert schema(path) == schema(empty_store)
    assert len(all_runs()) == 1
