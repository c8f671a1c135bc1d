"""What makes one study the same as another: its data, its settings and the version of its method.

An *identity* maps names to JSON scalars. Its `method` is a whole number that rises whenever the same data and
settings would give other trials. Releases 0.1.0 and 0.2.0 stored none, and theirs counts as 1.
"""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fs_automl.data.dataset import Dataset
from fs_automl.redaction import without_passwords

_LONGEST = 500
_FORMER_DEFAULTS = {"scale": "minmax", "cv": 5, "estimator": None, "n_neighbors": 5}
"""The defaults of the releases that stored no method, for the options whose defaults may differ today."""
_MOST_DENSE_CELLS = 250_000_000
"""Those releases made a sparse table dense, and refused a larger one."""
_BLOCK_CELLS = 2**18


def digest(*parts: Any) -> str:
    """32 hexadecimal digits that depend on every cell of a matrix, and on the text of anything else."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            hashed.update(repr(part.shape).encode())
            hashed.update(np.ascontiguousarray(part, float).data)
        elif sparse.issparse(part):
            _add_sparse(hashed, part)
        else:
            hashed.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return hashed.hexdigest()[:32]


def data_digests(data: Dataset) -> dict[str, str]:
    """One digest for each part of the data, so that a difference can be named."""
    table = data.table
    values = table.cells.tocsr() if table.is_sparse else table.values
    optional = {"order_by": data.splitter.times, "fit_params": describe(data.fit_params or None)}
    return {
        "column names": digest(table.names),
        "values of X": digest(values, table.levels),
        "values of y": digest(data.y, data.classes),
        "groups": digest(data.groups),
        "sample_weight": digest(data.weights),
    } | {name: digest(value) for name, value in optional.items() if value is not None}


def describe(value: Any) -> Any:
    """A setting as a JSON scalar that is the same in every process. Long text is cut, and digested."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, (bool, int, float)):
        return value
    text = without_passwords(value if isinstance(value, str) else _text(value))
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}... ({digest(text)})"


def left_at_default(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> set[str]:
    """The names in `defaults` whose option is not given, or is given with its default value."""
    return {name for name, value in defaults.items() if describe(options.get(name, value)) == describe(value)}


def check_same(
    stored: Mapping[str, Any],
    given: Mapping[str, Any],
    what: str,
    advice: str,
    defaulted: Collection[str] = (),
) -> None:
    """Refuse to go on with a stored study or comparison whose identity differs.

    Parameters
    ----------
    stored, given : mapping
        The identities of the stored work and of the job at hand.
    what, advice : str
        The start and the end of the message.
    defaulted : collection of str, default=()
        The options that the user left at their defaults. These match where `stored` lacks them, so that a
        new option orphans nothing.
    """
    if names := _differences(stored, given, defaulted):
        raise ValueError(f"{what} has other data or settings: {_listed(names, stored, given)}. {advice}")


@dataclass(frozen=True)
class Upgrade:
    """The differences between two identities that a new release caused, and not the user."""

    changed: Collection[str] = ()
    """Their names. If there are any, the stored trials must not be mixed with new ones."""
    reason: str = ""
    way_back: str = ""
    """A sentence, with a leading space, on the options that would extend the stored work. Some have none."""


def upgrade_between(
    stored: Mapping[str, Any], given: Mapping[str, Any], defaulted: Collection[str]
) -> Upgrade:
    """Find out whether the method, or a default that the user relied on, has changed since `stored`."""
    differences = _differences(stored, given, defaulted)
    former = {
        name: value
        for name, value in _FORMER_DEFAULTS.items()
        if "method" not in stored and name in differences and name in defaulted and stored[name] == value
    }
    is_newer = _value(given, "method") > _value(stored, "method")
    causes = ["method"] * is_newer + list(former)
    if not causes:
        return Upgrade()
    # What is worked out for the user, such as the budget, may follow the method. The algorithm never does.
    effects = [name for name in differences if name in defaulted and name != "algo"]
    options = ", ".join(f"{name}={value or 'knn'!r}" for name, value in former.items())
    way_back = "" if is_newer else f" To extend the old one instead, give {options}."
    return Upgrade({*causes, *effects}, _listed(causes, stored, given), way_back)


def _differences(
    stored: Mapping[str, Any], given: Mapping[str, Any], defaulted: Collection[str]
) -> list[str]:
    same = {name for name in defaulted if name not in stored}
    if "method" not in stored and stored.get("estimator") is None and given.get("estimator") == "knn":
        same.add("estimator")  # None stood for the KNN.
    names = [name for name in {**stored, **given} if name not in same]
    return [name for name in names if _value(stored, name) != _value(given, name)]


def _value(identity: Mapping[str, Any], name: str) -> Any:
    return identity.get(name, 1 if name == "method" else None)


def _listed(names: list[str], stored: Mapping[str, Any], given: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{name} was {_value(stored, name)!r} and is now {_value(given, name)!r}" for name in names
    )


def _add_sparse(hashed: Any, matrix: Any) -> None:
    """Hash a sparse matrix as its dense twin, a few rows at a time, so that earlier studies still match.

    Past the size that those could have, only the filled cells are read.
    """
    matrix = sparse.csr_array(matrix, dtype=float, copy=True)
    n_rows, n_columns = map(int, matrix.shape)
    hashed.update(repr((n_rows, n_columns)).encode())
    if n_rows * n_columns <= _MOST_DENSE_CELLS:
        step = max(1, _BLOCK_CELLS // n_columns)
        for start in range(0, n_rows, step):
            hashed.update(matrix[start : start + step].toarray().data)
    else:
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        for array in (matrix.indptr, matrix.indices, matrix.data):
            hashed.update(np.ascontiguousarray(array, float).data)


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
