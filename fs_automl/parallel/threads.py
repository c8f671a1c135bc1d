"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any


def thread_map(function: Callable[[Any], Any], items: Iterable[Any], threads: int) -> list[Any]:
    """The results in the order of the items. `function` must not call this again with several threads."""
    each: Any = map if threads == 1 else _pool(threads, os.getpid()).map
    return list(each(function, items))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork keeps the pool but not its threads."""
    return ThreadPoolExecutor(threads)
