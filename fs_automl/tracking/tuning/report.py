"""A result's report, and its view in a notebook."""

from typing import Any

from fs_automl.evaluation import summary
from fs_automl.evaluation.result import METHODS, TuneResult
from fs_automl.tracking.exports import as_text
from fs_automl.tracking.pages import render
from fs_automl.tracking.tuning import tables

_MOST_SELECTED = 200
_RUNNERS_UP = 15


def page(result: TuneResult, data_name: str, images: dict[str, bytes]) -> str:
    """The report, as one page that needs no other file."""
    return render("tuning/report.html", data_name=data_name, **_content(result, images))


def notebook_view(result: TuneResult, images: dict[str, bytes]) -> str:
    """The report's main parts, as a piece of a notebook's page."""
    return render("tuning/notebook.html", **_content(result, images))


def _content(result: TuneResult, images: dict[str, bytes]) -> dict[str, Any]:
    features = tables.features(result)
    selected = features["selected"]
    return {
        "result": result,
        "images": images,
        "methods": METHODS,
        "number": summary.number,
        "settings": {name: as_text(value) for name, value in result.settings.items()},
        "tone": next((word for word in ("better", "worse") if result.verdict.lower().startswith(word)), ""),
        "selected": features[selected].head(_MOST_SELECTED).to_dict("records"),
        "runners_up": features[~selected].head(_RUNNERS_UP).to_dict("records"),
    }
