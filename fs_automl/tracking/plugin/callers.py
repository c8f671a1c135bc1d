"""What a selector's `fit` cannot see in its arguments: the pipeline and the cross-validation around it."""

import traceback
from collections.abc import Sequence
from typing import Any

from sklearn.pipeline import Pipeline


def is_in_cross_validation() -> bool:
    """Whether one of scikit-learn's cross-validations or searches has called the running code."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("sklearn.model_selection") for module in modules)


def names_in_pipeline(selector: Any) -> list[str] | None:
    """The names that the steps before the selector give its columns, in the pipelines that are being fitted.

    None if there is no such step, or one of them cannot tell its names.
    """
    earlier: list[Any] = []
    inner = selector
    for frame, _ in traceback.walk_stack(None):
        outer = frame.f_locals.get("self") if frame.f_globals.get("__name__") == Pipeline.__module__ else None
        if isinstance(outer, Pipeline) and outer is not inner:
            steps = [step for _, step in outer.steps]
            if (position := _position(inner, steps)) is None:
                break
            earlier = steps[:position] + earlier
            inner = outer
    return names_after(earlier)


def names_after(steps: Sequence[Any]) -> list[str] | None:
    """The names of the columns that these fitted steps put out, or None if they cannot tell."""
    named = [(str(number), step) for number, step in enumerate(steps) if step not in (None, "passthrough")]
    if not named:
        return None
    try:
        return list(map(str, Pipeline(named).get_feature_names_out()))
    except (AttributeError, ValueError):
        return None


def _position(wanted: Any, steps: list[Any]) -> int | None:
    same = [position for position, step in enumerate(steps) if step is wanted]
    # A pipeline with `memory` fits a clone of the step.
    alike = [position for position, step in enumerate(steps) if type(step) is type(wanted)]
    return next(iter(same or alike), None)
