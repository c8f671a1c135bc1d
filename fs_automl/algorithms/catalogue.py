"""The registry described for people: what each algorithm is, where it comes from, and what it takes."""

import inspect
from dataclasses import dataclass
from textwrap import fill
from typing import Any

from fs_automl.algorithms.contract import Algorithm, Range
from fs_automl.algorithms.registry import ALGORITHMS, APPROXIMATIONS, algorithm_name, register_installed

_FEATURES = 100  # Any width will do, since only the lower end of start_share's range depends on it.
_LINE = 100


@dataclass(frozen=True)
class Entry:
    """One algorithm, as `fs-automl algorithms` shows it."""

    name: str
    summary: str
    source: str
    reconstructed: bool
    encoding: str
    continuous: bool
    defaults: dict[str, Any]
    ranges: dict[str, str]
    """The tuning range of each parameter that is tuned, in words."""


def catalogue() -> list[Entry]:
    """Every registered algorithm, those of installed packages included."""
    register_installed()
    return [_entry(name, algorithm) for name, algorithm in ALGORITHMS.items()]


def describe(name: str | None = None) -> str:
    """Every algorithm, or the one named, as plain text."""
    wanted = name and algorithm_name(name)
    return "\n\n".join(_as_text(entry) for entry in catalogue() if not wanted or entry.name == wanted)


def _entry(name: str, algorithm: Algorithm) -> Entry:
    ranges = {key: _in_words(span) for key, span in algorithm.space(_FEATURES).items()}
    if "start_share" in ranges:
        ranges["start_share"] = ranges["start_share"].replace(f"{1 / _FEATURES:g}", "1/D", 1)
    return Entry(
        name,
        _summary(algorithm),
        algorithm.source,
        algorithm.reconstructed,
        algorithm.encoding,
        algorithm.continuous,
        algorithm.parameters(),
        ranges,
    )


def _summary(algorithm: Algorithm) -> str:
    name, original = next(item for item in ALGORITHMS.items() if type(item[1]) is type(algorithm))
    changes = [
        f"{key}={value!r}" for key, value in algorithm.parameters().items() if value != getattr(original, key)
    ]
    if changes:
        return f"{name} with {', '.join(changes)}."
    return " ".join((inspect.getdoc(algorithm) or "").split("\n\n")[0].split())


def _in_words(span: Range | list[Any]) -> str:
    if isinstance(span, list):
        return ", ".join(map(str, span))
    return f"{span.low:g} to {span.high:g}{', log' * span.log}"


def _caveat(entry: Entry) -> str:
    if entry.name in APPROXIMATIONS:
        return "; an approximation"
    return "; a reconstruction" if entry.reconstructed else ""


def _as_text(entry: Entry) -> str:
    uses = "features or functions" if entry.continuous else "features only"
    lines = [entry.summary, *([f"Source: {entry.source}"] if entry.source else [])]
    for key, default in entry.defaults.items():
        shown = f"{key} = {default:g}" if isinstance(default, float) else f"{key} = {default}"
        lines.append(f"{shown:<28}tuned: {entry.ranges[key]}" if key in entry.ranges else shown)
    heading = f"{entry.name} ({uses}{_caveat(entry)})"
    return "\n".join(
        [heading, *(fill(line, _LINE, initial_indent="  ", subsequent_indent="    ") for line in lines)]
    )
