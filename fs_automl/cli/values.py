"""Lists, mappings and ranges as they are typed. Each may also be given as JSON."""

import csv
import json
import re
from typing import Any

from fs_automl.options import Role, options_with


def names(text: str) -> list[str]:
    """Read a list such as `a,b,"c, d"`."""
    if isinstance(parsed := _json(text), list):
        return [str(name) for name in parsed]
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]


def name_groups(text: str) -> list[list[str]]:
    """Read lists such as `a,b;c,d`."""
    if isinstance(parsed := _json(text), list):
        return [names(json.dumps(group if isinstance(group, list) else [group])) for group in parsed]
    return [names(group) for group in text.split(";") if group.strip()]


def settings(text: str) -> dict[str, Any]:
    """Read a mapping such as `a=1,b=text`."""
    if isinstance(parsed := _json(text), dict):
        return parsed
    return {name: scalar(value) for name, value in _pairs(text).items()}


def space(text: str) -> dict[str, Any]:
    """Read ranges, choices and single values, such as `a=0.1:0.9,b=x|y,c=3`."""
    if isinstance(parsed := _json(text), dict):
        return parsed
    return {
        name: tuple(map(scalar, value.split(":"))) if ":" in value else [*map(scalar, value.split("|"))]
        for name, value in _pairs(text).items()
    }


def named_columns(options: dict[str, Any]) -> list[str]:
    """Every column that some option names."""

    def flattened(value: Any) -> list[str]:
        return [value] if isinstance(value, str) else [name for item in value for name in flattened(item)]

    return flattened(options.get(option, ()) for option in options_with(Role.NAMES_COLUMNS))


def scalar(text: str) -> Any:
    """Read a number, true, false or none. Anything else stays text."""
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None, "null": None}.get(text.strip().lower(), text.strip())


def word(text: str) -> str | None:
    """Read a keyword in any case, of which `none` is None."""
    return None if text.lower() == "none" else text.lower()


def character(text: str) -> str:
    """Read a separator, which may be spelled `tab` or `space`."""
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def splitter(text: str) -> Any:
    """Read a kind of split: `5`, `5x3`, `time`, `time:5` or `loo`."""
    if text.isdecimal():
        return int(text)
    from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit

    from fs_automl.cli.folds import RepeatedFolds

    if repeated := re.fullmatch(r"(\d+)x(\d+)", text):
        return RepeatedFolds(n_splits=int(repeated[1]), n_repeats=int(repeated[2]))
    if ordered := re.fullmatch(r"time(?::(\d+))?(?::(\d+))?", text):
        return TimeSeriesSplit(int(ordered[1] or 5), gap=int(ordered[2] or 0))
    if text == "loo":
        return LeaveOneOut()
    raise ValueError(f"{text!r} is none of 5, 5x3, time, time:5, time:5:GAP and loo.")


def _pairs(text: str) -> dict[str, str]:
    pairs = [item.rpartition("=") for item in names(text)]
    if not all(name and value for name, _, value in pairs):
        raise ValueError(f"{text!r} is not of the form name=value,name=value.")
    return {name.strip(): value for name, _, value in pairs}


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None
