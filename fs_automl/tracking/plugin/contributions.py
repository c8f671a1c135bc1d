"""What each selected column adds to a model's score on the rows of an evaluation."""

from typing import Any

import mlflow
import numpy as np
import pandas as pd
from mlflow.models.evaluation import EvaluationResult
from mlflow.models.evaluation.artifacts import CsvEvaluationArtifact, ImageEvaluationArtifact
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline, make_pipeline

from fs_automl.data.table import as_frame
from fs_automl.selection.base import SelectorBase
from fs_automl.selection.model import SelectedModel
from fs_automl.tracking.exports import write_bytes, write_csv
from fs_automl.tracking.figures import png
from fs_automl.tracking.plots import bar_plot
from fs_automl.tracking.plugin.callers import names_after
from fs_automl.tracking.runs import Run

_SHUFFLES = 3
_MOST_ROWS = 1000
_MOST_COLUMNS = 50


def evaluate_selection(model: Any, X: Any, y: Any, run_id: str) -> EvaluationResult | None:
    """Log a selection's size and what its columns add. A model without a selection gives None."""
    steps = _steps_of(model)
    places = [place for place, step in enumerate(steps) if isinstance(step, SelectedModel | SelectorBase)]
    if not places:
        return None
    rng = np.random.default_rng(0)
    place = places[-1]
    rows = rng.permutation(len(y))[:_MOST_ROWS]
    X = X.iloc[rows] if hasattr(X, "iloc") else np.asarray(X)[rows]
    y = np.asarray(y)[rows]
    if place:  # Earlier steps may rename or mix the columns.
        for step in steps[:place]:
            X = step.transform(X)
        model = make_pipeline(*steps[place:])

    names = list(map(str, steps[place].selected_features_))
    drops = _score_drops(model, names[:_MOST_COLUMNS], X, y, rng).reindex(names)
    if not hasattr(X, "columns") and (given := names_after(steps[:place])):
        drops.index = np.array(given)[steps[place].support_]
    drops = drops.sort_values(ascending=False)
    label = f"{'R²' if is_regressor(model) else 'accuracy'} lost when the column is shuffled"
    figure = bar_plot(drops.dropna(), "What each selected column adds", label)
    metrics = {"n_selected": len(names), "selected_share": float(steps[place].support_.mean())}
    run = Run(mlflow.get_run(run_id))
    run.log(metrics=metrics)
    with run.artifacts() as folder:
        write_csv(drops.rename_axis("feature").reset_index(name="score_drop"), folder / "selection.csv")
        write_bytes(png(figure), folder / "selection.png")
    artifacts = {
        "selection_table": CsvEvaluationArtifact(mlflow.get_artifact_uri("selection.csv")),
        "selection_plot": ImageEvaluationArtifact(mlflow.get_artifact_uri("selection.png")),
    }
    return EvaluationResult(metrics, artifacts)


def _steps_of(model: Any) -> list[Any]:
    """The steps of a pipeline and of those within it."""
    if not isinstance(model, Pipeline):
        return [] if model in (None, "passthrough") else [model]
    return [inner for _, step in model.steps for inner in _steps_of(step)]


def _score_drops(model: Any, names: list[str], X: Any, y: Any, rng: np.random.Generator) -> pd.Series:
    """Permutation importance of these columns alone, where scikit-learn's would shuffle every one."""
    frame = as_frame(X)
    labels = getattr(X, "columns", None)
    if labels is None and frame.shape[1] == len(names):
        frame.columns = names

    def score(table: pd.DataFrame) -> float:
        return model.score(table.to_numpy() if labels is None else table.set_axis(labels, axis=1), y)

    def shuffled(name: str) -> pd.DataFrame:
        table = frame.copy()
        table[name] = frame[name].array[rng.permutation(len(frame))]
        return table

    scores = {name: np.mean([score(shuffled(name)) for _ in range(_SHUFFLES)]) for name in names}
    return score(frame) - pd.Series(scores)
