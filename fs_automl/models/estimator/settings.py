"""The settings of LightGBM, XGBoost, CatBoost and scikit-learn that refer to columns.

Each function gives a setting's value for a subset of the columns. A value that refers to none, such as
"auto", comes back as the same object.
"""

import json
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from fs_automl.models.estimator.subset import SettingError, Subset

Rule = Callable[[Any, Subset], Any]

NO_GROUP: list[list[int]] = [[]]
"""The `interaction_constraints` of a LightGBM that may use none of a subset's columns."""


def follow_setting(name: str, value: Any, subset: Subset, libraries: Collection[str]) -> Any:
    """The value of a setting of an estimator from these libraries."""
    if value is None:
        return value
    for library, rules in _RULES_BY_LIBRARY.items():
        if library in libraries and name in rules:
            return rules[name](value, subset)
    return _RULES.get(name, _unknown)(value, subset)


def refers_to_columns(name: str) -> bool:
    """Whether a parameter of this name refers to columns in any library."""
    return name in _RULES


def _for_each_column(value: Any, subset: Subset) -> Any:
    """A value for each column, or a mapping from some columns to theirs."""
    given = _parsed(value) if isinstance(value, str) else value
    if not is_list_like(given) or not len(given):
        return value
    if isinstance(given, Mapping):
        return {key: item for column, item in given.items() for key in subset.followed([column])}
    subset.check_length(given)
    left = subset.followed(range(len(given)))
    by_name = dict(zip(subset.ordered_names(), given, strict=True))
    return _like(value, [by_name[str(subset.after[position])] for position in sorted(left)])


def _monotone(value: Any, subset: Subset, *, may_be_short: bool = False) -> Any:
    """Unlike the rest, these also follow a column of numbers through our encoding."""
    given = _parsed(value) if isinstance(value, str) else value
    if not is_list_like(given) or not len(given):
        return value
    if isinstance(given, Mapping) and subset.before is None:
        return _for_each_column(given, subset)
    if not isinstance(given, Mapping):
        if not may_be_short:
            subset.check_length(given)
        given = dict(enumerate(given))
    signs: dict[str | None, Any] = {subset.name_of(column): sign for column, sign in given.items()}
    if texts := [name for name in subset.one_hot or () if signs.get(name)]:
        raise SettingError(f"constrains {min(texts)!r}, which the preparation one-hot encodes")
    return _like(value, [int(signs.get(name, 0)) for name in subset.after])


def _monotone_as_tuple(value: Any, subset: Subset) -> Any:
    """XGBoost takes no list."""
    signs = _monotone(value, subset, may_be_short=True)
    return tuple(signs) if isinstance(signs, list) else signs


def _some_columns(value: Any, subset: Subset) -> Any:
    """Names, positions or a boolean mask."""
    if isinstance(value, str) and value.startswith("name:"):
        return subset.followed(value.removeprefix("name:").split(","))
    given = _parsed(value) if isinstance(value, str) else value
    if not is_list_like(given) or not len(given):
        return value
    return _like(value, subset.followed(subset.references(given)))


def _groups_of_columns(value: Any, subset: Subset) -> Any:
    """Lists of columns, or the same as JSON."""
    given = value
    if isinstance(value, str) and value.strip().startswith("["):
        given = json.loads(f"[{value}]")  # LightGBM leaves out the outer brackets.
        given = given[0] if not given[0] or isinstance(given[0][0], list) else given
    if not is_list_like(given) or not len(given):
        return value
    groups = [subset.followed(list(group)) for group in given]
    return [group for group in groups if group] or None


def _only_groups(value: Any, subset: Subset) -> Any:
    """LightGBM uses no column outside the groups, but would use all if there were no group."""
    groups = _groups_of_columns(value, subset)
    return NO_GROUP if groups is None else groups


def _groups_as_json(value: Any, subset: Subset) -> Any:
    """XGBoost takes positions in JSON alone."""
    groups = _groups_of_columns(value, subset)
    is_by_position = groups is not value and groups and not isinstance(groups[0][0], str)
    return json.dumps(groups) if is_by_position else groups


def _refused(value: Any, subset: Subset) -> Any:
    if isinstance(value, str | Mapping) and not value:
        return value
    raise SettingError("is tied to the columns of the whole table, and cannot follow them into a subset")


def _refused_if_listed(value: Any, subset: Subset) -> Any:
    values = value.values() if isinstance(value, Mapping) else [value]
    return _refused(value, subset) if any(np.size(item) > 1 for item in values) else value


def _unknown(value: Any, subset: Subset) -> Any:
    """A list of the columns' names is taken to refer to them, but what to do without one is not known."""
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        return value
    if subset.known.issuperset(value) and not subset.kept.issuperset(value):
        raise SettingError(
            "names columns that a subset may lack. Choose them with a ColumnTransformer, or give them as keep"
        )
    return value


def _parsed(text: str) -> Any:
    """Read "(1,0,-1)" as a list, and "age:1,3:-1" as a mapping. Other text stays as it is."""
    items = [item.strip() for item in text.strip("()[] ").split(",") if item.strip()]
    try:
        if ":" not in text:
            return [json.loads(item) for item in items]
        pairs = [item.rpartition(":") for item in items]
        return {int(key) if key.isdigit() else key: json.loads(item) for key, _, item in pairs}
    except ValueError:
        return text


def _like(original: Any, values: list[Any]) -> Any:
    if isinstance(original, np.ndarray):
        return np.array(values)
    return tuple(values) if isinstance(original, tuple) else values


def _rules(rule: Rule, names: str) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


_RULES: dict[str, Rule] = {
    **_rules(_monotone, "monotonic_cst monotone_constraint"),
    "monotone_constraints": partial(_monotone, may_be_short=True),
    **_rules(_some_columns, "categorical_feature categorical_features categorical_column cat_column"),
    **_rules(_some_columns, "cat_feature cat_features text_features embedding_features ignored_features"),
    **_rules(_groups_of_columns, "interaction_constraints interaction_cst"),
    **_rules(_for_each_column, "feature_name feature_types feature_weights max_bin_by_feature"),
    **_rules(_for_each_column, "feature_contri feature_contrib feature_penalty"),
    **_rules(_for_each_column, "cegb_penalty_feature_lazy cegb_penalty_feature_coupled"),
    **_rules(_for_each_column, "first_feature_use_penalties per_object_feature_penalties"),
    **_rules(_refused, "forcedsplits_filename forced_splits_filename forced_splits_file forced_splits"),
    **_rules(_refused, "forcedbins_filename per_float_feature_quantization per_feature_ctr input_borders"),
    **_rules(_refused, "init_model xgb_model coef_init"),
}
_RULES_BY_LIBRARY: dict[str, dict[str, Rule]] = {
    "lightgbm": {
        **_rules(_monotone, "monotone_constraints mc"),
        **_rules(_for_each_column, "fc fp"),
        "interaction_constraints": _only_groups,
        "fs": _refused,
    },
    "xgboost": {"monotone_constraints": _monotone_as_tuple, "interaction_constraints": _groups_as_json},
    "sklearn": {
        **_rules(_for_each_column, "categories drop n_bins min_categories min_value max_value"),
        **_rules(_refused_if_listed, "metric_params length_scale"),
    },
}
