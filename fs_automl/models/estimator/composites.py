"""An estimator for a subset of the columns, down through its pipelines, column transformers and searches."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline

from fs_automl.models.estimator.settings import NO_GROUP, follow_setting
from fs_automl.models.estimator.subset import SettingError, Subset
from fs_automl.models.fitting import is_estimator, libraries_of, wrapped_by

_NOT_GIVEN_THE_COLUMNS = ("final_estimator", "transformer")
"""The parts of a stack, and of a regressor with a transformed target, that get other inputs."""


class RefusedSetting(ValueError):
    """A `SettingError` with the setting's full name."""


class Followed(NamedTuple):
    estimator: Any
    """The same object if none of its settings refers to a column, and else a copy."""
    last: Subset
    """The inputs of the part that predicts, which its fit parameters refer to."""


@contextmanager
def naming(setting: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise RefusedSetting(f"The estimator's setting {setting} {error}.") from None


def follow(estimator: Any, subset: Subset, path: str = "") -> Followed:
    """Make every setting that refers to columns refer to the same ones in the subset."""
    if not is_estimator(estimator):  # It may be "drop" or "passthrough".
        return Followed(estimator, subset)
    if isinstance(estimator, Pipeline):
        return _follow_pipeline(estimator, subset, path)
    if isinstance(estimator, ColumnTransformer):
        return Followed(_follow_column_transformer(estimator, subset, path), subset)

    libraries = libraries_of(estimator)
    last = subset
    changes = {}
    for name, value in estimator.get_params(deep=False).items():
        if is_estimator(value):
            inputs = subset.moved() if name in _NOT_GIVEN_THE_COLUMNS else subset
            followed, inputs = follow(value, inputs, f"{path}{name}__")
            last = inputs if value is wrapped_by(estimator) else last
        elif _is_named_estimators(value):
            parts = [(key, follow(part, subset, f"{path}{key}__").estimator) for key, part in value]
            followed = value if _are_the_same(parts, value) else parts
        else:
            with naming(path + name):
                _check_search(name, value, subset)
                followed = follow_setting(name, value, subset, libraries)
        if followed is not value:
            changes[name] = followed
    return Followed(_with(estimator, changes), last)


def uses_no_column(estimator: Any, X: Any) -> bool:
    """Whether its first step, by its settings, takes none of the columns of X."""
    if getattr(estimator, "interaction_constraints", None) == NO_GROUP:
        return True
    if isinstance(estimator, Pipeline):
        return uses_no_column(estimator.steps[0][1], X)
    if not isinstance(estimator, ColumnTransformer):
        return (inner := wrapped_by(estimator)) is not None and uses_no_column(inner, X)
    n_taken = n_dropped = 0
    for _, transformer, columns in estimator.transformers:
        chosen = np.atleast_1d(columns(X) if callable(columns) else columns)
        count = chosen.sum() if chosen.dtype == bool else len(chosen)
        n_taken += 0 if transformer == "drop" else count
        n_dropped += count if transformer == "drop" else 0
    return not n_taken and (estimator.remainder == "drop" or n_dropped >= X.shape[1])


def _follow_pipeline(pipeline: Pipeline, subset: Subset, path: str) -> Followed:
    steps = []
    last = subset
    for name, step in pipeline.steps:
        followed, last = follow(step, subset, f"{path}{name}__")
        steps.append((name, followed))
        subset = subset if _keeps_columns(step) else subset.moved()
    return Followed(_with(pipeline, {} if _are_the_same(steps, pipeline.steps) else {"steps": steps}), last)


def _follow_column_transformer(estimator: ColumnTransformer, subset: Subset, path: str) -> ColumnTransformer:
    transformers = []
    rest = None if subset.before is None else list(subset.before)
    for name, transformer, columns in estimator.transformers:
        with naming(f"{path}transformers ({name!r})"):
            if callable(columns):  # It chooses among the columns that it is shown.
                subset.followed([])
                names = None
                left = columns
            else:
                references = subset.references(columns)
                names = [subset.name_of(reference) for reference in references]
                left = subset.followed(references)
                # A single column gives its transformer a vector, as one of text needs.
                left = left[0] if left and np.isscalar(columns) else left
        transformer = follow(transformer, subset.within(names), f"{path}{name}__").estimator
        transformers.append((name, transformer, left))
        rest = None if rest is None or names is None else [each for each in rest if each not in names]
    remainder = follow(estimator.remainder, subset.within(rest), f"{path}remainder__").estimator
    return _with(estimator, {"transformers": transformers, "remainder": remainder})


def _check_search(name: str, value: Any, subset: Subset) -> None:
    """Refuse what ties an inner search to the whole table."""
    if name == "cv" and isinstance(value, list | tuple | PredefinedSplit):
        raise SettingError("lists rows of the whole table, which a fold lacks. Give a number or a splitter")
    if name not in ("param_grid", "param_distributions"):
        return
    for grid in [value] if isinstance(value, Mapping) else value:
        for key, choices in grid.items():
            for choice in choices if isinstance(choices, list | tuple) else ():
                if is_estimator(choice):
                    followed = follow(choice, subset, f"{key}__").estimator
                else:
                    followed = follow_setting(key.rpartition("__")[2], choice, subset, ())
                if followed is not choice:
                    raise SettingError(f"varies {key}, which refers to columns. Set it on the estimator")


def _keeps_columns(step: Any) -> bool:
    """Whether a step gives one column for each that it gets, in the same order."""
    if isinstance(step, Pipeline):
        return all(_keeps_columns(inner) for _, inner in step.steps)
    is_imputer = getattr(step, "add_indicator", None) is False
    is_sampler = hasattr(step, "fit_resample")
    return not is_estimator(step) or isinstance(step, OneToOneFeatureMixin) or is_imputer or is_sampler


def _is_named_estimators(value: Any) -> bool:
    is_pairs = isinstance(value, list) and all(isinstance(item, tuple) and len(item) == 2 for item in value)
    return is_pairs and any(is_estimator(part) for _, part in value)


def _are_the_same(parts: list[Any], others: list[Any]) -> bool:
    return all(part is other for (_, part), (_, other) in zip(parts, others, strict=True))


def _with(estimator: Any, changes: dict[str, Any]) -> Any:
    return copy.deepcopy(estimator).set_params(**changes) if changes else estimator
