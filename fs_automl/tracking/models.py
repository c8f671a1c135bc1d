"""Logs the delivered model so that it can be registered, loaded elsewhere and served."""

from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import mlflow.sklearn
import numpy as np
import pandas as pd
import skops.io
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, Schema, TensorSpec
from mlflow.types.schema import AnyType

import fs_automl
from fs_automl.selection.model import SelectedModel
from fs_automl.tracking import store

_REQUIREMENTS = ("mlflow", "joblib", "numba", "numpy", "pandas", "scikit-learn", "scipy", "skops")
# Constants, so that the input example tells nothing of the data.
_EXAMPLES = {"number": 0.1234, "text": "some text", "date": "2000-01-02T03:04:05"}


def log_model(model: SelectedModel, dtypes: dict[str, Any] | None, register_as: str | None) -> str:
    """Log to the active run, and return the model's URI. `dtypes` is None for a model of arrays."""
    names = model.encoder_.names_
    kinds = model.encoder_.kinds_
    if dtypes is None:
        example = np.full((1, len(names)), _EXAMPLES["number"])
        inputs = Schema([TensorSpec(np.dtype(float), (-1, -1))])
    else:
        columns = {name: _column(dtypes[name], kind) for name, kind in zip(names, kinds, strict=True)}
        example = pd.DataFrame([[value for _, value in columns.values()]], columns=names)
        inputs = Schema([ColSpec(kind, name) for name, (kind, _) in columns.items()])
    types = _types_to_trust(model)
    with store.reaching():
        return mlflow.sklearn.log_model(
            model,
            name="model",
            signature=ModelSignature(inputs, mlflow.models.infer_signature(model.predict(example)).inputs),
            input_example=example,
            serialization_format="cloudpickle" if types is None else "skops",
            skops_trusted_types=types,
            # MLflow's own guess takes seconds, and lists packages that merely happen to be imported.
            pip_requirements=[f"{name}=={version(name)}" for name in _requirements(model)],
            code_paths=[str(Path(fs_automl.__file__).parent)],
            registered_model_name=register_as,
        ).model_uri


def _column(dtype: Any, kind: str) -> tuple[Any, Any]:
    """A column's type in the signature, and its example.

    The type is "any" wherever MLflow's casts would refuse or change a value that the model reads: it takes
    no int64 as "double" and no Categorical as "string", and serves 2.5 as the "long" 2 and "false" as True.
    """
    if dtype.kind == "f":
        return DataType.double, _EXAMPLES["number"]
    if kind == "text" and isinstance(dtype, pd.StringDtype):
        return DataType.string, _EXAMPLES["text"]
    return AnyType(), {"b": True, "i": 1234, "u": 1234}.get(dtype.kind, _EXAMPLES[kind])


def _types_to_trust(model: SelectedModel) -> list[str] | None:
    """None if skops cannot carry the user's estimator, as when that holds a lambda or is from a script."""
    try:
        stored = skops.io.dumps(model)
        types = skops.io.get_untrusted_types(data=stored)
        skops.io.loads(stored, trusted=types)
    except Exception:  # skops raises whatever the object's own hooks do
        return None
    return None if any(name.startswith("__main__.") for name in types) else types


def _requirements(model: SelectedModel) -> list[str]:
    parts = [model.estimator_, *model.estimator_.get_params().values()]
    packages = {type(part).__module__.partition(".")[0] for part in parts}
    foreign = packages - {"builtins", "fs_automl", "numpy", "sklearn"}
    providers = packages_distributions() if foreign else {}
    extra = sorted(name for package in foreign for name in providers.get(package, ()))
    return list(dict.fromkeys([*_REQUIREMENTS, *extra]))
