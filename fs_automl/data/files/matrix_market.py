"""Matrix Market files, with the files beside them that name their rows and columns."""

import csv
import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from unicodedata import normalize

from scipy import io

from fs_automl.data.files import limits
from fs_automl.data.files.dialect import Dialect, Location
from fs_automl.data.files.names import listed
from fs_automl.data.files.text import check_text, first_lines, open_text, uncompressed

_ROLES = {
    "features": r"features?|genes?|peaks|vocab(ulary)?|terms|words",
    "samples": r"barcodes?|samples?|cells?|doc(ument)?s",
    "rows": r"rows?",
    "columns": r"col(umn)?s?",
}
_HEADING = re.compile(
    rf"x|v1|0|ids?|names?|symbols?|({'|'.join(_ROLES.values())})([ _.]?(ids?|names?|symbols?))?"
)
_COMMENTS = re.compile(rb"(?:\s*%.*)*")
_NO_INTEGER = re.compile(rb"[^-+0-9\s]")
_NO_REAL = re.compile(rb"[^-+0-9\s.eEnNaAiIfF]")


@dataclass(frozen=True)
class NamedMatrix:
    """A matrix as its file has it. The names may be unknown, and so may the side that the samples are on."""

    values: Any
    row_names: list[str] | None
    column_names: list[str] | None
    samples_in_columns: bool | None


def read_matrix_market(path: Path, dialect: Dialect) -> NamedMatrix:
    """Read a matrix in coordinate form as a sparse one, and one in array form as a dense one."""
    values = _read_values(path, dialect.encoding)
    n_rows, n_columns = values.shape
    files = _name_files(path, dialect.encoding)
    samples_in_columns = None
    row_file = dialect.row_names or files.get("rows")
    column_file = dialect.column_names or files.get("columns")
    by_role = {role: files[role] for role in ("features", "samples") if role in files}
    if by_role and not (row_file or column_file):
        samples_in_columns = dialect.transpose
        if samples_in_columns is None:
            # The nearer count tells the side. A square matrix has its features in rows, as 10x writes it.
            role, file = next(iter(by_role.items()))
            found = _read_names(file, dialect.encoding)
            count = len(found) - _has_heading(found)
            rows_are_nearer = abs(count - n_rows) <= abs(count - n_columns)
            samples_in_columns = n_rows == n_columns or rows_are_nearer == (role == "features")
        row_file = by_role.get("features" if samples_in_columns else "samples")
        column_file = by_role.get("samples" if samples_in_columns else "features")

    def names(file: Location | None, count: int, side: str) -> list[str] | None:
        if file is None:
            return None
        file = Path(file).expanduser()
        found = _read_names(file, dialect.encoding)
        if len(found) == count + 1 and _has_heading(found):
            return found[1:]
        if len(found) != count:
            raise ValueError(f"it has {count:,} {side}, but {file.name} has {len(found):,} names.")
        return found

    row_names = names(row_file, n_rows, "rows")
    return NamedMatrix(values, row_names, names(column_file, n_columns, "columns"), samples_in_columns)


def matrix_in(folder: Path) -> Path | None:
    """The only Matrix Market file in a folder, such as Cell Ranger writes."""
    files = [file for file in folder.iterdir() if uncompressed(file).suffix.lower() == ".mtx"]
    return files[0] if len(files) == 1 else None


def _read_values(path: Path, encoding: str) -> Any:
    head = "".join(first_lines(path, encoding))
    n_rows, n_columns, n_filled, form, kind, _ = io.mminfo(BytesIO(head.encode()))
    if kind == "complex":
        raise ValueError("it holds complex numbers.")
    n_stored = n_filled if form == "coordinate" else n_rows * n_columns
    limits.check_shape(max(n_rows, n_columns), min(n_rows, n_columns), n_stored)
    check_text(path, encoding, rows_are_lines=False)

    content = BytesIO()
    with open_text(path, encoding) as file:
        content.writelines(block.encode() for block in iter(lambda: file.read(2**20), ""))
    content.write(b"\n")
    text = content.getvalue()
    if form == "coordinate" and n_filled > text.count(b"\n"):
        raise ValueError(f"it declares {n_filled:,} filled cells, but has fewer lines. It may be cut short.")
    # SciPy stops at the first character that is no part of a number, so it would read 1,5 as 1.
    body = _COMMENTS.match(text).end()  # type: ignore[union-attr]
    if odd := (_NO_INTEGER if kind == "integer" else _NO_REAL).search(text, body):
        line_number = text.count(b"\n", 0, odd.start()) + 1
        raise ValueError(f"line {line_number} holds something other than plain {kind} numbers.")
    return io.mmread(BytesIO(text), spmatrix=False)


def _name_files(path: Path, encoding: str) -> dict[str, Path]:
    """Find, by role, files such as genes.tsv.gz beside matrix.mtx, or counts.rownames beside counts.mtx."""
    stem = re.escape(uncompressed(path).stem)
    prefix = re.escape(uncompressed(path).stem.removesuffix("matrix").removesuffix("counts"))
    starts = [rf"({stem}(\.mtx)?[._-]|{prefix})"]
    if matrix_in(path.parent):
        starts.append("")  # No other matrix in the folder could be meant.
    neighbours = sorted(path.parent.iterdir())
    files = {}
    for role, words in _ROLES.items():
        for start in starts:
            pattern = re.compile(rf"{start}({words})([._-]?(names|ids))?(\.(tsv|txt|csv))?", re.I)
            matching = [file for file in neighbours if pattern.fullmatch(uncompressed(file).name)]
            if role == "samples":
                # A samples.csv with several columns is a sample sheet, whose order says nothing.
                matching = [file for file in matching if not _has_several_columns(file, encoding)]
            if len({uncompressed(file) for file in matching}) > 1:
                raise ValueError(
                    f"each of {listed([file.name for file in matching])} could name its {role}. "
                    "Give the right files as row_names and column_names."
                )
            if matching:
                files[role] = matching[0]
                break
    return files


def _has_heading(names: list[str]) -> bool:
    return bool(names) and _HEADING.fullmatch(names[0].lower()) is not None


def _has_several_columns(path: Path, encoding: str) -> bool:
    return re.search(r"[,;\t]\s*\S", "".join(first_lines(path, encoding)[:1])) is not None


def _read_names(path: Path, encoding: str) -> list[str]:
    """One name for each line. Of an id and a symbol, as in 10x's features.tsv, the symbol is the name."""
    check_text(path, encoding, marks="\t,")
    with open_text(path, encoding) as file:
        lines = [line for line in file if line.strip()]
    separator = next((mark for mark in "\t;," if all(mark in line for line in lines)), "\t")
    rows = [[*row, ""][:2] for row in csv.reader(lines, delimiter=separator)]
    ids = [normalize("NFC", row[0].strip()) for row in rows]
    symbols = [normalize("NFC", row[1].strip()) for row in rows]
    if len({symbol for symbol in symbols if re.search(r"[^\W\d]", symbol)}) <= len(rows) / 2:
        return ids
    return [symbol or name for name, symbol in zip(ids, symbols, strict=True)]
