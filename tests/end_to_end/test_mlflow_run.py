import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from mlflow import MlflowClient
from sklearn.datasets import load_wine


def parent_and_children(client, experiment="0"):
    runs = client.search_runs([experiment])
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    assert "RUNNING" not in {run.info.status for run in runs}
    return parent, [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]


def parameters(**values):
    return [word for name, value in values.items() for word in ("-P", f"{name}={value}")]


def test_the_literal_command_with_every_default(shell, checkout, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    done = shell("mlflow", "run", ".", "-P", "algo=lrgoa", cwd=checkout)

    client = MlflowClient(f"sqlite:///{checkout / 'mlflow.db'}")
    parent, children = parent_and_children(client)
    metrics = parent.data.metrics
    assert (parent.info.status, len(children)) == ("FINISHED", 20)
    assert min(metrics["test_score"], metrics["all_features_score"], metrics["search_score"]) > 0.92
    assert 1 <= metrics["n_selected"] < 30
    artifacts = {artifact.path for artifact in client.list_artifacts(parent.info.run_id)}
    assert artifacts >= {"selection", "convergence", "significance"}
    assert f"{metrics['test_score']:.3f}" in done.stdout
    assert f"/runs/{parent.info.run_id}" in done.stdout
    assert shell("git", "status", "--porcelain", cwd=checkout).stdout == ""


def test_a_git_url_a_named_experiment_and_values_spelled_freely(shell, checkout, tmp_path):
    table = tmp_path / "my $wine's table.csv"
    load_wine(as_frame=True).frame.rename(columns={"target": "grape type"}).to_csv(table, index=False)
    url = "git://127.0.0.1/fs-automl.git"  # MLflow clones a URL, and git is told to find it on disk
    shell(
        *("mlflow", "run", url, "--experiment-name", "wines"),
        *parameters(algo="LRGOA", alpha="0.990", data=table, target="grape type", keep="ash,hue"),
        *parameters(max_features=4, n_trials=2, outer_folds=2, max_evaluations=90, n_jobs=1, log_model=False),
        GIT_CONFIG_COUNT=1,
        GIT_CONFIG_KEY_0=f"url.{checkout.as_uri()}.insteadOf",
        GIT_CONFIG_VALUE_0=url,
        TMPDIR=tmp_path,
    )
    client = MlflowClient()
    parent, children = parent_and_children(client, client.get_experiment_by_name("wines").experiment_id)
    assert (parent.info.status, len(children), client.search_runs(["0"])) == ("FINISHED", 2, [])
    assert parent.data.params["best.algo"] == "lrgoa"
    client.download_artifacts(parent.info.run_id, "selection/selection.json", tmp_path)
    selected = json.loads((tmp_path / "selection/selection.json").read_text())["selected_features"]
    assert {"ash", "hue"} <= set(selected)
    assert len(selected) <= 4


def test_bad_input_fails_the_run_without_a_traceback(shell, checkout):
    done = shell("mlflow", "run", checkout, *parameters(n_trails=3), succeeds=False)
    assert "error: No such option" in done.stderr
    assert "Traceback" not in done.stderr
    assert parent_and_children(MlflowClient())[0].info.status == "FAILED"


def test_the_compare_entry_point(shell, checkout):
    options = parameters(algos="abba,izoa", data="iris", runs=2, iterations=2, n_jobs=1)
    done = shell("mlflow", "run", checkout, "-e", "compare", *options)
    parent, children = parent_and_children(MlflowClient())
    assert parent.info.status == "FINISHED"
    assert all(any(name in child.info.run_name for child in children) for name in ("abba", "izoa", "random"))
    assert parent.info.run_id in done.stdout


def test_the_reproduce_entry_point(shell, checkout, tmp_path):
    load_wine(as_frame=True).frame.to_csv(tmp_path / "wine.csv", index=False)
    options = parameters(
        paper="lrgoa", data=tmp_path, experiments="rivals", view="published", runs=2, iterations=2, n_jobs=1
    )
    done = shell("mlflow", "run", checkout, "-e", "reproduce", *options)
    parent, children = parent_and_children(MlflowClient())
    assert parent.info.status == "FINISHED"
    assert [child.info.run_name for child in children] == ["rivals, published"]
    assert parent.info.run_id in done.stdout


def test_ctrl_c_keeps_the_best_so_far(checkout, tmp_path):
    """The terminal sends SIGINT to the whole group, and MLflow follows it with SIGTERM."""
    study = tmp_path / "study.log"
    options = parameters(algo="abba", data="iris", n_trials=5000, outer_folds=0, n_jobs=1, storage=study)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # MLflow imports Polars if it can, and with Polars' handler it notices Ctrl-C only once the job ends.
    hiding = "import os, sys\nif 'MLFLOW_RUN_ID' not in os.environ: sys.modules['polars'] = None"
    (tmp_path / "sitecustomize.py").write_text(hiding)
    modules = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    with subprocess.Popen(
        ["mlflow", "run", checkout, *options],
        env=os.environ | {"PATH": path, "PYTHONPATH": modules},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as job:
        while job.poll() is None and not (study.exists() and study.read_text().count("search_score") > 6):
            time.sleep(0.05)
        os.killpg(job.pid, signal.SIGINT)
        printed, messages = job.communicate(timeout=300)
    client = MlflowClient()
    parent, children = parent_and_children(client)
    assert parent.data.tags["fs_automl.interrupted"] == "True"
    assert parent.data.metrics["search_score"] > 0.9
    assert 0 < len(children) < 5000
    assert "report.html" in {artifact.path for artifact in client.list_artifacts(parent.info.run_id)}
    assert parent.info.run_id in printed
    assert messages.index("cancelling run") < messages.index("Interrupted.")
