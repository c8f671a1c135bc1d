"""What makes one study the same as another: its data and its settings."""

import hashlib
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from fs_automl.redaction import without_passwords
from fs_automl.selection.dataset import Dataset

_LONGEST = 500


def digest(*parts: Any) -> str:
    """32 hexadecimal digits that depend on every cell of the arrays, and on the text of anything else."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            hashed.update(repr(part.shape).encode())
            hashed.update(np.ascontiguousarray(part, float).data)
        else:
            hashed.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return hashed.hexdigest()[:32]


def data_digests(data: Dataset) -> dict[str, str]:
    """One digest for each part of the data, so that a difference can be named."""
    table = data.table
    return {
        "column names": digest(table.names),
        "values of X": digest(table.values, table.levels),
        "values of y": digest(data.y, data.classes),
        "groups": digest(data.groups),
        "sample_weight": digest(data.weights),
    }


def describe(value: Any) -> Any:
    """A setting as a JSON scalar that is the same in every process. Long text is cut, and digested."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, (bool, int, float)):
        return value
    text = without_passwords(value if isinstance(value, str) else _text(value))
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}... ({digest(text)})"


def check_same(stored: Mapping[str, Any], given: Mapping[str, Any], what: str, advice: str) -> None:
    """Refuse to go on with `what` if any of the described settings differs."""
    differences = [
        f"{name} was {stored.get(name)!r} and is now {given.get(name)!r}"
        for name in {**stored, **given}
        if stored.get(name) != given.get(name)
    ]
    if differences:
        raise ValueError(f"{what} has other data or settings: {'; '.join(differences)}. {advice}")


def _text(value: Any) -> str:
    if hasattr(value, "get_params") and not isinstance(value, type):  # its own repr leaves parts out
        return f"{type(value).__name__}({_text(value.get_params(deep=False))})"
    if hasattr(value, "items"):
        return f"{{{', '.join(sorted(f'{_text(key)}: {_text(item)}' for key, item in value.items()))}}}"
    if isinstance(value, (np.ndarray, np.generic)) or hasattr(value, "to_numpy"):
        array = np.asarray(value)
        return f"array({digest(array)})" if array.size > 100 else _text(array.tolist())
    if isinstance(value, (list, tuple, set, frozenset)):
        items = [_text(item) for item in value]
        return f"[{', '.join(items if isinstance(value, (list, tuple)) else sorted(items))}]"
    if isinstance(value, partial):
        return f"partial{_text([value.func, value.args, value.keywords])}"
    if code := getattr(value, "__code__", None):  # two lambdas have one name
        constants = [constant for constant in code.co_consts if isinstance(constant, (int, float, str))]
        return f"{value.__qualname__} ({digest(code.co_code, code.co_names, constants)[:8]})"
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
