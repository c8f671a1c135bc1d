"""What every reader returns: a table with what its file says about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Self
from unicodedata import normalize

import pandas as pd

from fs_automl.data.columns import Columns
from fs_automl.data.files.names import listed

LABEL_NAMES = ("class", "label", "labels", "target", "y", "gnd")


@dataclass
class Source:
    """A table as it was read, label included.

    Attributes
    ----------
    frame : DataFrame
        The columns. Its index counts the file's rows of data.
    label : str or None
        The target that the format itself declares.
    notes : list of str
        What the reader had to assume.
    name_column : str or None
        The column that names the rows. It is no feature.
    repeated_names : list of str
        The names that the file gives to several columns, which `frame` has numbered.
    typed_by : {"column", "cell", None}
        What has a type in the file. In a workbook each cell has its own, and in delimited text nothing.
    decimal : str or None
        The decimal mark of numbers that are written as text.
    reread : callable or None
        Gives the file's own cells for some of `frame`'s index and columns. None means that `frame` has them.
    omits_zero_columns : bool
        Whether the file has no trace of a column in which every cell is zero.
    sample_sheet : Source or None
        The second file, which holds the labels. Its rows are in the order of this table's.
    """

    frame: pd.DataFrame
    label: str | None = None
    notes: list[str] = field(default_factory=list)
    name_column: str | None = None
    repeated_names: list[str] = field(default_factory=list)
    typed_by: Literal["column", "cell"] | None = "column"
    decimal: str | None = None
    reread: Callable[[pd.Index, list[str]], pd.DataFrame] | None = None
    omits_zero_columns: bool = False
    sample_sheet: Self | None = None

    @property
    def names(self) -> list[str]:
        """The table's columns, followed by those that only its sample sheet has."""
        others = self.sample_sheet.frame if self.sample_sheet else ()
        return [*self.frame.columns.tolist(), *(name for name in others if name not in self.frame)]

    def cells(self, names: list[str], rows: pd.Index | None = None) -> pd.DataFrame:
        """Columns as the file has them, with what typing loses, such as the zeros of 007."""
        rows = self.frame.index if rows is None else rows
        return self.reread(rows, names) if self.reread else self.frame[names].loc[rows]

    def texts(self, names: list[str], rows: pd.Index | None = None) -> dict[str, list[str]]:
        """Columns as trimmed text, for those that hold names. An empty cell is the empty string."""
        cells = self.cells(names, rows).astype(object).fillna("")
        return {
            name: [normalize("NFC", str(cell).strip()) for cell in cells[name].tolist()] for name in names
        }

    def column(self, option: str, given: str | int) -> str:
        """Find a column by name or by position, which may be negative or, from a command line, text."""
        if isinstance(given, str) and given in self.frame:
            return given
        names = self.names
        n_own = self.frame.shape[1]
        if isinstance(given, str) and given not in names:
            alike = [name for name in names if name.casefold() == given.strip().casefold()]
            if len(alike) == 1:
                return alike[0]
            if given.removeprefix("-").isdecimal():
                given = int(given)
        if not isinstance(given, str) and -n_own <= given < 0:
            given += n_own
        return names[Columns(names).positions(option, given)[0]]

    def target(self, given: str | int | None) -> str:
        """The name of the column to predict. With a sample sheet, it is one of the sheet's."""
        holder = self.sample_sheet or self
        names = holder.frame.columns.tolist()
        if given is not None:
            return holder.column("target", given)
        if holder.label is not None:
            return holder.label
        if [name for name in names if name.lower() in LABEL_NAMES] == names[-1:]:
            self.notes.append(f"No target was given, so it is the last column, {names[-1]!r}.")
            return names[-1]
        if self.sample_sheet:
            choices = f"sample sheet has {listed(names)}."
        else:
            choices = f"columns are {listed(names)}. If the labels are in a second file, give it as labels."
        raise ValueError(
            "Give the target: the name of the column to predict, or its position (0 is the first, -1 the "
            f"last). The {choices}"
        )

    def split(self, target: str, wanted: Iterable[str] = ()) -> tuple[pd.DataFrame, pd.Series]:
        """Part the table into features and labels, indexed by the rows' names if it has them.

        The sample sheet's other columns and the rows' names are among the features only if `wanted`.
        """
        wanted = set(wanted)
        X = self.frame.reset_index(drop=True)
        if self.sample_sheet is None:
            y = X.pop(target)
        elif target in X:
            raise ValueError(f"Both files have a column {target!r}. Remove it from one of them.")
        else:
            sheet = self.sample_sheet.frame.reset_index(drop=True)
            y = sheet.pop(target)
            if covariates := [name for name in sheet if name in wanted and name not in X]:
                X = pd.concat([X, sheet[covariates]], axis=1)
        if self.name_column in X and self.name_column not in wanted:
            X.index = y.index = pd.Index(X.pop(self.name_column))
        return X, _dense(y)


def _dense(column: Any) -> pd.Series:
    return column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column
