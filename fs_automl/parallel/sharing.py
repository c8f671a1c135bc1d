"""A file through which local processes share one copy of an object."""

import io
import pickle
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import joblib
import numpy as np

_MAPPED_BYTES = 2**20


def save(shared: Any, path: Path) -> set[str]:
    """Returns the packages that the object's classes and functions come from.

    Large arrays stay outside the pickle, so that they can be mapped.
    """
    large: list[np.ndarray] = []
    packages: set[str] = set()

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if outside := buffer.raw().nbytes > _MAPPED_BYTES:
            large.append(np.frombuffer(buffer.raw(), np.uint8))
        return not outside

    class Noting(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            owner = part if isinstance(part, type | FunctionType) else type(part)
            packages.add(str(owner.__module__).partition(".")[0])
            return super().reducer_override(part)

    Noting(pickled := io.BytesIO(), 5, stays_inside).dump(shared)
    joblib.dump((pickled.getvalue(), large), path)
    return packages


@lru_cache(1)
def load(path: Path) -> Any:
    pickled, large = joblib.load(path, mmap_mode="c")
    return pickle.loads(pickled, buffers=large)
