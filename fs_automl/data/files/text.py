"""Text files, plain or compressed: opening them, and measuring them in bounded memory."""

import bz2
import gzip
import lzma
from collections import Counter
from math import inf
from pathlib import Path
from typing import IO, Any

from fs_automl.data.files import limits

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK = 2**18
_MOST_SAMPLED_LINES = 500


def open_text(path: Path, encoding: str, newline: str | None = None) -> IO[str]:
    """Open a file for reading, and decompress it if its suffix says so."""
    return OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding, newline=newline)


def uncompressed(path: Path) -> Path:
    """The path without a suffix such as .gz."""
    return path.with_suffix("") if path.suffix.lower() in OPENERS else path


def first_lines(path: Path, encoding: str) -> list[str]:
    """Enough lines to judge how a file is written: fewer where they are long."""
    lines: list[str] = []
    length = 0
    with open_text(path, encoding) as file:
        while len(lines) < _MOST_SAMPLED_LINES and (line := file.readline(limits.MAX_LINE_LENGTH + 1)):
            _check_line(len(line))
            lines.append(line)
            length += len(line)
            if (length > 2**20 and len(lines) >= 20) or (length > 2**23 and len(lines) >= 3):
                break
    return lines


def check_text(
    path: Path, encoding: str, marks: str = "", width: float = inf, rows_are_lines: bool = True
) -> None:
    """Pass over the text in blocks, and stop as soon as it exceeds a limit.

    Parameters
    ----------
    path : Path
        The file.
    encoding : str
        Its encoding.
    marks : str, default=""
        The characters that may stand once for each cell, such as the separator.
    width : float, default=inf
        The most cells that a line can hold. Marks beyond that are padding or quoted.
    rows_are_lines : bool, default=True
        False for a format that has a line for each cell.
    """
    limits.check_limit(path.stat().st_size, limits.MAX_BYTES, "bytes")
    counts = Counter[str]()
    length = 0
    open_line = 0
    with open_text(path, encoding) as file:
        while block := file.read(_BLOCK):
            length += len(block)
            limits.check_limit(length, limits.MAX_BYTES, "bytes of text")

            first_end = block.find("\n")
            _check_line(open_line + (len(block) if first_end < 0 else first_end))
            open_line = open_line + len(block) if first_end < 0 else len(block) - block.rfind("\n")

            counts.update({mark: block.count(mark) for mark in f"\n{marks}"})
            n_lines = counts["\n"]
            n_marks = max((counts[mark] for mark in marks), default=0)
            n_cells = int(min(n_marks + n_lines, (n_lines + 1) * width))
            limits.check_shape(n_lines if rows_are_lines else 0, 0, n_cells)


def _check_line(length: int) -> None:
    remedy = "Each row of a table needs a line of its own."
    limits.check_limit(length, limits.MAX_LINE_LENGTH, "characters in one line", remedy)
