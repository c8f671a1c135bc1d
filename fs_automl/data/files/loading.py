"""From a path or a name to a table."""

import csv
import lzma
import os
import re
import warnings
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import arff
import pandas as pd
from python_calamine import CalamineError
from scipy.io.matlab import MatReadError

from fs_automl.data.cells import misreading, read_column
from fs_automl.data.files import formats
from fs_automl.data.files.sheets import OPENERS, Dialect, read_delimited, read_workbook
from fs_automl.data.files.source import Source
from fs_automl.data.files.tidying import holds_only_words
from fs_automl.data.table import as_frame

_READERS = {
    ".arff": formats.read_arff,
    ".mat": formats.read_matlab,
    **dict.fromkeys((".parquet", ".pq"), formats.read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".svm", ".svmlight", ".libsvm"), formats.read_svmlight),
    **dict.fromkeys((".csv", ".tsv"), read_delimited),
}
SUFFIXES = (*_READERS, ".data", *OPENERS)
"""What marks a file in a folder as a data set."""
_UNREADABLE = (
    *(ValueError, OSError, EOFError, LookupError, csv.Error, zlib.error, lzma.LZMAError),
    *(arff.ArffException, CalamineError, MatReadError),
)


def load_dataset(
    source: str | int | os.PathLike[str] = "breast_cancer",
    target: str | int | None = None,
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a table, and part it into features and labels. Whatever had to be assumed is said in a warning.

    Parameters
    ----------
    source : a CSV, TSV (also compressed), Parquet, Excel, ARFF, MATLAB or svmlight file; one of
        "breast_cancer", "diabetes", "digits", "iris" and "wine"; or an OpenML id, as 61 or "openml:61".
    target : the label's column, by name or by 0-based position. It may be left out where the format declares
        it, or where the last column is named class, label, target or y.
    header, separator, decimal : how a text file is written. None tells it from the file.
    encoding : of a text file.
    sheet : of a workbook. None is the largest.

    Examples
    --------
    >>> X, y = load_dataset("wine")
    >>> X.shape
    (178, 13)
    """
    read = read_source(
        source, header=header, separator=separator, decimal=decimal, encoding=encoding, sheet=sheet
    )
    name = read.target(target)
    X = read.frame.drop(columns=name)
    texts = (X[column] for column, dtype in X.dtypes.items() if dtype.kind == "O")
    doubts = [
        misreading(column, read_column(column)[2] or []) for column in texts if not holds_only_words(column)
    ]
    for note in filter(None, read.notes + doubts):
        warnings.warn(f"{Path(str(source)).name}: {note}", stacklevel=2)
    return X, read.frame[name]


def read_source(source: str | int | os.PathLike[str], **how: Any) -> Source:
    """The whole table, label included. `how` is a `Dialect`. A file goes before a name that it shares."""
    dialect = Dialect(**how)
    path = Path(str(source)).expanduser()
    name = str(source).lower().replace("-", "_")
    try:
        if not isinstance(source, int) and (path.is_file() or (path.is_dir() and path.suffix == ".parquet")):
            read = _read_file(path, dialect)
        elif name in formats.BUNDLED:
            read = formats.read_bundled(name)
        elif openml := re.fullmatch(r"(?:openml:)?([0-9]+)", name):
            read = formats.read_openml(int(openml[1]))
        else:
            raise ValueError(
                f"there is no file at {path.absolute()}. Data that goes by name is "
                f"{', '.join(formats.BUNDLED)} and openml:ID."
            )
        if read.frame.empty:
            raise ValueError("it has no rows of data.")
        if read.frame.shape[1] < 2:
            raise ValueError("it has only one column. If that is wrong, give the separator.")
        return replace(read, frame=as_frame(read.frame).reset_index(drop=True))
    except UnicodeError as error:
        raise ValueError(
            f"Cannot read {source}: it is not {dialect.encoding.removesuffix('-sig')} text. If it is text, "
            "give its encoding, such as cp1252 or utf-16."
        ) from error
    except _UNREADABLE as error:
        raise ValueError(f"Cannot read {source}: {error}") from error


def _read_file(path: Path, dialect: Dialect) -> Source:
    inner = path.with_suffix("") if path.suffix.lower() in OPENERS else path
    if reader := _READERS.get(inner.suffix.lower()):
        return reader(path, dialect)
    return (formats.read_svmlight if formats.is_svmlight(path, dialect) else read_delimited)(path, dialect)
