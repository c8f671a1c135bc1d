import pickle
import signal

import mlflow
import numpy as np
import pytest
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import _artifact_repository_registry
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from fs_automl import log_result, tune
from fs_automl.tracking.tuning import images
from fs_automl.tracking.tuning.result import Destination
from tests.services import free_port

TINY = {"n_trials": 1, "outer_folds": 0, "max_evaluations": 3, "n_jobs": 1, "progress": False}


def files_of(run_id, folder=None):
    found = mlflow.MlflowClient().list_artifacts(run_id, folder)
    return {path for one in found for path in (files_of(run_id, one.path) if one.is_dir else [one.path])}


def children_of(run_id):
    return mlflow.search_runs(
        filter_string=f"tags.mlflow.parentRunId = '{run_id}'", search_all_experiments=True
    )


def refuse(*_, **__):
    raise MlflowException("no, at postgresql://ann:hunter2@host/db")


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """The experiment "team", whose artifacts go to what looks like an object store and is this folder."""
    folder = tmp_path / "bucket"

    def repository(artifact_uri, **_):
        return LocalArtifactRepository(artifact_uri.replace("bucket://team", str(folder)))

    monkeypatch.setitem(_artifact_repository_registry._registry, "bucket", repository)
    mlflow.create_experiment("team", "bucket://team")
    return folder


def test_rows_reach_a_remote_place_only_when_asked(quick_result, table, bucket):
    result = log_result(quick_result, experiment="team")
    run_id = result.run_id
    sent = b"".join(file.read_bytes() for file in bucket.rglob("*.*"))
    assert (result.model_uri, list(bucket.rglob("MLmodel")), result.saved_to) == (None, [], None)
    assert not [value for value in table[0].to_numpy().ravel() if f"{abs(value):.10f}"[:9].encode() in sent]
    assert sent.count(b"sick") < 20
    assert "log_model=True" in " ".join(result.summary().split())
    assert "holds training rows" in mlflow.get_run(run_id).data.tags["mlflow.note.content"]

    log_result(result, register_as="asked")
    assert (result.run_id, len(list(bucket.rglob("MLmodel")))) == (run_id, 1)
    assert "holds training rows" not in f"{result.notes}{mlflow.get_run(run_id).data.tags}"


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({"estimator": SVC()}, False),
        ({"estimator": LogisticRegression()}, True),
    ],
)
def test_a_server_gets_a_model_that_holds_no_rows(table, mlflow_server, monkeypatch, options, sent):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server)
    monkeypatch.setattr(images, "PLOTS", {})
    result = tune(*table, "abba", experiment="rows", **TINY, **options)
    assert bool(result.model_uri) == bool(mlflow.get_run(result.run_id).outputs.model_outputs) == sent


def test_the_default_of_a_result_that_a_release_saved_is_no_request_for_rows():
    old = Destination("run", None, True, None)
    del vars(old)["format"]
    assert pickle.loads(pickle.dumps(old)).log_model is None
    assert pickle.loads(pickle.dumps(Destination("run", None, True, None))).log_model is True


@pytest.mark.parametrize("broken", ["model", "plot", "upload", "trials"])
def test_a_part_that_fails_loses_no_other(quick_result, monkeypatch, broken):
    upload = mlflow.MlflowClient.log_artifact

    def upload_all_but_one(client, run_id, path, folder):
        (refuse if path.endswith("convergence.csv") else upload)(client, run_id, path, folder)

    target, fault = {
        "model": ("fs_automl.tracking.tuning.record.log_model", refuse),
        "plot": ("fs_automl.tracking.tuning.images.PLOTS", {"convergence/convergence.png": lambda _: 1 / 0}),
        "upload": ("mlflow.MlflowClient.log_artifact", upload_all_but_one),
        "trials": ("fs_automl.tracking.runs.Run.child", refuse),
    }[broken]
    with monkeypatch.context() as patch:
        patch.setattr(target, fault)
        with pytest.warns(RuntimeWarning, match=r"Logging failed for .* fs-automl log"):
            result = log_result(quick_result, register_as="mine")
    run = mlflow.get_run(result.run_id)
    assert (run.info.status, run.data.metrics["test_score"]) == ("FINISHED", result.test_score)
    assert {"report.html", "selection/selection.json"} <= files_of(result.run_id)
    assert bool(result.model_uri) == (broken != "model")
    assert len(children_of(result.run_id)) == (0 if broken == "trials" else 2)
    assert "hunter2" not in f"{result.notes}{run}"

    if broken in ("model", "trials"):
        completed = log_result(result.saved_to)
        assert (completed.run_id, len(children_of(completed.run_id))) == (result.run_id, 2)
        assert [int(version.version) for version in mlflow.search_model_versions()] == [1]
        assert not [note for note in completed.notes if "fail" in note]


@pytest.mark.parametrize("cause", ["it forbids the name", "it is down"])
def test_a_registry_that_refuses_leaves_a_finished_run_with_its_model(
    quick_result, table, monkeypatch, cause
):
    if cause == "it forbids the name":
        monkeypatch.setattr("mlflow.MlflowClient.create_registered_model", refuse)
    else:
        monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"http://127.0.0.1:{free_port()}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with pytest.warns(RuntimeWarning, match="The registry refused the name 'mine'"):
        result = log_result(quick_result, register_as="mine")
    assert (mlflow.get_run(result.run_id).info.status, result.saved_to) == ("FINISHED", None)
    predicted = mlflow.pyfunc.load_model(result.model_uri).predict(table[0])
    assert np.array_equal(predicted, result.model.predict(table[0]))


def test_a_run_is_completed_while_another_experiment_is_chosen(quick_result, monkeypatch):
    quick_result.unfinished_run_id = mlflow.MlflowClient().create_run("0").info.run_id
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")  # This restores what `set_experiment` changes.
    mlflow.set_experiment("other")
    run_id = quick_result.unfinished_run_id
    result = log_result(quick_result)
    assert (result.run_id, mlflow.get_run(run_id).info.status) == (run_id, "FINISHED")
    assert mlflow.get_logged_model(result.model_uri.removeprefix("models:/")).experiment_id == "0"


def test_work_survives_an_experiment_that_is_deleted_meanwhile(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(images, "PLOTS", {})
    experiment_id = mlflow.create_experiment("doomed")

    def delete(_):
        if mlflow.get_experiment(experiment_id).lifecycle_stage == "active":
            mlflow.delete_experiment(experiment_id)

    options = TINY | {"max_evaluations": 90, "log_model": False, "callbacks": [delete]}
    with pytest.warns(RuntimeWarning, match=r"deleted.* fs-automl log"):
        saved = tune(*table, "abba", experiment="doomed", **options).saved_to
    with pytest.raises(ValueError, match=r"'doomed' .* is deleted"):
        log_result(saved)
    assert mlflow.get_run(log_result(saved, experiment="other").run_id).info.status == "FINISHED"


def test_the_score_and_the_size_come_first_and_name_the_run(quick_result):
    result = log_result(quick_result, log_model=False)
    run = mlflow.get_run(result.run_id)
    for keys in (list(run.data.metrics), sorted(run.data.metrics)):
        assert [run.data.metrics[key] for key in keys[:2]] == [result.test_score, result.n_selected]
    assert run.info.run_name == f"{result.test_score:.3f} ({result.n_selected}) abba on table"
    assert mlflow.get_run(log_result(result, run_name="mine").run_id).info.run_name == "mine"


def test_sigterm_logs_the_best_so_far_and_then_exits(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(images, "PLOTS", {})
    searches = []

    def terminate(outcome):
        searches.extend([outcome] if outcome.n_iterations == 1 else [])
        if len(searches) == 20 and outcome.n_iterations == 1:
            signal.raise_signal(signal.SIGTERM)

    options = TINY | {"n_trials": 12, "max_evaluations": 90, "log_model": False, "callbacks": [terminate]}
    with pytest.raises(SystemExit, match="143"):
        tune(*table, "abba", **options)
    run = mlflow.last_active_run()
    assert (run.info.status, run.data.metrics["n_selected"]) == ("KILLED", 2)
    assert 0 < len(children_of(run.info.run_id)) < 12
    assert not list(tmp_path.glob("*.result"))
