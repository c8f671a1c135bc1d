import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from fs_automl import load_result, load_selection, log_result, tune
from fs_automl.cli import main
from fs_automl.tracking import store
from fs_automl.tracking.encoding import decode, encode
from fs_automl.tracking.tuning.snapshot import SNAPSHOT_FILE


@pytest.fixture
def logged(quick_result):
    return log_result(quick_result, log_model=False)


def test_a_run_gives_its_figures_without_the_table(logged):
    loaded = load_result(logged.run_id)
    assert (loaded.summary(), loaded.test_interval) == (logged.summary(), logged.test_interval)
    assert_frame_equal(loaded.explanation, logged.explanation)
    assert_frame_equal(loaded.size_curve, logged.size_curve)
    assert (loaded.model, loaded.predictions, loaded.data) == (None, None, None)
    assert load_selection(logged.run_id, 1).selected_features == logged.size_curve["features"][0]
    with pytest.raises(ValueError, match="sizes are 1, 2"):
        load_selection(logged.run_id, 9)


def test_a_size_from_a_run_is_the_same_as_from_the_result_and_can_be_registered(logged, table):
    X, y = table
    expected = logged.at_size(1)
    smaller = load_result(logged.run_id, X.assign(state=y)).at_size(1)
    assert (smaller.verdict, smaller.run_id) == (expected.verdict, None)
    assert_frame_equal(smaller.predictions, expected.predictions)

    run = mlflow.get_run(log_result(smaller, register_as="small").run_id)
    served = mlflow.pyfunc.load_model("models:/small/1").predict(X[smaller.selected_features])
    assert np.array_equal(served, expected.model.predict(X))
    assert run.data.metrics["test_score"] == pytest.approx(logged.size_curve["test_score"][0])
    assert (run.data.metrics["n_selected"], run.data.tags["fs_automl.source_run"]) == (1, logged.run_id)
    assert not {"fitness", "best_fitness", "random_score"} & run.data.metrics.keys()
    assert mlflow.get_run(logged.run_id).data.metrics["n_selected"] == logged.n_selected > 1
    with pytest.raises(ValueError, match="not the data"):
        load_result(logged.run_id, X + 1, y)


def test_objects_and_values_of_rows_stay_out_of_the_run_and_are_asked_for(table, monkeypatch):
    monkeypatch.setattr("fs_automl.tracking.tuning.images.PLOTS", {})
    X = table[0].set_axis([4, 3, 2, 1], axis=1)
    given = {"estimator": GaussianNB(), "groups": [f"patient {row // 3}" for row in range(len(X))]}
    small = {"n_trials": 1, "outer_folds": 2, "max_evaluations": 3, "n_jobs": 1, "progress": False}
    result = tune(X, table[1], "abba", drop=[4], log_model=False, **small, **given)
    stored = json.loads(store.read_artifact(result.run_id, SNAPSHOT_FILE))
    assert "patient" not in f"{stored}{mlflow.get_run(result.run_id)}"
    with pytest.raises(ValueError, match="give estimator, groups"):
        load_result(result.run_id, X, table[1])
    with pytest.raises(ValueError, match="scores are for estimator=GaussianNB"):
        load_result(result.run_id, X, table[1], **given | {"estimator": DecisionTreeClassifier()})
    loaded = load_result(result.run_id, X, table[1], **given)
    assert loaded.selected_features == result.selected_features
    assert_frame_equal(loaded.predictions, result.predictions)


def test_the_command_line_shows_the_curve_and_records_a_size(logged, table, capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit, match=str(status)):
            main(["at-size", logged.run_id, *arguments])
        return "".join(capsys.readouterr())

    pd.concat([table[1], table[0]], axis=1).to_csv("table.csv", index=False)
    scores = logged.size_curve["test_score"]
    assert all(f"{score:.3f}" in run() for score in scores[:2])
    assert "--data" in run("1", "--register-as", "small", status=2)
    printed = run("1", "--data", "table.csv", "--run-name", "one")
    (smaller,) = mlflow.search_runs(filter_string="run_name = 'one'", output_format="list")
    assert smaller.info.run_id in printed
    assert smaller.data.metrics["test_score"] == pytest.approx(scores[0])


def test_labels_of_any_kind_survive_and_no_other_class_is_made():
    value = {("a", 1): [np.int64(3), None, -np.inf], pd.Timestamp("2024-01-31"): {"tuple": True}}
    assert decode(json.loads(json.dumps(encode(value)))) == value
    with pytest.raises(ValueError, match="no part of a result"):
        decode({"class": ["fs_automl.evaluation.result.Dataset", {}]})
    with pytest.raises(TypeError, match="GaussianNB"):
        encode([GaussianNB()])
