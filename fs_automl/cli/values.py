"""Lists, mappings and ranges as they are typed. Each may also be given as JSON."""

import csv
import json
import re
from typing import Any


def names(text: str) -> list[str]:
    """a,b,"c, d" """
    if isinstance(parsed := _json(text), list):
        return [str(name) for name in parsed]
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]


def name_groups(text: str) -> list[list[str]]:
    """a,b;c,d"""
    if isinstance(parsed := _json(text), list):
        return [names(json.dumps(group if isinstance(group, list) else [group])) for group in parsed]
    return [names(group) for group in text.split(";") if group.strip()]


def settings(text: str) -> dict[str, Any]:
    """a=1,b=text"""
    if isinstance(parsed := _json(text), dict):
        return parsed
    return {name: scalar(value) for name, value in _pairs(text).items()}


def space(text: str) -> dict[str, Any]:
    """a=0.1:0.9,b=x|y,c=3"""
    if isinstance(parsed := _json(text), dict):
        return parsed
    return {
        name: tuple(map(scalar, value.split(":"))) if ":" in value else [*map(scalar, value.split("|"))]
        for name, value in _pairs(text).items()
    }


def scalar(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None, "null": None}.get(text.strip().lower(), text.strip())


def word(text: str) -> str | None:
    return None if text.lower() == "none" else text.lower()


def character(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def splitter(text: str) -> Any:
    """5, 5x3, time, time:5 or loo"""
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
