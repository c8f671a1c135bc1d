"""A command's table, with the columns that its options name."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from fs_automl.cli.messages import note
from fs_automl.cli.options import FILE, given
from fs_automl.cli.values import named_columns
from fs_automl.data.files.loading import read_source
from fs_automl.data.files.source import Source
from fs_automl.options import Role, options_with


@dataclass(frozen=True)
class Input:
    """A file as it was read, its features and labels, and the options as the API takes them."""

    source: Source
    X: pd.DataFrame
    y: pd.Series
    options: dict[str, Any]


def read_table(name: str) -> Source:
    """Read a file as the command's options describe it."""
    return read_source(name, **{key: value for key, value in given(FILE).items() if key != "covariates"})


def read_input(name: str, options: dict[str, Any]) -> Input:
    """Read a file, take out its labels, and turn every column that an option gives into its exact name."""
    source = read_table(name)
    options = dict(options)
    try:
        target = source.target(options.pop("target", None))
    finally:
        for assumption in source.notes:
            note(assumption)

    def named(option: str, value: Any) -> Any:
        """Positions count in the file, so they become names before the label is taken out."""
        if isinstance(value, list):
            return [named(option, item) for item in value]
        if isinstance(value, dict):
            return {named(option, key): item for key, item in value.items()}
        if (column := source.column(option, value)) == target:
            raise ValueError(f"{option} names {column!r}, which is the target.")
        return column

    for option in options_with(Role.NAMES_COLUMNS):
        if option in options:
            options[option] = named(option, options[option])
    if len(options.get("algo", ())) == 1:
        options["algo"] = options["algo"][0]
    covariates = named("covariates", given(FILE).get("covariates", []))
    X, y = source.split(target, [*covariates, *named_columns(options)])
    return Input(source, X, y, options)
