"""A result's values as JSON and back. Unlike with a pickle, reading runs no code of the file's choosing."""

import base64
import io
import zlib
from collections.abc import Hashable
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

# No class of these modules holds rows of the user's table.
_MODULES = ("evaluation.", "stats.", "selection.profile", "tuning.trials", "tracking.tuning.")
_PACKAGE = "fs_automl."


def encode(value: Any) -> Any:
    """A value in JSON's types. Each dict that this makes has one key, which names the type of its content."""
    if isinstance(value, np.generic):
        return encode(value.item())
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value))}
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray):
        return {"objects": encode(value.tolist())} if value.dtype == object else {"array": _as_text(value)}
    if isinstance(value, pd.Series):
        return {"series": encode([value.name, value.index.tolist(), value.index.name, value.to_numpy()])}
    if isinstance(value, pd.DataFrame):
        return {"frame": encode(dict(value.items()))}
    if isinstance(value, pd.Timestamp):
        return {"time": value.isoformat()}
    if is_dataclass(value):
        name = _checked(f"{type(value).__module__}.{type(value).__name__}")
        return {"class": [name, {field.name: encode(getattr(value, field.name)) for field in fields(value)}]}
    if isinstance(value, Hashable) and not hasattr(value, "get_params"):
        return str(value)  # A column or a class can have any such label.
    raise TypeError(f"A {type(value).__name__} cannot be stored with a run.")


def decode(stored: Any) -> Any:
    """The value that `encode` was given."""
    if isinstance(stored, list):
        return [decode(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((kind, content),) = stored.items()
    match kind:
        case "tuple":
            return tuple(decode(content))
        case "dict":
            return dict(decode(content))
        case "objects":
            return np.fromiter(decode(content), object)
        case "array":
            return np.load(io.BytesIO(zlib.decompress(base64.b64decode(content))), allow_pickle=False)
        case "series":
            name, labels, index_name, values = decode(content)
            return pd.Series(values, pd.Index(labels, name=index_name, tupleize_cols=False), name=name)
        case "frame":
            return pd.DataFrame(decode(content))
        case "time":
            return pd.Timestamp(content)
        case "class":
            return _instance(*content)
    raise ValueError(f"A stored value is of the unknown kind {kind!r}.")


def _as_text(array: np.ndarray) -> str:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return base64.b64encode(zlib.compress(file.getvalue(), level=1)).decode()


def _instance(name: str, values: dict[str, Any]) -> Any:
    module, _, class_name = _checked(name).rpartition(".")
    cls = getattr(import_module(module), class_name)
    if not (isinstance(cls, type) and is_dataclass(cls)):
        raise ValueError(f"{name} is no part of a result.")
    _checked(f"{cls.__module__}.{cls.__name__}")
    return cls(**{key: decode(value) for key, value in values.items()})


def _checked(name: str) -> str:
    if not name.startswith(tuple(_PACKAGE + module for module in _MODULES)):
        raise ValueError(f"{name} is no part of a result.")
    return name
