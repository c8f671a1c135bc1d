"""A temporary file through which local processes share one copy of an object."""

import io
import os
import pickle
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import joblib
import numpy as np
from joblib.externals.loky.backend import resource_tracker

_MAPPED_BYTES = 2**20
_OPEN_FILES = "/proc/{process}/fd"


@dataclass(frozen=True)
class SharedFile:
    """What another process needs to `load` the object."""

    path: str
    modules: frozenset[str]
    """The modules that the object's classes and functions come from."""
    token: uuid.UUID
    """Tells this file from an earlier job's with the same path."""


@contextmanager
def share(shared: Any) -> Iterator[SharedFile]:
    """Write the object to a file that ends with this context, or with this process if that is killed."""
    pickled, large, modules = _pickle(shared)
    with ExitStack() as stack:
        try:
            path = stack.enter_context(_temporary_path())
            joblib.dump((pickled, large), path)
        except OSError as error:
            size = len(pickled) + sum(array.nbytes for array in large)
            raise OSError(
                f"The workers' copy of the data ({size / 1e6:,.1f} MB) cannot be written to the temporary "
                f"folder {tempfile.gettempdir()}: {error.strerror or error}. Make room there, set TMPDIR to "
                "another folder, or give n_jobs=1, which needs no copy."
            ) from error
        del pickled, large
        yield SharedFile(path, frozenset(modules), uuid.uuid4())


@lru_cache(1)
def load(file: SharedFile) -> Any:
    """The shared object, whose large arrays are mapped from the file. A process reads it only once."""
    pickled, large = joblib.load(file.path, mmap_mode="c")
    return pickle.loads(pickled, buffers=large)


def _pickle(shared: Any) -> tuple[bytes, list[np.ndarray], set[str]]:
    """The pickle, the large arrays that stay outside it so that they can be mapped, and the modules used."""
    large: list[np.ndarray] = []
    modules: set[str] = set()

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        is_large = buffer.raw().nbytes > _MAPPED_BYTES
        if is_large:
            large.append(np.frombuffer(buffer.raw(), np.uint8))
        return not is_large

    class ModuleRecorder(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            # A function that Cython compiled has a type of no package, but names its own module.
            is_compiled = type(part).__module__.startswith("_cython")
            owner = part if is_compiled or isinstance(part, type | FunctionType) else type(part)
            modules.add(str(owner.__module__))
            return super().reducer_override(part)

    pickled = io.BytesIO()
    ModuleRecorder(pickled, 5, stays_inside).dump(shared)
    return pickled.getvalue(), large, modules


@contextmanager
def _temporary_path() -> Iterator[str]:
    open_files = Path(_OPEN_FILES.format(process=os.getpid()))
    if open_files.is_dir():
        # On Linux, the workers can open a file that has no name. It vanishes with the last process to use it.
        with tempfile.TemporaryFile() as file:
            yield str(open_files / str(file.fileno()))
        return
    descriptor, path = tempfile.mkstemp(prefix="fs-automl-")
    os.close(descriptor)
    resource_tracker.register(path, "file")  # The tracker is a process that cleans up after this one's death.
    try:
        yield path
    finally:
        with suppress(PermissionError):  # Windows keeps a file that an idle worker has mapped.
            Path(path).unlink()
            resource_tracker.unregister(path, "file")
