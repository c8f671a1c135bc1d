"""How every numba function here is compiled."""

import zlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """Serial, free of the GIL and cached on disk. The cache misses edits to a callee in another file."""
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # Numba found no writable folder for its cache.
        return njit(function, nogil=True, error_model="numpy")


def compiled_with(package: str, *paths: str) -> Callable[[Callable[..., Any]], Any]:
    """Like `compiled`, for functions that call code in these files of a package.

    Numba does not watch those files, so the name in the cache holds their checksum.
    """
    checksum = zlib.crc32(b"".join(files(package).joinpath(path).read_bytes() for path in paths))

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{checksum:x}"
        return compiled(function)

    return decorate
