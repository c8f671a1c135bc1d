"""Values, tables and curves in the forms that are stored. Users' text stays text."""

import errno
import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fs_automl.data.spreadsheets import as_cell
from fs_automl.redaction import without_passwords

NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_LONGEST_VALUE = 5000


def plain(value: Any) -> Any:
    """The value in JSON's types. Other objects are described, since their `repr` may hold data."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | pd.Index):
        return [plain(item) for item in value]
    if isinstance(value, BaseEstimator) or hasattr(value, "get_n_splits"):
        return " ".join(repr(value).split())
    return getattr(value, "__name__", type(value).__name__)


def as_text(value: Any) -> str:
    """A parameter's value, short enough for MLflow."""
    value = plain(value)
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
    text = without_passwords(text)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def write_json(content: Any, path: Path) -> None:
    """Write any value in JSON's types."""
    write_text(json.dumps(plain(content), ensure_ascii=False), path)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write without the index, and safe to open in a spreadsheet."""
    table = table.rename(columns=as_cell)
    table = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(as_cell))
    write_text(table.to_csv(index=False, lineterminator="\r\n"), path)


def write_text(text: str, path: Path) -> None:
    """Write in UTF-8."""
    write_bytes(text.encode(), path)


def write_bytes(content: bytes, path: Path) -> None:
    """Write a file and its folders. A lack of room is reported with the place and the remedy."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        remedy = "Free some space there"
        if path.is_relative_to(tempfile.gettempdir()):
            remedy += ", or set TMPDIR to another folder"
        raise OSError(error.errno, f"No room for {path} ({error.strerror}). {remedy}") from None


def check_names(**names: Any) -> None:
    """Refuse before the work a name that MLflow would refuse after it."""
    for option, name in names.items():
        if name is not None and not (isinstance(name, str) and name.strip() and len(name) <= 250):
            raise ValueError(f"{option} must be a name of 1 to 250 characters, not {name!r}.")


def as_markdown(text: str) -> str:
    """With a backslash before all that could start markup, or a link."""
    return re.sub(r"[\\`*\[\]<>|&$~@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)
