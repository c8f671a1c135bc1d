"""From a path or a name to a table."""

import csv
import lzma
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile

import pandas as pd
from python_calamine import CalamineError
from scipy.io.matlab import MatReadError

from fs_automl.checks import check_choice
from fs_automl.collecting import without_garbage_collection
from fs_automl.data.cells import misreading, read_column
from fs_automl.data.files.arff import read_arff
from fs_automl.data.files.delimited import read_delimited
from fs_automl.data.files.dialect import Dialect, Location
from fs_automl.data.files.matlab import read_matlab
from fs_automl.data.files.matrix_market import NamedMatrix, matrix_in, read_matrix_market
from fs_automl.data.files.named import BUNDLED, read_bundled, read_openml
from fs_automl.data.files.names import listed
from fs_automl.data.files.orienting import samples_in_rows
from fs_automl.data.files.parquet import read_parquet
from fs_automl.data.files.sample_sheet import SampleSheet
from fs_automl.data.files.source import Source
from fs_automl.data.files.svmlight import is_svmlight, read_svmlight
from fs_automl.data.files.text import OPENERS, uncompressed
from fs_automl.data.files.tidying import holds_only_words
from fs_automl.data.files.workbooks import read_workbook

_READERS: dict[str, Callable[[Path, Dialect], Source | NamedMatrix]] = {
    ".arff": read_arff,
    ".mat": read_matlab,
    ".mtx": read_matrix_market,
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".svm", ".svmlight", ".libsvm"), read_svmlight),
    **dict.fromkeys((".csv", ".tsv"), read_delimited),
}
SUFFIXES = (*_READERS, ".data", *OPENERS)
"""What marks a file in a folder as a data set."""
_UNREADABLE = (
    *(ValueError, OSError, EOFError, LookupError, OverflowError, csv.Error, zlib.error, lzma.LZMAError),
    *(BadZipFile, CalamineError, MatReadError),
)


def load_dataset(
    source: Location | int = "breast_cancer",
    target: str | int | None = None,
    *,
    labels: Location | None = None,
    covariates: str | Iterable[str] = (),
    sample_column: str | int | None = None,
    unmatched: Literal["error", "drop"] = "error",
    transpose: bool | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    row_names: Location | None = None,
    column_names: Location | None = None,
    zero_based: bool | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a table, and part it into features and labels. A warning says whatever had to be assumed.

    Parameters
    ----------
    source : str, path or int, default="breast_cancer"
        A CSV, TSV, Parquet, Excel, ARFF, MATLAB, svmlight or Matrix Market file, of which the text formats
        may be compressed. Or one of "breast_cancer", "diabetes", "digits", "iris" and "wine". Or an OpenML
        id, as 61 or "openml:61".
    target : str or int, default=None
        The column to predict, by name or by 0-based position. It may be left out where the format declares
        it, or where the last column is named class, label, target or y.
    labels : str or path, default=None
        A sample sheet: a second file with a row for each sample, which holds `target`. It is joined to the
        table by the samples' names.
    covariates : str or list of str, default=()
        Other columns of the sample sheet to add to `X`, such as an age to keep or a patient to group by.
    sample_column : str or int, default=None
        The sample sheet's column of names. None is the one that agrees best with the table.
    unmatched : {"error", "drop"}, default="error"
        What to do with the table's samples that the sample sheet lacks.
    transpose : bool, default=None
        Whether the file has features in rows and samples in columns. None tells it from the sample sheet.
    header : bool, default=None
        Whether the first row holds names. None tells it from the file.
    separator : str, default=None
        The character between cells. A space stands for any run of blanks. None tells it from the file.
    decimal : {".", ","}, default=None
        The decimal mark. None tells it from the file.
    encoding : str, default="utf-8-sig"
        The encoding of all the text files.
    sheet : str, default=None
        The sheet of a workbook. None is the largest.
    row_names, column_names : str or path, default=None
        Files that name a Matrix Market file's rows and columns. None looks for them beside it.
    zero_based : bool, default=None
        None names an svmlight column after its index in the file: f1, f2, ... True or False names it after
        its position, x0, x1, ..., where the first has the index 0 or 1.

    Returns
    -------
    X : DataFrame
        The features, in sparse columns if the file is sparse. If the rows have names, they are the index.
    y : Series
        The labels.

    Examples
    --------
    >>> X, y = load_dataset("wine")
    >>> X.shape
    (178, 13)
    """
    table = read_source(
        source,
        labels=labels,
        sample_column=sample_column,
        unmatched=unmatched,
        transpose=transpose,
        header=header,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        row_names=row_names,
        column_names=column_names,
        zero_based=zero_based,
    )
    wanted = [covariates] if isinstance(covariates, str) else covariates
    X, y = table.split(table.target(target), [table.column("covariates", name) for name in wanted])
    texts = (X[name] for name, dtype in X.dtypes.items() if dtype.kind == "O")
    misreadings = [
        misreading(column, read_column(column)[2] or []) for column in texts if not holds_only_words(column)
    ]
    for note in filter(None, table.notes + misreadings):
        warnings.warn(f"{Path(str(source)).name}: {note}", stacklevel=2)
    return X, y


def read_source(
    source: Location | int,
    *,
    labels: Location | None = None,
    sample_column: str | int | None = None,
    unmatched: str = "error",
    **options: Any,
) -> Source:
    """Read the whole table, label included. The options are those of `load_dataset`."""
    dialect = Dialect(**options)
    check_choice("unmatched", unmatched, ("error", "drop"))
    sheet = None
    if labels is not None:
        with _reading(labels, dialect):
            sheet_source = samples_in_rows(_read(labels, Dialect(encoding=dialect.encoding)))
            sheet = SampleSheet(sheet_source, sample_column, drop_unmatched=unmatched == "drop")
        # Sample names that are numbers could pass for a row of data.
        if sheet.has_names and dialect.header is None:
            dialect = replace(dialect, header=True)
    elif sample_column is not None:
        raise ValueError("sample_column is a column of the sample sheet, so it needs labels.")
    if dialect.transpose and dialect.header is None:
        dialect = replace(dialect, header=True)

    with _reading(source, dialect):
        table = samples_in_rows(_read(source, dialect), sheet, dialect.transpose)
        if table.frame.shape[1] < 2:
            raise ValueError("it has only one column. If that is wrong, give the separator.")
        if table.repeated_names:
            table.notes.append(f"Repeated names were numbered, as in a, a.1: {listed(table.repeated_names)}.")
        return sheet.join(table) if sheet else table


@contextmanager
def _reading(source: Location | int, dialect: Dialect) -> Iterator[None]:
    """Turn the errors of all the libraries into a ValueError that names the file."""
    try:
        # pandas makes several objects for each sparse column, and collecting them would double the time.
        with without_garbage_collection():
            yield
    except UnicodeError as error:
        raise ValueError(
            f"Cannot read {source}: it is not {dialect.encoding.removesuffix('-sig')} text. If it is text, "
            "give its encoding, such as cp1252 or utf-16."
        ) from error
    except _UNREADABLE as error:
        raise ValueError(f"Cannot read {source}: {error}") from error


def _read(source: Location | int, dialect: Dialect) -> Source | NamedMatrix:
    """Choose the reader. A file goes before a data set that has its name."""
    path = Path(str(source)).expanduser()
    name = str(source).lower().replace("-", "_")
    if not isinstance(source, int):
        if path.is_file() or (path.is_dir() and path.suffix == ".parquet"):
            if reader := _READERS.get(uncompressed(path).suffix.lower()):
                return reader(path, dialect)
            return (
                read_svmlight(path, dialect) if is_svmlight(path, dialect) else read_delimited(path, dialect)
            )
        if path.is_dir() and (matrix := matrix_in(path)):
            return read_matrix_market(matrix, dialect)
    if name in BUNDLED:
        return read_bundled(name)
    if openml := re.fullmatch(r"(?:openml:)?([0-9]+)", name):
        return read_openml(int(openml[1]))
    raise ValueError(
        f"there is no file at {path.absolute()}. The named data sets are {', '.join(BUNDLED)} and openml:ID."
    )
