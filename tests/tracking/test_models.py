import json
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fs_automl import FeatureSelector
from fs_automl.tracking.models import log_model
from tests.services import mlflow_serving


def mixed_table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "weight (kg)": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "visits": rng.integers(0, 5, rows),
            "town": pd.array(rng.choice(["Oslo", "None", "Zürich", None], rows), "string"),
            "grade": pd.Categorical(rng.choice([10, 20, 30], rows)),
            "member": rng.random(rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "seen": pd.Timestamp("2021-01-01", tz="Asia/Tokyo")
            + pd.to_timedelta(rng.integers(0, 9, rows), "h"),
        }
    )
    return X, rng.normal(size=rows)


def logged(X, y, register_as=None, **options):
    selector = FeatureSelector(random_state=0, **options)
    model = selector.model(selector.dataset(X, y), np.ones(X.shape[1], bool))
    with mlflow.start_run():
        return model, log_model(model, dict(X.dtypes) if hasattr(X, "dtypes") else None, register_as)


def test_a_served_model_answers_raw_rows_as_the_one_in_memory(tmp_path):
    model, uri = logged(*mixed_table(120, 0), weights="distance")
    new = mixed_table(30, 1)[0].assign(unused=1)
    rows = json.loads(new.to_json(orient="records", date_format="iso", double_precision=15))
    odd = [rows[0] | {name: None} for name in rows[0]]
    odd += [rows[0] | change for change in ({"visits": 2.5}, {"town": "Rome"}, {"member": "false"})]
    with mlflow_serving(["models", "serve", "-m", uri, "--env-manager", "local"], tmp_path) as address:

        def answers(records):
            reply = requests.post(f"{address}/invocations", json={"dataframe_records": records})
            assert reply.ok, reply.text
            return reply.json()["predictions"]

        assert answers(rows) == pytest.approx(model.predict(new))
        assert answers(odd) == pytest.approx(model.predict(pd.DataFrame(odd)))
        assert [answers([row])[0] for row in odd] == pytest.approx(model.predict(pd.DataFrame(odd)))
        csv = requests.post(
            f"{address}/invocations",
            new[new["town"] != "None"].to_csv(index=False).encode(),
            headers={"Content-Type": "text/csv"},
        )
        assert csv.json()["predictions"] == pytest.approx(model.predict(new[new["town"] != "None"]))


def test_a_registered_model_takes_the_table_that_it_was_fitted_on():
    X, y = mixed_table(60, 0)
    model, _ = logged(X, np.where(y > 0, "yes", "no"), register_as="churn")
    loaded = mlflow.pyfunc.load_model("models:/churn/1")
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert loaded.metadata.signature.inputs.input_names() == list(X)
    assert loaded.predict(loaded.input_example)[0] in ("yes", "no")


def test_the_input_example_is_the_same_whatever_the_data():
    uris = [logged(*mixed_table(40, seed))[1] for seed in (0, 1)]
    first, second = (mlflow.pyfunc.load_model(uri).input_example for uri in uris)
    assert first.equals(second)


def test_a_model_of_arrays_takes_arrays():
    X = np.random.default_rng(0).normal(size=(40, 3))
    model, uri = logged(X, X[:, 0] > 0, estimator="forest")
    assert mlflow.pyfunc.load_model(uri).predict(X).tolist() == model.predict(X).tolist()


def test_an_estimator_that_skops_cannot_carry_is_pickled():
    X, y = mixed_table(40, 0)
    estimator = make_pipeline(FunctionTransformer(lambda values: 2 * values), LogisticRegression())
    model, uri = logged(X, y > 0, estimator=estimator)
    assert np.array_equal(mlflow.sklearn.load_model(uri).predict_proba(X), model.predict_proba(X))


def test_the_model_brings_its_own_code_and_names_all_else_that_it_imports(tmp_path):
    X, y = mixed_table(40, 0)
    model, uri = logged(X, y)
    folder = Path(mlflow.artifacts.download_artifacts(uri, dst_path=tmp_path))
    X.to_pickle(tmp_path / "rows")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["optuna", "filelock", "openpyxl"]))  # makes importing them fail
import mlflow, pandas
print(mlflow.pyfunc.load_model({str(folder)!r}).predict(pandas.read_pickle("rows")).tolist())
print(sys.modules["fs_automl"].__file__)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).splitlines()
    assert json.loads(output[0]) == pytest.approx(model.predict(X))
    assert Path(output[1]).is_relative_to(folder)
    requirements = (folder / "requirements.txt").read_text()
    assert f"numpy=={np.__version__}" in requirements
    assert "automl" not in requirements
