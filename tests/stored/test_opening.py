"""What each release stored opens whole, and gives what it gave then."""

import json
import pickle
import re
import subprocess
import sys
import zipfile

import mlflow
import numpy as np
import pytest
from sklearn.base import clone

from fs_automl import load_selection, log_result
from tests.stored import jobs

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


class Specimens:
    def __init__(self, folder):
        self.folder = folder
        self.recorded = json.loads((folder / "recorded.json").read_text())
        table, _ = jobs.JOBS[folder.name]
        self.X, self.y = table()
        self.new_rows, self.new_y = table(seed=1)

    def selected(self, support):
        """The selected columns of the new rows, as objects."""
        return np.asarray(self.new_rows, object)[:, support]

    def check_model(self, model):
        jobs.assert_holds(jobs.of_model(model, self.new_rows), self.recorded["model"])

    def check_served(self, uri):
        predictions = mlflow.pyfunc.load_model(uri).predict(self.new_rows)
        jobs.assert_holds(jobs.plain(predictions), self.recorded["model"]["predict"])


@pytest.fixture(params=jobs.JOBS)
def stored(release, request):
    return Specimens(release / request.param)


def test_a_saved_result_opens_whole(stored, tmp_path):
    result = pickle.loads((stored.folder / "saved.result").read_bytes().partition(b"\n")[2])
    jobs.assert_holds(jobs.of_result(result), stored.recorded["result"])
    stored.check_model(result.model)
    assert result.selection.transform(stored.new_rows).shape == (60, result.n_selected)
    assert (result.run_id, result.run_url, result.ui_command, result.model_uri) == (None,) * 4
    assert (result.saved_to, result.interrupted) == (None, False)
    assert f"{result.test_score:.3f}" in result.verdict
    assert all(name in result.summary() for name in result.selected_features)
    assert result.findings
    assert result.selected_features[0] in result._repr_html_()
    # Whatever a result has gained since must have a value for an old one too.
    for name in dir(result):
        getattr(result, name)
    result.save(tmp_path / "again.result")
    jobs.assert_holds(jobs.of_result(type(result).load(tmp_path / "again.result")), stored.recorded["result"])


@pytest.mark.parametrize(("version", "job"), [("0.1.0", "knn"), ("0.2.0", "linear"), ("0.2.0", "regression")])
def test_a_saved_result_is_logged_with_its_report_and_model(request, version, job, tmp_path):
    stored = Specimens(request.path.parent / version / job)
    result = log_result(stored.folder / "saved.result")
    recorded = stored.recorded["result"]
    run = mlflow.get_run(result.run_id)
    assert run.info.status == "FINISHED"
    for name in ("test_score", "all_features_score", "search_score", "n_selected"):
        assert run.data.metrics[name] == pytest.approx(recorded[name])
    assert load_selection(result.run_id).selected_features == recorded["selected_features"]
    stored.check_served(result.model_uri)
    report = mlflow.artifacts.load_text(f"runs:/{result.run_id}/report.html")
    assert all(name in report for name in recorded["selected_features"])
    assert f"{recorded['test_score']:.3f}" in report


@pytest.mark.parametrize("kind", ["skops", "cloudpickle"])
def test_a_logged_model_predicts_as_it_did(stored, kind, copy_of):
    folder = copy_of(stored.folder / kind)
    (folder / "code").mkdir()  # The old package was here. It is passed over once today's is imported.
    stored.check_served(str(folder))
    model = mlflow.sklearn.load_model(str(folder))
    stored.check_model(model)
    stored.check_model(pickle.loads(pickle.dumps(model)))
    assert model.selected_features_ == stored.recorded["result"]["selected_features"]
    assert model.support_.tolist() == stored.recorded["result"]["selection"]
    predictions = model.predict(stored.selected(model.support_))
    jobs.assert_holds(jobs.plain(predictions), stored.recorded["model"]["predict"])
    assert np.isfinite(model.score(stored.new_rows, stored.new_y))
    assert type(model).__name__ in repr(model)
    assert np.isfinite(clone(model).fit(stored.X, stored.y).score(stored.new_rows, stored.new_y))


@pytest.mark.parametrize("kind", ["selector", "tuned_selector"])
def test_a_pickled_selector_opens_whole(stored, kind):
    selector = pickle.loads((stored.folder / f"{kind}.pickle").read_bytes())
    jobs.assert_holds(jobs.of_selector(selector), stored.recorded[kind])
    reduced = np.asarray(selector.transform(stored.new_rows), object)
    assert (
        reduced.astype(str).tolist()
        == stored.selected(stored.recorded[kind]["support_"]).astype(str).tolist()
    )
    assert selector.get_params().keys() == type(selector)().get_params().keys()
    assert clone(selector).get_params()["max_evaluations"] == 20
    assert type(selector).__name__ in repr(selector)


@pytest.mark.parametrize("kind", ["selector", "tuned_selector"])
def test_a_pickled_selector_fits_again_as_it_did(release, kind):
    stored = Specimens(release / "knn")
    selector = pickle.loads((stored.folder / f"{kind}.pickle").read_bytes())
    selector.fit(stored.X, stored.y)
    assert selector.selected_features_ == stored.recorded[kind]["selected_features_"]


def test_a_runs_selection_opens(stored):
    data = json.loads((stored.folder / "run.json").read_text())
    with mlflow.start_run(tags=data["tags"]) as run:
        mlflow.log_params(data["params"])
        mlflow.log_metrics(data["metrics"])
        mlflow.log_artifact(str(stored.folder / "selection.json"), "selection")
    selection = load_selection(run.info.run_id)
    recorded = stored.recorded["result"]
    assert selection.selected_features == recorded["selected_features"]
    assert selection.get_support().tolist() == recorded["selection"]
    assert selection.transform(stored.new_rows).shape == (60, recorded["n_selected"])


def test_a_users_own_pickle_load_needs_no_import(request):
    path = request.path.parent / "0.1.0/knn/tuned_selector.pickle"
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).algo_)"
    found = subprocess.run([sys.executable, "-c", program], input=path.read_bytes(), capture_output=True)
    assert found.stdout.strip() == b"lrgoa", found.stderr.decode()


def test_the_specimens_hold_no_path_and_no_source(release):
    files = [path for path in release.rglob("*") if path.is_file()]
    contents = {path: path.read_bytes() for path in files}
    for path in filter(zipfile.is_zipfile, files):
        with zipfile.ZipFile(path) as archive:
            contents |= {path / name: archive.read(name) for name in archive.namelist()}
    telltale = re.compile(rb"/(tmp|home|root|usr|opt|var|work)/|site-packages|\.py\b")
    assert [path for path, content in contents.items() if telltale.search(content)] == []
    assert [path for path in contents if path.suffix in (".py", ".pyc")] == []
