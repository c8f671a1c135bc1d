"""A result's report, and its view in a notebook."""

from typing import Any, NamedTuple, Self

import pandas as pd

from fs_automl.evaluation.folds import METHODS
from fs_automl.evaluation.result import TuneResult
from fs_automl.evaluation.wording import number
from fs_automl.tracking.exports import as_text
from fs_automl.tracking.pages import render
from fs_automl.tracking.tuning import tables

_MOST_COLUMNS = 200


def page(result: TuneResult, data_name: str, images: dict[str, bytes]) -> str:
    """The report, as one page that needs no other file."""
    return render("tuning/report.html", data_name=data_name, **_content(result, images))


def notebook_view(result: TuneResult, images: dict[str, bytes]) -> str:
    """The report as a piece of a notebook's page."""
    return render("tuning/notebook.html", **_content(result, images))


def _content(result: TuneResult, images: dict[str, bytes]) -> dict[str, Any]:
    columns = _columns(result)
    selected = columns[columns["selected"]]
    others = columns[~columns["selected"]]
    # A reader asks first about the columns that would help, that have a twin, or that some folds chose.
    is_notable = others["role"].isin(["useful", "redundant"]) | (others["frequency"] > 0)
    others = pd.concat([others[is_notable], others[~is_notable]])
    # Columns that took no part come last in the explanation, but a reviewer has to see them.
    is_left_out = others["role"] == "left out"
    return {
        "result": result,
        "images": images,
        "methods": METHODS,
        "number": number,
        "settings": {name: as_text(value) for name, value in result.settings.items()},
        "tone": _tone(result),
        "curve": result.size_curve.to_dict("records"),
        "selected": _Rows.of(selected),
        "others": _Rows.of(others[~is_left_out]),
        "left_out": _Rows.of(others[is_left_out]),
        "folds": tables.folds(result).to_dict("records"),
        "notes": [note for note in dict.fromkeys(result.notes) if note not in result.split_notes],
        "has_own_search": tables.has_own_search(result),
    }


class _Rows(NamedTuple):
    """The first rows of a table, and the number of those that the report leaves out."""

    shown: list[dict[str, Any]]
    n_more: int

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        return cls(table.head(_MOST_COLUMNS).to_dict("records"), max(0, len(table) - _MOST_COLUMNS))


def _columns(result: TuneResult) -> pd.DataFrame:
    """A result of an earlier release has no explanation, so it gives only how often each was selected."""
    explanation = tables.explanation(result)
    return explanation if len(explanation) else tables.features(result).assign(role="", reason="")


def _tone(result: TuneResult) -> str:
    is_doubtful = result.outcome in ("worse", "no evidence") or result.max_loss_outcome == "broken"
    if is_doubtful or set(result.likely_leaks) & set(result.names_of(result.support)):
        return "worse"
    return "better" if result.outcome == "better" or result.max_loss_outcome == "held" else ""
