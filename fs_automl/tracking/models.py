"""Logs the delivered model so that it can be registered, loaded elsewhere and served."""

import re
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import mlflow.sklearn
import numpy as np
import pandas as pd
import skops.io
from mlflow.models import Model, ModelSignature, infer_signature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType
from sklearn.base import is_regressor

from fs_automl.selection.model import SelectedModel
from fs_automl.selection.requests import needs_to_stay_text
from fs_automl.tracking import store
from fs_automl.tracking.dependencies import copy_code, dependencies_of

# Constants, so that the input example tells nothing of the data.
_EXAMPLES = {"number": 0.1234, "text": "some text", "date": "2000-01-02T03:04:05"}
_EXAMPLES_BY_DTYPE = {"bool": True, "int": 1234, "uint": 1234}
_CARRIED_BY_SKOPS = re.compile(
    r"(fs_automl|builtins|collections|numpy|scipy|sklearn|lightgbm|xgboost|catboost)\.|pandas\..*(Dtype|NAType)$"
)
"""skops leaves other libraries' compiled objects half made, and to use one of Arrow's ends the process."""


def log_model(model: SelectedModel) -> str:
    """Log a model to the active run, with the code that it needs, and return its URI."""
    dependencies = dependencies_of(model)
    example = _example(model)
    types = _types_to_trust(model, example)
    with tempfile.TemporaryDirectory() as folder, store.reaching():
        return Model.log(
            artifact_path=None,
            name="model",
            flavor=sys.modules[__name__],  # MLflow calls its `save_model`.
            flavor_name=mlflow.sklearn.__name__,
            sk_model=model,
            signature=signature_of(model),
            input_example=example,
            serialization_format="cloudpickle" if types is None else "skops",
            skops_trusted_types=types,
            # MLflow's own guess takes seconds, and lists packages that merely happen to be imported.
            pip_requirements=dependencies.requirements,
            code_paths=copy_code(dependencies.files, Path(folder)),
        ).model_uri


def save_model(path: str, mlflow_model: Model, **options: Any) -> None:
    """Save in scikit-learn's flavour, such that a request goes to `SelectedModel.__call__`.

    That flavour's own `predict` drops a request's `params`. A flavour of ours would lose the probabilities
    in `mlflow.models.evaluate`, which takes them from MLflow's own flavours alone. So the function to call is
    given as the attribute in which the flavour's wrapper holds the model.
    """
    mlflow.sklearn.save_model(path=path, mlflow_model=mlflow_model, **options)
    mlflow_model.flavors[mlflow.pyfunc.FLAVOR_NAME]["predict_fn"] = "sklearn_model"
    mlflow_model.save(str(Path(path, "MLmodel")))


def signature_of(model: SelectedModel) -> ModelSignature:
    """The model reads its inputs itself, since MLflow's casts refuse or change values that it can read.

    MLflow takes no int64 as "double" and no Categorical as "string", and serves 2.5 as the "long" 2. It takes
    a tensor in one dtype alone, and no frame whose labels are not strings. So a column's type is "any", and
    a model without names for its columns declares no inputs.
    """
    inputs = None
    if hasattr(model, "feature_names_in_"):
        names = model.encoder_.names_
        levels = getattr(model.encoder_, "levels_", [None] * len(names))
        kinds = [DataType.string if needs_to_stay_text(each) else AnyType() for each in levels]
        inputs = Schema([ColSpec(kind, name) for kind, name in zip(kinds, names, strict=True)])
    outputs = infer_signature(np.zeros(1) if is_regressor(model) else np.asarray(model.classes_)).inputs
    return ModelSignature(inputs, outputs, ParamSchema([ParamSpec("predict_method", "string", "predict")]))


def _example(model: SelectedModel) -> Any:
    """One made-up row, or None if the model refuses that, as one with a radius or a logarithm may."""
    if not model.selected_features_:
        return None
    row = {}
    for name, kind in zip(model.encoder_.names_, model.encoder_.kinds_, strict=True):
        dtype = model.dtypes_.get(name, "").lower()
        typed = (value for prefix, value in _EXAMPLES_BY_DTYPE.items() if dtype.startswith(prefix))
        row[name] = next(typed, _EXAMPLES[kind])
    is_matrix = not model.dtypes_ and not hasattr(model, "feature_names_in_")
    example = np.array([list(row.values())]) if is_matrix else pd.DataFrame([row])
    try:
        with warnings.catch_warnings(action="ignore"):
            model(example)
    except Exception:  # Every library has its own kinds.
        return None
    return example


def _types_to_trust(model: SelectedModel, example: Any) -> list[str] | None:
    """None if skops cannot carry the model, as when that holds a lambda or a class of the user's own."""
    try:
        stored = skops.io.dumps(model)
        types = skops.io.get_untrusted_types(data=stored)
        if not all(_CARRIED_BY_SKOPS.match(name) for name in types):
            return None
        loaded = skops.io.loads(stored, trusted=types)
        with warnings.catch_warnings(action="ignore"):
            if example is not None:
                np.testing.assert_array_equal(loaded(example), model(example))
    except Exception:  # skops raises whatever the object's own hooks do.
        return None
    return types
