"""Local worker processes, which joblib keeps for the next job."""

import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import numpy as np
from joblib.externals.loky import BrokenProcessPool, process_executor

CRASHES: tuple[type[Exception], ...] = (BrokenProcessPool,)
_MAPPED_BYTES = 2**20
_PACKAGE = Path(__file__).parents[1]


@contextmanager
def sharing(shared: Any) -> Iterator[str]:
    """A file for `load`. Large arrays stay outside the pickle, so that all processes map one copy of them."""
    large: list[np.ndarray] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if outside := buffer.raw().nbytes > _MAPPED_BYTES:
            large.append(np.frombuffer(buffer.raw(), np.uint8))
        return not outside

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, _quiet_kills():
        joblib.dump((cloudpickle.dumps(shared, 5, stays_inside), large), path := Path(folder, "shared"))
        yield str(path)


@lru_cache(1)
def load(path: str) -> Any:
    pickled, large = joblib.load(path, mmap_mode="c")
    return pickle.loads(pickled, buffers=large)


@contextmanager
def backend(count: int) -> Iterator[None]:
    # A new process gets this one's path, where loading an MLflow model puts the model's copy of this package.
    path = sys.path
    sys.path = [entry for entry in path if not _has_another_copy(entry)]
    try:
        with joblib.parallel_config(backend="loky", n_jobs=count, initializer=_start):
            yield
    finally:
        sys.path = path


def _has_another_copy(entry: str) -> bool:
    copy = Path(entry, _PACKAGE.name)
    return copy.is_dir() and not copy.samefile(_PACKAGE)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator, which ends the workers
    # loky takes growth by 300 MB for a leak, and would replace a worker that had only loaded a large table.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    import_module("fs_automl.selection.selector")


@contextmanager
def _quiet_kills() -> Iterator[None]:
    """When loky ends its workers, its thread may still look up a waiting task, and print a KeyError."""
    usual = threading.excepthook

    def hook(raised: Any) -> None:
        if not (raised.exc_type is KeyError and raised.thread.name == "ExecutorManagerThread"):
            usual(raised)

    threading.excepthook = hook
    try:
        yield
    finally:
        threading.excepthook = usual
