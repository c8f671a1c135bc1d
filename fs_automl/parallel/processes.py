"""Local worker processes: forks where that is safe, and else new ones, which are kept for the next job."""

import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, process_executor

from fs_automl.collecting import without_garbage_collection
from fs_automl.parallel import sharing
from fs_automl.parallel.forking import may_fork

_PACKAGE = Path(__file__).parents[1]
_IDLE_SECONDS = 300
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_KEPT: dict[int, ProcessPoolExecutor] = {}
"""The last job's processes, by their number."""


class Processes:
    """A `Pool`. It starts the processes without waiting for them, and replaces them if one dies."""

    crash = BrokenProcessPool

    def __init__(self, count: int, shared: Path, fork: bool) -> None:
        self.count = count
        self.fetch = partial(sharing.load, shared)
        self._forked = fork
        self._executor = _KEPT.pop(count, None) or _new_executor(count, fork)
        self._unfinished: set[Future[Any]] = set()
        self._launch(int)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        self._unfinished.add(future := self._launch(call))
        future.add_done_callback(self._unfinished.discard)
        return future

    def close(self) -> None:
        """End any tasks that are left."""
        busy = any(not future.done() for future in self._unfinished.copy())
        # A fork that stayed would keep this process's files open and its freed memory in use.
        if busy or self._forked:
            self._executor.shutdown(kill_workers=busy)
        else:
            _KEPT.clear()
            _KEPT[self.count] = self._executor

    def _launch(self, call: Callable[[], Any]) -> Future[Any]:
        with _launching():
            with suppress(BrokenProcessPool):
                return self._executor.submit(call)
            self._executor = _new_executor(self.count, fork=False)
            self._forked = False
            return self._executor.submit(call)


@contextmanager
def start(count: int, shared: Any, prepare: Callable[[], Any]) -> Iterator[Processes]:
    """Forks inherit what `prepare` loads. New processes start while it runs, and find what it has cached."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, _quiet_kills():
        packages = sharing.save(shared, path := Path(folder, "shared"))
        if fork := count not in _KEPT and may_fork(packages):
            prepare()
        with closing(Processes(count, path, fork)) as pool:
            if not fork:
                prepare()
            yield pool


def _new_executor(count: int, fork: bool) -> ProcessPoolExecutor:
    if fork:  # with no timeout, since a process that left would be replaced by a fork from another thread
        return ProcessPoolExecutor(count, context=multiprocessing.get_context("fork"), initializer=_start)
    return ProcessPoolExecutor(count, timeout=_IDLE_SECONDS, initializer=_start, env=_ONE_THREAD)


@contextmanager
def _launching() -> Iterator[None]:
    # A new process gets this one's path, where loading an MLflow model puts the model's copy of this package.
    path = sys.path
    sys.path = [entry for entry in path if not _has_another_copy(entry)]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* use of fork", DeprecationWarning)  # `may_fork` has judged
            yield
    finally:
        sys.path = path


def _has_another_copy(entry: str) -> bool:
    copy = Path(entry, _PACKAGE.name)
    return copy.is_dir() and not copy.samefile(_PACKAGE)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator, which ends the workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    # loky takes growth by 300 MB for a leak, and would replace a worker that had only loaded a large table.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    with without_garbage_collection():
        import_module("fs_automl.tuning.tasks")
        gc.freeze()  # a fork must not finalise its parent's objects, and would copy every page it searched


def _end_with(parent: int) -> None:
    """A coordinator that is killed cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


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
