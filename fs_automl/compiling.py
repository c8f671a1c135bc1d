"""How every numba function here is compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """Serial, free of the GIL and cached on disk. The cache misses edits to a callee in another file."""
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # numba found no writable folder for its cache
        return njit(function, nogil=True, error_model="numpy")
