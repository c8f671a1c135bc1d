"""Keeps the passwords of tracking and storage addresses out of messages and records."""

import re

_AFTER_USER = re.compile(r"(://[^/\s:]*:)(?!\d+(?:/|\s|$))\S*@")
_IN_QUERY = re.compile(r"((?:password|passwd|pwd|token)(?:=|%3D))[^&\s'\"]+", re.IGNORECASE)


def without_passwords(text: str) -> str:
    """The text, with `***` for the password of each address in it."""
    return _IN_QUERY.sub(r"\1***", _AFTER_USER.sub(r"\1***@", text))
