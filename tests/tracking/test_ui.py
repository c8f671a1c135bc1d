"""The real MLflow UI in Chromium."""

import json
import shlex
from pathlib import Path
from urllib.parse import urlencode

import mlflow
import numpy as np
import pandas as pd

from fs_automl import load_selection, tune
from tests.services import mlflow_serving

HOSTILE = "<img src=x onerror=\"document.title='hacked'\">"


def small_run(algo, **options):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 4)), columns=["a", HOSTILE, "c", "d"])
    small = {"n_trials": 2, "outer_folds": 2, "max_evaluations": 60, "n_jobs": 1, "progress": False}
    return X, tune(X, X[HOSTILE] > 0, algo, **small, **options)


def test_a_team_server_shows_the_run_the_report_and_a_comparison(mlflow_server, page, monkeypatch, capfd):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server.replace("//", "//ann:hunter2@"))
    X, first = small_run("lrgoa", experiment="ui", register_as="ui-model")
    _, second = small_run("abba", experiment="ui", log_model=False)
    run = mlflow.get_run(first.run_id)
    assert load_selection(first.run_id).selected_features == first.selected_features
    assert np.array_equal(mlflow.pyfunc.load_model("models:/ui-model/1").predict(X), first.model.predict(X))
    assert "hunter2" not in f"{run}{first}{first._repr_html_()}{capfd.readouterr()}"

    page.goto(first.run_url)
    page.get_by_text("lrgoa on table").first.wait_for()
    page.goto(f"{mlflow_server}/{page.get_by_role('link', name='Open the report').get_attribute('href')}")
    report = page.frame_locator("iframe").first
    assert report.locator(".verdict").inner_text().split() == first.verdict.split()
    assert report.locator(".columns b").first.inner_text() == HOSTILE
    widths = report.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) >= 5
    assert all(widths)

    query = {"runs": [first.run_id, second.run_id], "experiments": [run.info.experiment_id]}
    page.goto(
        f"{mlflow_server}/#/compare-runs?{urlencode({key: json.dumps(ids) for key, ids in query.items()})}"
    )
    page.get_by_text("Comparing 2 Runs").wait_for()
    page.set_viewport_size({"width": 1400, "height": 2600})  # the UI draws only the rows in view
    page.get_by_role("link", name="all_features_score").wait_for()
    shown = " ".join(page.locator("body").inner_text().split())
    assert "best.algo lrgoa abba" in shown
    assert f"{first.all_features_score:.3f} {second.all_features_score:.3f}" in shown


def test_the_printed_link_shows_a_run_of_the_default_store_in_plain_mlflow_ui(
    tracking_uri, page, monkeypatch
):
    folder = Path(tracking_uri.removeprefix("sqlite:///")).parent
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    _, result = small_run("izoa", log_model=False)
    assert shlex.split(result.ui_command) == ["mlflow", "ui", "--backend-store-uri", tracking_uri]
    with mlflow_serving(["ui"], folder) as address:
        page.goto(result.run_url.replace("http://127.0.0.1:5000", address))
        page.get_by_text("izoa on table").first.wait_for()
        assert page.get_by_text("test_score", exact=True).first.inner_text() == "test_score"
