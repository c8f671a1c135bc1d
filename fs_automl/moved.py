"""The old names of classes that users have in pickles, saved results and logged models.

Such a file names each class by its module. When a class is moved or renamed, its old name gets a line in
`MOVED`, and an import finder serves that name. Unlike a custom unpickler, this also reaches skops and a
user's own `pickle.load`. A class whose fields have changed upgrades them in its `__setstate__`.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

MOVED = {
    "studies.result.Fold": "evaluation.folds.Fold",
    "studies.result.Search": "tuning.trials.Search",
    "studies.result.Trial": "tuning.trials.Trial",
    "studies.tuning.selector.TunedFeatureSelector": "tuning.selector.TunedFeatureSelector",
    "tables.encoder.TableEncoder": "models.encoder.TableEncoder",
}
"""Each class's name in a release, and its name today. Both are relative to this package."""

_PREFIX = f"{__package__}."


def install() -> None:
    """Serve the old names from now on. Nothing is imported until one of them is used."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    """Finds the modules that once held a moved class, and the packages above them."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not any(f"{_PREFIX}{old}".startswith(f"{name}.") for old in MOVED):
            return None
        spec = PathFinder.find_spec(name, path)
        # A folder that holds nothing but stale bytecode is found too, but without a loader.
        if spec is None or spec.loader is None:
            return ModuleSpec(name, _Loader(None), is_package=True)  # type: ignore[arg-type]
        if not any(f"{_PREFIX}{old}".rpartition(".")[0] == name for old in MOVED):
            return None
        spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """Gives a module its old names. `usual` is the loader of a module that still exists, and else None."""

    def __init__(self, usual: Any) -> None:
        self._usual = usual

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_moved_class, module.__name__)
        if self._usual:
            self._usual.exec_module(module)

    def __getattr__(self, name: str) -> Any:
        """Tracebacks and `importlib.resources` ask a module's loader for its source and its files."""
        return getattr(self._usual, name)


def _moved_class(module: str, name: str) -> Any:
    new = MOVED.get(f"{module}.{name}".removeprefix(_PREFIX))
    if new is None:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new_module, _, new_name = new.rpartition(".")
    return getattr(import_module(_PREFIX + new_module), new_name)
