"""Find and name the data sets that `compare` and `reproduce` are given."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from fs_automl.comparison.resuming import Location
from fs_automl.data.files.loading import SUFFIXES


def named_sources(data: Any) -> dict[str, Any]:
    """Each data set in the `data` of `compare`, by name. A folder stands for its files."""
    if isinstance(data, Mapping):
        return {str(label): source for label, source in data.items()}
    sources = list(_listed(data))
    pairs = sum(map(is_pair, sources))
    names = [
        dataset_name(source) if not is_pair(source) else "data" if pairs == 1 else f"data {number}"
        for number, source in enumerate(sources, 1)
    ]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(
            f"Two data sets are named {twice[0]!r}. Rename one, or give a dict of labels to them."
        )
    return dict(zip(names, sources, strict=True))


def _listed(data: Any) -> Iterator[Any]:
    if isinstance(data, (list, tuple)) and not is_pair(data):
        for item in data:
            yield from _listed(item)
    elif is_source(data) and Path(str(data)).expanduser().is_dir() and not str(data).endswith(".parquet"):
        if not (files := data_files(data)):
            raise ValueError(f"There is no data file in {data}.")
        yield from files
    else:
        yield data


def is_source(data: Any) -> bool:
    """Whether this is something for `load_dataset` to read."""
    return isinstance(data, (str, int, PathLike))


def is_pair(data: Any) -> bool:
    """Whether this is an (X, y) tuple, and not a tuple of two data sets."""
    return isinstance(data, tuple) and len(data) == 2 and not (is_source(data[0]) or is_pair(data[0]))


def data_files(folder: Location) -> list[Path]:
    """In alphabetical order, without those of subfolders."""
    path = Path(folder).expanduser()
    if not path.is_dir():
        raise ValueError(f"There is no folder at {path.absolute()}.")
    visible = (file for file in path.iterdir() if not file.name.startswith((".", "~$")))
    return sorted(file for file in visible if file.suffix.lower() in SUFFIXES)


def dataset_name(source: Location | int) -> str:
    """A file's name without the endings that tell its format."""
    path = Path(str(source))
    while path.suffix.lower() in SUFFIXES:
        path = path.with_suffix("")
    return path.name
