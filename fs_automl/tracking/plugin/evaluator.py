"""The entry point for `mlflow.models.evaluate`. MLflow loads it for every model, so it imports little."""

import sys
from contextlib import suppress
from typing import Any

from mlflow.models.evaluation import EvaluationResult, ModelEvaluator


class SelectionEvaluator(ModelEvaluator):
    """Adds a selection's size, and how much the score on the evaluation's rows rests on each of its columns.

    It serves a model that `tune` delivered and a `Pipeline` with a selector, and passes over other models.
    """

    name = "fs_automl"

    @classmethod
    def can_evaluate(cls, *, model_type: str | None, **_: Any) -> bool:
        return model_type in ("classifier", "regressor")

    def evaluate(self, *, dataset: Any, run_id: str, model: Any = None, **_: Any) -> EvaluationResult | None:
        raw_model = None
        with suppress(AttributeError, NotImplementedError):
            raw_model = model.get_raw_model()
        if raw_model is None or "fs_automl.selection" not in sys.modules:  # any model of ours imports that
            return None
        from fs_automl.tracking.plugin.contributions import evaluate_selection

        return evaluate_selection(raw_model, dataset.features_data, dataset.labels_data, run_id)
