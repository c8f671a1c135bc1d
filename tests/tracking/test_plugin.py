import json
import subprocess
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fs_automl import FeatureSelector, TunedFeatureSelector, autolog, load_selection
from tests.services import free_port


@pytest.fixture
def data():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 5)), columns=["a", "=b", "c", "d", "e"])
    return X, (X["=b"] > 0).astype(int)


@pytest.fixture
def autologging():
    autolog()
    yield
    autolog(disable=True)


def selector(**options):
    return FeatureSelector("abba", max_evaluations=90, random_state=0, **options)


def runs():
    return mlflow.MlflowClient().search_runs(["0"], order_by=["start_time"])


def test_a_fit_within_a_pipeline_gets_a_run(data, autologging):
    autolog(extra_tags={"team": "red"})
    fitted = make_pipeline(selector(), LogisticRegression()).fit(*data)[0]
    (run,) = runs()
    assert (run.info.status, run.data.params["algo"], run.data.tags["team"]) == ("FINISHED", "abba", "red")
    assert run.data.metrics["search_score"] == fitted.search_score_
    assert run.data.metrics["best_fitness"] == fitted.fitness_
    assert load_selection(run.info.run_id).selected_features == fitted.selected_features_ == ["=b"]


def test_runs_are_named_after_their_algorithms(data, autologging):
    selector().fit(*data)
    selector().set_params(algo="izoa").fit(*data)
    assert [run.info.run_name for run in runs()] == ["abba (FeatureSelector)", "izoa (FeatureSelector)"]


def test_every_fold_of_a_cross_validation_is_a_child_and_a_single_fit_fills_the_run(data, autologging):
    with mlflow.start_run() as theirs:
        cross_val_score(make_pipeline(selector(), LogisticRegression()), *data, cv=2)
        assert mlflow.get_run(theirs.info.run_id).data.metrics == {}
        fitted = selector().fit(*data)
    parent, *children = runs()
    assert [child.data.tags["mlflow.parentRunId"] for child in children] == [theirs.info.run_id] * 2
    assert parent.data.metrics["search_score"] == fitted.search_score_
    assert load_selection(parent.info.run_id).selected_features == ["=b"]


def test_fits_in_a_loop_are_all_children_and_none_stands_for_the_run(data, autologging):
    X, y = data
    with mlflow.start_run():
        scores = [selector().fit(X[start::3], y[start::3]).search_score_ for start in range(3)]
    parent, *children = runs()
    assert sorted(child.data.metrics["search_score"] for child in children) == sorted(scores)
    assert len({(*sorted(child.data.params), *sorted(child.data.metrics)) for child in children}) == 1
    assert parent.data.metrics["search_score"] == pytest.approx(np.mean(scores))
    assert parent.data.metrics["best_fitness"] == parent.data.metrics["fitness"]
    with pytest.raises(ValueError, match="no selection"):
        load_selection(parent.info.run_id)


@pytest.mark.parametrize("kind", ["scaler", "nested", "cached"])
def test_columns_have_the_names_that_earlier_steps_give(data, autologging, tmp_path, kind):
    reorder = make_column_transformer((StandardScaler(), ["c", "d", "=b"]))
    pipeline, name = {
        "scaler": (make_pipeline(StandardScaler(), selector(), LogisticRegression()), "=b"),
        "nested": (
            make_pipeline(reorder, make_pipeline(selector(), LogisticRegression())),
            "standardscaler__=b",
        ),
        "cached": (
            make_pipeline(StandardScaler(), selector(), LogisticRegression(), memory=str(tmp_path)),
            "=b",
        ),
    }[kind]
    pipeline.fit(*data)
    assert load_selection(runs()[0].info.run_id).selected_features == [name]


def test_a_tuned_selector_is_one_run_and_numbered_columns_keep_their_numbers(data, autologging):
    X = data[0].set_axis([4, 3, 2, 1, 0], axis=1)
    fitted = TunedFeatureSelector("abba", n_trials=2, max_evaluations=90, random_state=0).fit(X=X, y=data[1])
    (run,) = runs()
    assert json.loads(run.data.params["best.params"]) == fitted.best_params_
    assert list(load_selection(run.info.run_id).transform(X)) == [3]


def test_disable_and_exclusive_log_nothing(data, autologging):
    autolog(exclusive=True)
    with mlflow.start_run():
        selector().fit(*data)
    autolog(disable=True)
    selector().fit(*data)
    assert [run.data.params for run in runs()] == [{}]


def test_a_failing_fit_raises_and_fails_its_run(data, autologging):
    with pytest.raises(ValueError, match="alpha"):
        selector(alpha=2).fit(*data)
    assert [run.info.status for run in runs()] == ["FAILED"]


def test_a_fit_survives_a_store_that_is_down(data, autologging, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    assert selector().fit(*data).selected_features_ == ["=b"]


def test_scikit_learns_autologging_leaves_the_inner_fits_alone(data, autologging):
    mlflow.sklearn.autolog(log_models=False, log_datasets=False)
    try:
        selector(estimator=LogisticRegression()).set_params(max_evaluations=4).fit(*data)
    finally:
        mlflow.sklearn.autolog(disable=True)
    (run,) = runs()
    assert "C" not in run.data.params


@pytest.mark.parametrize("estimator", ["linear", GaussianNB()])
def test_scikit_learns_autologging_alone_makes_no_run_of_a_search(data, estimator):
    mlflow.sklearn.autolog(log_models=False, log_datasets=False)
    try:
        selector(estimator=estimator).set_params(max_evaluations=4).fit(*data)
        assert not runs()
        GaussianNB().fit(data[0], data[1])
    finally:
        mlflow.sklearn.autolog(disable=True)
    assert len(runs()) == 1


def evaluate(model, X, y, **options):
    uri = mlflow.sklearn.log_model(
        model, name="m", serialization_format="pickle", pip_requirements=[]
    ).model_uri
    return mlflow.models.evaluate(uri, X.assign(label=y), targets="label", model_type="classifier", **options)


@pytest.mark.parametrize("kind", ["delivered", "pipeline", "scaled"])
def test_the_evaluator_finds_the_column_that_matters(data, kind):
    chooser = selector(keep=[2])
    model = {
        "delivered": lambda: chooser.fit(*data).model(chooser.dataset(*data)),
        "pipeline": lambda: make_pipeline(chooser, LogisticRegression()).fit(*data),
        "scaled": lambda: make_pipeline(StandardScaler(), chooser, LogisticRegression()).fit(*data),
    }[kind]()
    with mlflow.start_run() as run:
        result = evaluate(model, *data, evaluators=["fs_automl"])
    size = len(chooser.selected_features_)
    assert result.metrics == {"n_selected": size, "selected_share": size / 5}
    assert mlflow.get_run(run.info.run_id).data.metrics["n_selected"] == size
    drops = result.artifacts["selection_table"].content
    assert drops["feature"][0] == "'=b"
    assert drops["score_drop"].tolist() == pytest.approx([0.5] + [0] * (size - 1), abs=0.1)
    assert result.artifacts["selection_plot"].content.width > 500


def test_the_evaluator_passes_over_other_models(data):
    with mlflow.start_run():
        result = evaluate(LogisticRegression().fit(*data), *data, evaluators=["classifier", "fs_automl"])
    assert "accuracy_score" in result.metrics
    assert "n_selected" not in result.metrics


def test_importing_mlflow_imports_none_of_this_package():
    script = "import sys, mlflow; assert not {'fs_automl', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
