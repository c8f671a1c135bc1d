"""A command's table, with the columns that its options name."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from fs_automl.cli.options import DATA, FILE, given
from fs_automl.data.cells import read_column
from fs_automl.data.files.loading import read_source
from fs_automl.data.files.source import Source


def read_job(
    name: str, options: dict[str, Any], note: Callable[[str], None]
) -> tuple[Source, pd.DataFrame, pd.Series, dict[str, Any]]:
    """The source, the features, the labels, and the options as the API takes them."""
    source = read_source(name, **given(FILE))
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

    for option in ("keep", "drop", "groups", "sample_weight", "feature_groups", "costs"):
        if option in options:
            options[option] = named(option, options[option])
    if len(options.get("algo", ())) == 1:
        options["algo"] = options["algo"][0]
    frame = source.frame
    if order_by := given(DATA).get("order_by"):
        frame = frame.iloc[_time_order(frame[named("order_by", order_by)])]
        cv = options.get("cv", 5)
        options["cv"] = TimeSeriesSplit(cv) if isinstance(cv, int) else cv
        if not isinstance(options["cv"], TimeSeriesSplit):
            raise ValueError("order_by splits in time order, so cv must be a number or time.")
    return source, frame.drop(columns=target), frame[target], options


def _time_order(column: pd.Series) -> np.ndarray:
    values, kind, _ = read_column(column)
    if kind == "text" or np.isnan(values).any():
        raise ValueError(
            f"order_by needs a number or a date such as 2024-01-31 in every row of {column.name!r}."
        )
    return np.argsort(values, kind="stable")
