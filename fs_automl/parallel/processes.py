"""Local worker processes: forks where that is safe, and else new ones, which are kept for the next job."""

import gc
import multiprocessing
import os
import signal
import sys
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
"""The last job's idle processes, under their count, for the next job to reuse."""


class Processes:
    """A `Pool`. It starts the processes without waiting for them, and replaces them if one dies."""

    crash = BrokenProcessPool

    def __init__(self, count: int, shared: sharing.SharedFile, fork: bool) -> None:
        self.count = count
        self.fetch = partial(sharing.load, shared)
        self._forked = fork
        self._modules = sorted(name for name in shared.modules if name.startswith(f"{_PACKAGE.name}."))
        self._executor = _KEPT.pop(count, None) or self._new_executor()
        self._unfinished: set[Future[Any]] = set()
        self._launch(int)  # loky starts its processes with the first task, so give it an empty one.

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future = self._launch(call)
        self._unfinished.add(future)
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
            self._forked = False
            self._executor = self._new_executor()
            return self._executor.submit(call)

    def _new_executor(self) -> ProcessPoolExecutor:
        start_worker = partial(_start_worker, os.getpid(), self._modules)
        if self._forked:
            # Forks get no idle timeout: loky would replace one that left by forking from another thread.
            context = multiprocessing.get_context("fork")
            return ProcessPoolExecutor(self.count, context=context, initializer=start_worker)
        return ProcessPoolExecutor(
            self.count, timeout=_IDLE_SECONDS, initializer=start_worker, env=_ONE_THREAD
        )


@contextmanager
def start(count: int, shared: Any, prepare: Callable[[], Any]) -> Iterator[Processes]:
    """Forks inherit what `prepare` loads. New processes start while it runs, and find what it has cached."""
    with sharing.share(shared) as file, _quiet_kills():
        packages = {module.partition(".")[0] for module in file.modules}
        fork = count not in _KEPT and may_fork(packages)
        if fork:
            prepare()
        with closing(Processes(count, file, fork)) as pool:
            if not fork:
                prepare()
            yield pool


@contextmanager
def _launching() -> Iterator[None]:
    # A new process inherits `sys.path`. Loading an MLflow model adds the model's own copy of this package
    # there, which the workers must not import.
    path = sys.path
    sys.path = [entry for entry in path if not _has_another_copy(entry)]
    try:
        with warnings.catch_warnings():
            # Python warns of forking beside other threads, which `may_fork` has already looked for.
            warnings.filterwarnings("ignore", ".* use of fork", DeprecationWarning)
            yield
    finally:
        sys.path = path


def _has_another_copy(entry: str) -> bool:
    copy = Path(entry, _PACKAGE.name)
    return copy.is_dir() and not copy.samefile(_PACKAGE)


def _start_worker(parent: int, modules: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C, and ends the workers.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    # loky takes growth by 300 MB for a leak, and would replace a worker that had only loaded a large table.
    # It has no public setting for this limit.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    with without_garbage_collection():
        for module in modules:
            import_module(module)
        # A fork's garbage collector would finalise its parent's objects, and copy every page that it visited.
        gc.freeze()


def _end_with(parent: int) -> None:
    """Exit when the parent has gone, since one that is killed cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


@contextmanager
def _quiet_kills() -> Iterator[None]:
    """When loky ends its workers, its thread may still look up a waiting task, and print a KeyError."""
    usual = threading.excepthook

    def hook(raised: Any) -> None:
        is_lokys = type(raised.thread).__module__.startswith("joblib.")
        if not (is_lokys and raised.exc_type is KeyError):
            usual(raised)

    threading.excepthook = hook
    try:
        yield
    finally:
        threading.excepthook = usual
