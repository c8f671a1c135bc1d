"""Requests through MLflow's own scoring code, without the seconds that starting a server takes."""

import json
from types import SimpleNamespace

import pandas as pd
from mlflow.models import Model
from mlflow.pyfunc import PyFuncModel, scoring_server

from fs_automl.tracking.models import signature_of


def served(model):
    """The model as `mlflow.pyfunc.load_model` would give it, but without being stored."""
    metadata = Model(signature=signature_of(model), flavors={"python_function": {"loader_module": "none"}})
    return PyFuncModel(metadata, SimpleNamespace(predict=model))


def post(server, body, content_type="application/json"):
    text = body if isinstance(body, str) else json.dumps(body)
    reply = scoring_server.invocations(text, content_type, server, server.metadata.get_input_schema())
    return json.loads(reply.response)["predictions"]


def answers_by_format(server, X, method=None):
    """The answers to the rows of a frame, in every form that a request can take."""
    X = X.set_axis([str(label) for label in X.columns], axis=1)
    periods = {name: str for name, dtype in X.dtypes.items() if isinstance(dtype, pd.PeriodDtype)}
    records = json.loads(X.astype(periods).to_json(orient="records", date_format="iso", double_precision=15))
    for name in X.select_dtypes("floating"):  # pandas writes only 15 digits.
        for record, value in zip(records, X[name].tolist(), strict=True):
            record[name] = None if pd.isna(value) else value
    rows = [list(record.values()) for record in records]
    bodies = {
        "dataframe_records": records,
        "dataframe_split": {"columns": list(X), "data": rows},
        "instances": records,
        "inputs": {name: [record[name] for record in records] for name in X},
    }
    params = {"params": {"predict_method": method}} if method else {}
    answers = {key: post(server, {key: body} | params) for key, body in bodies.items()}
    return answers if method else answers | {"csv": post(server, X.to_csv(index=False), "text/csv")}
