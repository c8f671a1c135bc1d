"""Keeps text from being run as a formula when a spreadsheet opens a CSV file."""

import re
from typing import Any

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
_SIGN_OR_NUMBER = re.compile(r" *([-+]+|[-+]([.,]?\d[\d.,' ]*(e[-+]?\d+)?|inf)) *", re.I)


def as_cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run. A signed number needs none."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _SIGN_OR_NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value
