"""What a model needs in order to load elsewhere: libraries to install, and code to go with it."""

import ast
import io
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

import fs_automl

_REQUIREMENTS = ("mlflow", "joblib", "numba", "numpy", "pandas", "scikit-learn", "scipy", "skops")
_PROVIDED = {
    *(
        "fs_automl",
        "__main__",
        "cloudpickle",
        "mlflow",
        "joblib",
        "numba",
        "numpy",
        "pandas",
        "scipy",
        "sklearn",
    ),
    *sys.stdlib_module_names,
}
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class Dependencies(NamedTuple):
    requirements: list[str]
    """Each with the version that is installed."""
    files: dict[Path, Path]
    """Source files, by their place among the model's code. They include this package's."""


def dependencies_of(model: Any) -> Dependencies:
    """A module that is not an installed library is the user's own. It goes along, with those it imports."""
    package = Path(fs_automl.__file__).parent
    files = {path.relative_to(package.parent): path for path in package.rglob("*.py")}
    waiting = {name for name in _modules_of(model) if _top(name) not in _PROVIDED}
    providers = packages_distributions() if waiting else {}
    libraries = set()
    seen = set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        source = _source_of(_top(name))
        if _top(name) in providers and (source is None or _LIBRARY_FOLDERS & set(source.parts)):
            libraries.update(providers[_top(name)])
            continue
        needed = [name.rpartition(".")[0]]
        if source := _source_of(name):
            is_package = source.stem == "__init__"
            folders = name.split(".") if is_package else name.split(".")[:-1]
            files[Path(*folders, source.name)] = source
            needed += _imports_of(source, ".".join(folders))
        waiting |= {each for each in needed if each and _top(each) not in _PROVIDED} - seen
    names = dict.fromkeys([*_REQUIREMENTS, *sorted(libraries)])
    return Dependencies([f"{name}=={version(name)}" for name in names], files)


def copy_code(files: dict[Path, Path], folder: Path) -> list[str]:
    """Copy the files, and return the packages and modules that they make up.

    The copies have ordinary modes. MLflow keeps modes, and then cannot clean up a folder that is read-only.
    """
    for place, source in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / place)
    return sorted(str(path) for path in folder.iterdir())


def _top(module: str) -> str:
    return module.partition(".")[0]


def _modules_of(model: Any) -> set[str]:
    """The modules of all that is stored with the model, and of all that a script's classes refer to."""
    modules = set()

    class Collector(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> None:
            if isinstance(part, ModuleType):
                modules.add(part.__name__)
            else:
                modules.add((part if isinstance(part, type | FunctionType) else type(part)).__module__)

    Collector(io.BytesIO()).dump(model)
    return {name for name in modules if isinstance(name, str)}


def _source_of(name: str) -> Path | None:
    """None for what is not a module with a file, such as a function that a module imports."""
    origin = getattr(sys.modules.get(name), "__file__", None)
    if name not in sys.modules:
        with suppress(ImportError, ValueError):
            origin = getattr(find_spec(name), "origin", None)
    return Path(origin) if origin and Path(origin).is_file() else None


def _imports_of(source: Path, package: str) -> Iterator[str]:
    """Every name that may be of a module which this file imports, also within a function."""
    if source.suffix != ".py":
        return
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
