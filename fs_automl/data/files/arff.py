"""Weka's ARFF format, dense and sparse.

SciPy's reader knows neither sparse rows nor strings, and liac-arff refuses much that Weka accepts. Weka
takes commas for blanks, `%` for the start of a comment, and a backslash within quotes for an escape.
"""

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import nan
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from fs_automl.data.files.dialect import Dialect
from fs_automl.data.files.limits import check_shape
from fs_automl.data.files.matrices import matrix_frame
from fs_automl.data.files.names import distinct, repeated
from fs_automl.data.files.source import Source
from fs_automl.data.files.text import check_text, open_text
from fs_automl.data.files.tidying import with_columns

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[^\s,{}'"%]+|[^\s,]""")
_NEEDS_PARSING = re.compile("['\"%]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_STRPTIME = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"},
    **{"Z": "%z", "X": "%z", "z": "%Z", "%": "%%"},
}
_WEIGHT = "instance weight"


@dataclass
class _Attribute:
    """A declared column. Each cell is held as one number: its value, its seconds or its level's position."""

    name: str
    kind: str
    levels: dict[str, int] = field(default_factory=dict)
    date_format: str | None = None

    def converter(self) -> Callable[[str], float]:
        if self.kind == "nominal":
            return self.levels.__getitem__
        if self.kind == "string":
            return lambda text: self.levels.setdefault(text, len(self.levels))
        return self._seconds if self.kind == "date" else float

    def column(self, values: np.ndarray) -> pd.Series:
        if self.kind == "date":
            return pd.Series(pd.to_datetime(np.round(values * 1000), unit="ms"))
        codes = np.nan_to_num(values, nan=-1).astype(int)
        levels = pd.Series(pd.Categorical.from_codes(codes, list(self.levels)))
        return levels if self.kind == "nominal" else levels.astype("str").mask(levels == "")

    def _seconds(self, text: str) -> float:
        date = datetime.strptime(text, self.date_format) if self.date_format else datetime.fromisoformat(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def read_arff(path: Path, dialect: Dialect) -> Source:
    """Read the declared types. If any row is sparse, so are the numeric columns."""
    check_text(path, dialect.encoding, marks=", \t")
    with open_text(path, dialect.encoding) as file:
        lines = enumerate(file, 1)
        attributes = _read_header(lines)
        matrix, weights = _read_rows(lines, attributes)

    declared = [attribute.name for attribute in attributes]
    names = distinct(declared)
    coded = [position for position, attribute in enumerate(attributes) if attribute.kind != "numeric"]
    columns = {}
    if sparse.issparse(matrix):
        # Words are often declared as {0,1}. Their codes are their values, so they can stay sparse.
        flags = {position for position in coded[:-1] if list(attributes[position].levels) == ["0", "1"]}
        coded = [position for position in coded if position not in flags]
        check_shape(matrix.shape[0], len(coded))
    frame = matrix_frame(matrix, names)
    for position in coded:
        columns[names[position]] = attributes[position].column(np.asarray(frame.iloc[:, position]))
    frame = with_columns(frame, columns)

    notes = []
    if any(weight != 1 for weight in weights):
        frame = pd.concat([pd.DataFrame({_WEIGHT: weights}), frame], axis=1)
        notes.append(
            f"The rows' weights are in the column {_WEIGHT!r}. Give it as sample_weight, or drop it."
        )
    return Source(frame, notes=notes, repeated_names=repeated(declared))


def _read_header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        tokens = _tokens(line)
        keyword = tokens[0].lower() if tokens else None
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute" and len(tokens) > 2:
            attributes.append(_attribute(*tokens[1:]))
            check_shape(0, len(attributes))
        elif keyword not in (None, "@relation"):
            raise ValueError(f"line {number} should declare an @attribute, but is {line.strip()[:50]!r}.")
    raise ValueError("it has no @data line.")


def _attribute(name: str, kind: str, *rest: str) -> _Attribute:
    name = _unquoted(name)
    kind = kind.lower()
    if kind == "{" and "}" in rest:
        levels = dict.fromkeys(filter(None, map(_unquoted, rest[: rest.index("}")])))
        return _Attribute(name, "nominal", {level: code for code, level in enumerate(levels)})
    if kind.partition("[")[0] in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if kind == "string":
        # A cell that a sparse row leaves out has the code 0.
        return _Attribute(name, kind, {"": 0})
    if kind == "date":
        pattern = _JAVA_FIELD.sub(_strptime_field, _unquoted(rest[0])) if rest else None
        return _Attribute(name, kind, date_format=pattern)
    raise ValueError(f"attribute {name!r} must be numeric, string, date or a list in braces, not {kind!r}.")


def _strptime_field(match: re.Match[str]) -> str:
    """Translate one field of a Java date pattern, such as yyyy or 'T'."""
    letters = match[0]
    if letters.startswith("'"):
        return letters[1:-1].replace("%", "%%") or "'"
    if letters[0] not in _STRPTIME:
        raise ValueError(f"the date format {match.string!r} has the field {letters!r}, which is not known.")
    return _STRPTIME.get(letters, _STRPTIME[letters[0]])


def _read_rows(
    lines: Iterator[tuple[int, str]], attributes: list[_Attribute]
) -> tuple[np.ndarray | sparse.csr_array, list[float]]:
    """The cells as numbers, in a sparse matrix if any row is sparse, and each row's weight."""
    converters = [attribute.converter() for attribute in attributes]
    every_column = array("i", range(len(attributes)))
    values = array("d")
    columns = array("i")
    row_ends = array("q", [0])
    weights = []
    any_sparse = False
    for number, line in lines:
        if not (tokens := _tokens(line)):
            continue
        try:
            weighted = len(tokens) > 3 and tokens[-3] == "{"
            weights.append(float(tokens[-2]) if weighted else 1.0)
            tokens = tokens[:-3] if weighted else tokens
            if tokens[0] == "{":
                any_sparse = True
                positions, cells = _sparse_row(tokens, len(attributes))
            else:
                positions, cells = every_column, _dense_row(tokens, line, len(attributes))
            if "'" in line or '"' in line:
                cells = [_unquoted(cell) for cell in cells]
            for position, cell in zip(positions, cells, strict=True):
                try:
                    values.append(nan if cell in ("?", "") else converters[position](cell))
                except (KeyError, ValueError):
                    attribute = attributes[position]
                    raise ValueError(
                        f"{cell[:50]!r} is no value of the {attribute.kind} attribute {attribute.name!r}"
                    ) from None
        except ValueError as error:
            raise ValueError(f"in line {number}, {error}.") from None
        columns.extend(positions)
        row_ends.append(len(values))

    shape = (len(weights), len(attributes))
    if any_sparse:
        return sparse.csr_array((np.asarray(values), np.asarray(columns), row_ends), shape), weights
    return np.asarray(values).reshape(shape), weights


def _dense_row(tokens: list[str], line: str, width: int) -> list[str]:
    if len(tokens) == width:
        return tokens
    # Spreadsheets leave a missing cell empty, where Weka writes a question mark.
    cells = _tokens(re.sub(r"(^|,)\s*(?=,|$)", r"\1?", line.strip()))
    if len(cells) != width:
        raise ValueError(f"there are {len(tokens)} values for {width} attributes")
    return cells


def _sparse_row(tokens: list[str], width: int) -> tuple[array, list[str]]:
    indices = tokens[1:-1:2]
    if tokens[-1] != "}" or len(tokens) % 2 or not all(map(str.isdecimal, indices)):
        raise ValueError("the row is not of the form {index value, index value}")
    positions = [int(index) for index in indices]
    if max(positions, default=0) >= width or len(set(positions)) < len(positions):
        raise ValueError(f"the indices must be distinct and below {width}")
    return array("i", positions), tokens[2:-1:2]


def _tokens(line: str) -> list[str]:
    """Words, braces and quoted texts, which keep their quotes."""
    if not _NEEDS_PARSING.search(line):
        return line.replace(",", " ").replace("{", " { ").replace("}", " } ").split()
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"" or len(token) == 1:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
