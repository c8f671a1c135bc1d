import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fs_automl import FeatureSelector
from fs_automl.tracking.dependencies import copy_code
from fs_automl.tracking.models import log_model
from tests.models.estimator.cases import catboost, lightgbm, mixed, model_of, numbers, xgboost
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


def logged(X, y, **options):
    selector = FeatureSelector(random_state=0, **options)
    model = selector.model(selector.dataset(X, y), np.ones(X.shape[1], bool))
    with mlflow.start_run():
        return model, log_model(model)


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
        body = {"dataframe_records": rows, "params": {"predict_method": "predict_proba"}}
        refusal = requests.post(f"{address}/invocations", json=body)
        assert refusal.status_code == 400  # A regressor has no probabilities, so the parameter has arrived.
        csv = requests.post(
            f"{address}/invocations",
            new[new["town"] != "None"].to_csv(index=False).encode(),
            headers={"Content-Type": "text/csv"},
        )
        assert csv.json()["predictions"] == pytest.approx(model.predict(new[new["town"] != "None"]))


def test_a_registered_model_takes_the_table_that_it_was_fitted_on():
    X, y = mixed_table(60, 0)
    model, uri = logged(X, np.where(y > 0, "yes", "no"))
    mlflow.register_model(uri, "churn")
    loaded = mlflow.pyfunc.load_model("models:/churn/1")
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert loaded.metadata.signature.inputs.input_names() == list(X)
    assert loaded.predict(loaded.input_example)[0] in ("yes", "no")
    probabilities = loaded.predict(X, params={"predict_method": "predict_proba"})
    assert probabilities.columns.tolist() == ["no", "yes"]
    assert np.array_equal(probabilities, model.predict_proba(X))
    with pytest.raises(ValueError, match="predict_method"):
        loaded.predict(X, params={"predict_method": "fit"})


def test_the_input_example_is_the_same_whatever_the_data():
    uris = [logged(*mixed_table(40, seed))[1] for seed in (0, 1)]
    first, second = (mlflow.pyfunc.load_model(uri).input_example for uri in uris)
    assert first.equals(second)


def test_a_model_of_arrays_takes_arrays_and_is_evaluated_with_its_probabilities():
    X = np.random.default_rng(0).integers(0, 9, (40, 3))
    y = (X[:, 0] > 4).astype(int)
    model, uri = logged(X, y, estimator=LogisticRegression())
    assert mlflow.pyfunc.load_model(uri).predict(X).tolist() == model.predict(X).tolist()
    config = {"log_model_explainability": False}
    evaluation = mlflow.models.evaluate(
        uri, X, targets=y, model_type="classifier", evaluators="default", evaluator_config=config
    )
    assert evaluation.metrics["log_loss"] == pytest.approx(log_loss(y, model.predict_proba(X)))


@pytest.mark.parametrize(
    ("estimator", "library"),
    [(lightgbm(), "lightgbm"), (xgboost(), "xgboost"), (catboost(cat_features=("shop",)), "catboost")],
)
def test_a_model_of_another_library_is_stored_and_requires_that(estimator, library):
    X, y = mixed(60)
    model, uri = logged(X, np.where(y, "yes", "no"), estimator=make_pipeline("passthrough", estimator))
    loaded = mlflow.pyfunc.load_model(uri)
    assert np.array_equal(loaded.predict(X, {"predict_method": "predict_proba"}), model.predict_proba(X))
    assert loaded.metadata.flavors["sklearn"]["serialization_format"] == "skops"
    requirements = Path(mlflow.pyfunc.get_model_dependencies(uri)).read_text().split()
    assert sum(line.startswith(("lightgbm", "xgboost", "catboost")) for line in requirements) == 1
    assert any(line.startswith(library) for line in requirements)


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(FunctionTransformer(lambda X: np.log1p(X - 100)), LogisticRegression()),
        RadiusNeighborsClassifier(5),
    ],
)
def test_a_model_that_refuses_the_made_up_example_is_logged(estimator):
    X, y = numbers(40)
    model, uri = logged(X + 170, y, estimator=estimator)
    assert mlflow.pyfunc.load_model(uri).predict(X + 170).tolist() == model.predict(X + 170).tolist()


def test_a_model_of_arrow_columns_is_stored():
    X, y = numbers(40)
    X = X.astype("double[pyarrow]")
    model, uri = logged(X, y, estimator=lightgbm())
    assert mlflow.pyfunc.load_model(uri).predict(X).tolist() == model.predict(X).tolist()


def test_a_model_of_no_columns_is_served():
    X, y = numbers(40)
    with mlflow.start_run():
        uri = log_model(model_of("linear", X, y, []))
    probabilities = mlflow.pyfunc.load_model(uri).predict(X, {"predict_method": "predict_proba"})
    assert probabilities[1].tolist() == pytest.approx([y.mean()] * 40)


def test_a_read_only_package_is_copied_with_ordinary_modes(tmp_path):
    source = tmp_path / "package" / "module.py"
    source.parent.mkdir()
    source.write_text("")
    source.chmod(0o444)
    source.parent.chmod(0o555)
    (copy,) = copy_code({Path("package/module.py"): source}, tmp_path / "code")
    assert all(path.stat().st_mode & 0o200 for path in (Path(copy), Path(copy, "module.py")))


def test_an_estimator_that_skops_cannot_carry_is_pickled():
    X, y = mixed_table(40, 0)
    estimator = make_pipeline(FunctionTransformer(lambda values: 2 * values), LogisticRegression())
    model, uri = logged(X, y > 0, estimator=estimator)
    assert np.array_equal(mlflow.sklearn.load_model(uri).predict_proba(X), model.predict_proba(X))


def test_the_model_brings_its_own_code_and_names_all_else_that_it_imports(tmp_path, monkeypatch):
    sources = {
        "our_team/__init__.py": "",
        "our_team/models.py": "from sklearn.linear_model import Ridge\nfrom .units import FACTOR\n"
        "class Doubled(Ridge):\n    def predict(self, X):\n        return FACTOR * super().predict(X)\n"
        "def unused():\n    import psutil",
        "our_team/units.py": "from our_constants import TWO as FACTOR",
        "our_team/unrelated.py": "",
        "our_constants.py": "TWO = 2",
    }
    for place, text in sources.items():
        (tmp_path / "own" / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "own" / place).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "own")
    X, y = mixed_table(40, 0)
    model, uri = logged(X, y, estimator=import_module("our_team.models").Doubled())
    folder = Path(mlflow.artifacts.download_artifacts(uri, dst_path=tmp_path / "model"))
    X.to_pickle(tmp_path / "rows")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["optuna", "filelock", "openpyxl", "tqdm"]))  # makes importing them fail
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
    assert "psutil==" in requirements
    assert not list(folder.rglob("unrelated.py"))
