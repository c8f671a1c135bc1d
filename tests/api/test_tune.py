import json
import pickle
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale

from fs_automl import autolog, load_selection, log_result, tune
from tests.services import free_port, mlflow_server_on

SMALL = {"n_trials": 3, "outer_folds": 2, "max_evaluations": 60, "n_jobs": 1, "progress": False}
HOSTILE = "=<img src=x onerror=alert(1)> $a^$"


def table(rows=90):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 5)), columns=["a", HOSTILE, "c", "d", "e"])
    return X, np.where(X[HOSTILE] > 0, "yes", "no")


def runs():
    client = mlflow.MlflowClient()
    return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])


def children(run_id):
    return [run for run in runs() if run.data.tags.get("mlflow.parentRunId") == run_id]


def files(result):
    return Path(mlflow.get_run(result.run_id).info.artifact_uri)


@pytest.fixture(scope="module")
def logged(new_store):
    uri = new_store()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", uri)
        X, y = table()
        return uri, tune(X.assign(row=range(len(X))), y, "lrgoa", **SMALL)


@pytest.fixture
def result(logged, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", logged[0])
    return logged[1]


def test_the_parent_holds_the_results_figures(result):
    run = mlflow.get_run(result.run_id)
    assert run.info.status == "FINISHED"
    for name in ("test_score", "all_features_score", "search_score", "n_selected", "stability"):
        assert run.data.metrics[name] == getattr(result, name)
    assert run.data.metrics["p_value.random"] == result.tests["random"].p_value
    assert (run.data.params["seed"], run.data.params["data_digest"]) == ("0", result.digest)
    assert json.loads(run.data.params["best.params"]) == result.best_params
    assert result.digest.startswith(run.inputs.dataset_inputs[0].dataset.digest)
    curve = mlflow.MlflowClient().get_metric_history(result.run_id, "best_fitness")
    assert max((point.step, point.value) for point in curve) == (60, result.search.fitness)
    assert result.run_url in result.summary()


def test_each_trial_is_a_child_with_optunas_figures(result):
    found = {int(run.data.params["trial"]): run for run in children(result.run_id)}
    assert sorted(found) == [0, 1, 2]
    for trial in result.study.trials:
        assert found[trial.number].info.status == "FINISHED"
        assert found[trial.number].data.metrics["objective"] == pytest.approx(trial.value)
        assert found[trial.number].data.params["alpha"] == str(trial.params["alpha"])


def test_the_files_hold_the_selection_and_the_tests(result):
    features = pd.read_csv(files(result) / "selection/features.csv")
    assert features["feature"][0] == f"'{HOSTILE}"
    assert features["selected"].sum() == result.n_selected
    assert features["frequency"].tolist() == features[["fold_1", "fold_2"]].mean(axis=1).tolist()
    tests = pd.read_csv(files(result) / "significance/tests.csv", index_col="against")
    folds = pd.read_csv(files(result) / "significance/fold_scores.csv")
    for rival in {"random", "all_features", *result.tests}:
        assert tests["difference"][rival] == pytest.approx((folds["tuned"] - folds[rival]).mean())
    curves = pd.read_csv(files(result) / "convergence/convergence.csv")
    assert curves[curves["search"] == "final"]["best_fitness"].min() == pytest.approx(result.search.fitness)


def test_the_logged_mask_on_the_logged_folds_gives_the_logged_fitness(result):
    (X, y) = table()
    run = mlflow.get_run(result.run_id)
    splits = json.loads((files(result) / "selection/splits.json").read_text())
    best = json.loads(run.data.params["best.params"])
    selected = load_selection(result.run_id).transform(X)
    model = KNeighborsClassifier(best["n_neighbors"])
    score = cross_val_score(model, minmax_scale(selected), y, cv=splits).mean()
    fitness = best["alpha"] * (1 - score) + (1 - best["alpha"]) * selected.shape[1] / 5
    assert (run.data.metrics["search_score"], run.data.metrics["fitness"]) == pytest.approx((score, fitness))


def test_no_file_but_the_model_holds_a_value_of_the_data(result):
    texts = [path.read_text() for path in files(result).rglob("*.*") if path.suffix != ".png"]
    texts.append(str(mlflow.get_run(result.run_id)))
    texts.append(mlflow.pyfunc.load_model(result.model_uri).input_example.to_json())
    everything = "".join(texts)
    assert not [value for value in table()[0].to_numpy().ravel() if f"{abs(value):.10f}"[:9] in everything]


def test_the_report_and_the_notebook_view_escape_names_and_need_no_other_file(result):
    for html in ((files(result) / "report.html").read_text(), result._repr_html_()):
        assert "&lt;img src=x" in html
        assert "<img src=x" not in html
        assert html.count("<img") == html.count('<img src="data:image/png') >= 5
        assert "Left out &#39;row&#39;" in html


def test_the_selection_applies_to_a_new_table(result):
    selection = load_selection(result.run_id)
    (X, _) = table(7)
    expected = X[result.selected_features]
    assert selection.transform(X.iloc[:, ::-1].assign(new=1)).equals(expected)
    assert selection.transform(pl.from_pandas(X)).to_pandas().equals(expected)
    assert np.array_equal(selection.transform(X.assign(row=0).to_numpy()), expected)
    with pytest.raises(ValueError, match="lacks"):
        selection.transform(X.drop(columns=HOSTILE))
    with pytest.raises(ValueError, match="has no run"):
        load_selection("0" * 32)
    with pytest.raises(ValueError, match="no selection"):
        load_selection(children(result.run_id)[0].info.run_id)


def test_a_pickled_result_predicts_in_a_new_process(result):
    X, _ = table()
    script = "import pickle, sys; result, X = pickle.load(sys.stdin.buffer); print(*result.model.predict(X))"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((result, X)))
    assert output.decode().split() == mlflow.pyfunc.load_model(result.model_uri).predict(X).tolist()


def test_all_algorithms_log_the_same_keys(result):
    other = tune(*table(), "hs-ssa", **SMALL, log_model=False)
    first = mlflow.get_run(result.run_id)
    second = mlflow.get_run(other.run_id)
    assert first.data.params.keys() == second.data.params.keys()
    assert first.data.metrics.keys() == second.data.metrics.keys()
    assert len({frozenset(run.data.metrics) for run in children(result.run_id) + children(other.run_id)}) == 1
    assert other.model_uri is None
    assert not second.outputs.model_outputs


def test_an_array_with_a_left_out_column_still_fits_the_model():
    X, y = table()
    X = np.c_[np.ones(len(X)), X]
    result = tune(X, y, "abba", **SMALL | {"outer_folds": 0}, register_as="mine")
    assert "x2" in result.selected_features
    assert np.mean(mlflow.pyfunc.load_model("models:/mine/1").predict(X) == y) > 0.9
    assert "test_score" not in mlflow.get_run(result.run_id).data.metrics


def test_listed_splits_keep_their_rows_when_unlabelled_ones_are_left_out():
    X, y = table()
    halves = [(np.arange(50), np.arange(50, 90)), (np.arange(50, 90), np.arange(50))]
    result = tune(X, [None] * 10 + list(y[10:]), "abba", **SMALL | {"outer_folds": 0}, cv=halves, track=False)
    assert [sorted(test) for _, test in result.splits] == [list(range(40, 80)), list(range(40))]


def test_parity_needs_every_column_and_the_plots_survive():
    X = np.random.default_rng(0).integers(0, 2, (160, 3))
    result = tune(X, X.sum(axis=1) % 2, "abba", **SMALL, log_model=False)
    assert (result.n_selected, mlflow.get_run(result.run_id).data.metrics["stability"]) == (3, 1)
    assert (files(result) / "selection/frequency.png").exists()


def test_without_tracking_nothing_is_written_or_imported(tmp_path):
    script = f"""
import sys, numpy, fs_automl
X = numpy.random.default_rng(0).normal(size=(60, 4))
fs_automl.tune(X, X[:, 0] > 0, "abba", track=False, **{SMALL})
assert not {{"mlflow", "matplotlib"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())


def test_autologging_adds_no_runs():
    autolog()
    mlflow.sklearn.autolog()
    try:
        tune(*table(), "abba", estimator=LogisticRegression(), **SMALL | {"max_evaluations": 5}, track=False)
    finally:
        autolog(disable=True)
        mlflow.sklearn.autolog(disable=True)
    assert not runs()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algo": "nope"}, "nope"),
        ({"max_feature": 3}, "max_feature"),
        ({"keep": ["a", "c"], "max_features": 1}, "max_features"),
        ({"register_as": "a/b"}, "register_as"),
        ({"register_as": "a", "log_model": False}, "log_model"),
        ({"experiment": ""}, "experiment"),
    ],
)
def test_bad_input_opens_no_run(options, cause):
    with pytest.raises(ValueError, match=cause):
        tune(*table(), **SMALL | options)
    assert not runs()


def test_an_unreachable_server_fails_before_the_search(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setattr("fs_automl.api.tune.TuneJob.run", lambda *_, **__: pytest.fail("it searched"))
    with pytest.raises(ConnectionError, match="tracking store"):
        tune(*table(), **SMALL)


def after_searches(count, action):
    """A callback that acts once, as that many searches have begun."""

    def callback(outcome):
        callback.begun += outcome.n_iterations == 1
        if callback.begun == count and outcome.n_iterations == 1:
            action()

    callback.begun = 0
    return callback


def test_ctrl_c_keeps_the_finished_trials_and_leaves_no_run_running():
    def interrupt():
        raise KeyboardInterrupt

    options = SMALL | {"n_trials": 12, "outer_folds": 0, "max_evaluations": 90, "register_as": "x"}
    result = tune(*table(), "abba", **options, callbacks=[after_searches(20, interrupt)])
    assert result.interrupted
    assert not mlflow.search_registered_models()
    assert 0 < len(children(result.run_id)) == len(result.trials) < 12
    assert mlflow.get_run(result.run_id).info.status == "KILLED"
    assert "RUNNING" not in {run.info.status for run in runs()}


def failing_at_some_k(estimator, X, y):
    if getattr(estimator, "n_neighbors", None) == 7:
        raise RuntimeError("not seven")
    return estimator.score(X, y)


def test_on_two_workers_a_failing_trial_is_a_failed_child():
    options = SMALL | {"n_trials": 8, "outer_folds": 0, "n_jobs": 2, "max_evaluations": 4, "log_model": False}
    result = tune(*table(), "abba", **options, scoring=failing_at_some_k, space={"n_neighbors": [5, 7]})
    statuses = {(run.data.params["n_neighbors"], run.info.status) for run in children(result.run_id)}
    assert statuses == {("5", "FINISHED"), ("7", "FAILED")}
    assert len(runs()) == len(children(result.run_id)) + 1 == 9


def test_work_survives_a_server_that_goes_down(tracking_uri, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    server = mlflow_server_on(tracking_uri, tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.__enter__().replace("//", "//ann:hunter2@"))
    stop = after_searches(1, lambda: server.__exit__(None, None, None))
    try:
        with pytest.warns(RuntimeWarning, match="fs-automl log") as warned:
            result = tune(*table(), "abba", **SMALL | {"max_evaluations": 90}, callbacks=[stop])
    finally:
        server.gen.close()
    assert result.run_id is None
    assert "hunter2" not in f"{[str(each.message) for each in warned]}{result}{capfd.readouterr()}"
    assert b"hunter2" not in result.saved_to.read_bytes()

    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri)
    (unfinished,) = runs()
    for _ in range(2):
        later = log_result(result.saved_to)
    assert later.run_id == unfinished.info.run_id
    assert [run.info.status for run in runs()] == ["FINISHED"] * 4
    assert mlflow.get_run(later.run_id).data.metrics["test_score"] == result.test_score
    assert "not logged" not in later.summary()


def test_an_untracked_result_can_be_logged_and_reported_later(tmp_path):
    result = tune(*table(), "abba", **SMALL, track=False, log_model=False, experiment="later")
    result.report(tmp_path / "report.html")
    assert not runs()
    assert f"{result.test_score:.3f}" in (tmp_path / "report.html").read_text()
    run = mlflow.get_run(log_result(result).run_id)
    assert (mlflow.get_experiment(run.info.experiment_id).name, len(runs())) == ("later", 4)


def test_a_long_search_logs_a_short_curve():
    options = SMALL | {"n_trials": 1, "outer_folds": 0, "max_evaluations": 100_000, "population": 1000}
    result = tune(*table(), "random", **options, validation_splits=1, log_model=False)
    curve = mlflow.MlflowClient().get_metric_history(result.run_id, "best_fitness")
    assert (len(curve), max(point.step for point in curve)) == (100, 100_000)


def test_other_formats_are_refused(result, tmp_path):
    result.save(tmp_path / "saved")
    (tmp_path / "later").write_bytes((tmp_path / "saved").read_bytes().replace(b"result 1", b"result 2", 1))
    with pytest.raises(ValueError, match="format 2"):
        log_result(tmp_path / "later")
    with mlflow.start_run() as run:
        mlflow.log_dict({"format": 2}, "selection/selection.json")
    with pytest.raises(ValueError, match="format 2"):
        load_selection(run.info.run_id)
