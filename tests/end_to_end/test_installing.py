import sys

import pytest
from mlflow import MlflowClient

PIP = (sys.executable, "-m", "pip")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(shell, checkout, tmp_path, origin):
    requirement = f"git+{checkout.as_uri()}"
    site = tmp_path / "site"
    if origin == "wheel":
        shell(*PIP, "wheel", *OFFLINE, checkout)
        (requirement,) = tmp_path.glob("*.whl")
    shell(*PIP, "install", *OFFLINE, "--target", site, requirement)

    small = ("--n-trials=2", "--outer-folds=2", "--max-evaluations=90", "--n-jobs=1")
    # Each copy compiles afresh, so only one of them takes all the families.
    model = "--estimator=auto" if origin == "wheel" else "--estimator=knn"
    done = shell(site / "bin" / "fs-automl", "tune", "wine", model, *small, PYTHONPATH=site)

    assert list(site.glob("fs_automl/models/*/__pycache__/*.nbi")), "The installed copy did not run"
    client = MlflowClient()
    (run,) = client.search_runs(["0"], "metrics.test_score > 0.85")
    assert run.info.run_id in done.stdout
    assert "report.html" in {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
