"""What the package imports: each layer only those before it, and only declared libraries."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import fs_automl

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "fs_automl"
LAYERS = [
    *("autologging", "checks", "collecting", "compiling", "moved", "options", "ranges", "redaction"),
    *("data", "metrics", "stats", "parallel", "models", "algorithms", "search", "selection"),
    *("tuning", "evaluation", "comparison", "tracking", "api", "cli", "__main__"),
]
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "__init__.py"]


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(path):
    """Dotted names as lists, those imported inside functions too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_each_layer_imports_only_those_before_it():
    upward = []
    for path in MODULES:
        allowed = {"__version__", *LAYERS[: LAYERS.index(layer_of(path)) + 1]}
        for top, *rest in imports(path):
            if top == "fs_automl" and rest:
                layer = (
                    rest[0] if rest[0] in LAYERS else fs_automl._MODULE_OF.get(rest[0], rest[0]).split(".")[0]
                )
                upward += [] if layer in allowed else [(path.name, rest)]
    assert upward == []


@pytest.mark.parametrize(("library", "first"), [("optuna", "tuning"), ("mlflow", "tracking")])
def test_inner_layers_know_nothing_of_the_outer_libraries(library, first):
    users = {layer_of(path) for path in MODULES if any(name[0] == library for name in imports(path))}
    assert min(users, key=LAYERS.index) == first


def test_nothing_private_is_imported_from_scikit_learn():
    names = [name for path in MODULES for name in imports(path) if name[0] == "sklearn"]
    assert [name for name in names if any(part.startswith("_") for part in name)] == []


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    required = [*project["dependencies"], *extras["dask"], *extras["postgres"]]
    declared = {name for line in required for name in re.findall(r"[\w-]+", line)}
    providers = packages_distributions()
    libraries = {name[0] for path in MODULES for name in imports(path)} - {
        *sys.stdlib_module_names,
        "fs_automl",
    }
    assert [
        library
        for library in sorted(libraries)
        if not declared & {name.lower().replace("_", "-") for name in providers[library]}
    ] == []


def test_no_modules_import_each_other_in_a_circle():
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in MODULES}
    graph = {
        module: {".".join(name[:end]) for name in imports(path) for end in (-1, None)} & modules.keys()
        for module, path in modules.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)


@pytest.mark.parametrize("family", ["knn", "linear", "boosting"])
def test_only_the_registry_imports_a_compiled_family(family):
    users = {
        path for path in MODULES for name in imports(path) if name[:3] == ["fs_automl", "models", family]
    }
    assert {path.name for path in users if path.parent.name != family} == {"registry.py"}
