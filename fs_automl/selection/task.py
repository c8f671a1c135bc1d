"""Whether a job is regression, by what the user has said."""

from typing import Any

from sklearn.base import is_classifier, is_regressor

from fs_automl.checks import check_choice
from fs_automl.metrics.score import scores_regression
from fs_automl.models.family import Family
from fs_automl.models.registry import NAMES


def wants_regression(estimator: Any, task: str | None, scoring: Any) -> bool | None:
    """None leaves it to the values of y."""
    check_choice("task", task, (None, "classification", "regression"))
    own = _task_of(estimator.estimator if isinstance(estimator, Family) else estimator)
    if own and task not in (None, own):
        raise ValueError(f"task is {task!r}, but the estimator is for {own}.")
    task = task or own
    by_score = scores_regression(scoring)
    if task is None:
        return by_score
    regression = task == "regression"
    if by_score not in (None, regression):
        raise ValueError(f"scoring {scoring!r} is not for {'regression' if regression else 'classes'}.")
    return regression


def _task_of(estimator: Any) -> str | None:
    if estimator is None or isinstance(estimator, str):
        return None
    if not hasattr(estimator, "fit") or isinstance(estimator, type):
        raise ValueError(f"estimator must be one of {', '.join(NAMES)} or an estimator, not {estimator!r}.")
    return "regression" if is_regressor(estimator) else "classification" if is_classifier(estimator) else None
