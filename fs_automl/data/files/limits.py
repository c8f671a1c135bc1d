"""How much a file may hold. Readers check these before they allocate, so that a refusal is quick."""

from fs_automl.data.table import MAX_CELLS

MAX_ROWS = 50_000_000
MAX_COLUMNS = 1_000_000
MAX_BYTES = 4_000_000_000
"""The size of a file's content once it is decompressed."""
MAX_LINE_LENGTH = 32_000_000
MAX_WORKBOOK_BYTES = 1_500_000_000
MAX_SHEET_CELLS = 25_000_000
"""A workbook's cells are read as Python objects, which take many times the room of numbers."""


def check_limit(
    count: float, limit: int, what: str, remedy: str = "Take a sample of the rows, or fewer columns."
) -> None:
    """Refuse a file that has more than `limit` of something."""
    if count > limit:
        raise ValueError(f"it has more than {limit:,} {what}, which is the limit. {remedy}")


def check_shape(n_rows: int, n_columns: int, n_filled: int | None = None) -> None:
    """Refuse a table that is too large. Of a sparse one, only the `n_filled` stored cells count."""
    check_limit(n_rows, MAX_ROWS, "rows")
    check_limit(n_columns, MAX_COLUMNS, "columns")
    check_limit(n_rows * n_columns if n_filled is None else n_filled, MAX_CELLS, "cells")
