"""A result's tables, for its CSV files and its report."""

import json
from collections.abc import Hashable

import numpy as np
import pandas as pd

from fs_automl.evaluation.folds import METHODS
from fs_automl.evaluation.result import TuneResult
from fs_automl.tracking.curves import fitness_curve
from fs_automl.tuning.trials import Search, Trial


def has_own_search(result: TuneResult) -> bool:
    """False for a result of `at_size`, whose search and trials are those of the run that it is from."""
    return result.chosen_size is None


def features(result: TuneResult) -> pd.DataFrame:
    """Every feature, best first, with the masks of the final search and of each outer fold."""
    columns = {"feature": result.feature_names, "selected": result.support}
    columns |= {"frequency": result.frequency.to_numpy()}
    columns |= {f"fold_{number}": mask for number, mask in enumerate(result.fold_masks, 1)}
    table = pd.DataFrame(columns).iloc[result.profile.ranking].reset_index(drop=True)
    table.insert(1, "rank", table.index + 1)
    return table


def size_curve(result: TuneResult) -> pd.DataFrame:
    """The size curve, with each subset as a JSON list of names."""
    curve = result.size_curve
    return curve.assign(features=curve["features"].map(_as_json))


def explanation(result: TuneResult) -> pd.DataFrame:
    """Why each column is in or out, with its substitutes as a JSON list of names."""
    table = result.explanation
    names = pd.Index(map(str, table.index), name="feature")
    return table.assign(substitutes=table["substitutes"].map(_as_json)).set_axis(names).reset_index()


def confusion(result: TuneResult) -> pd.DataFrame:
    """The number of unseen rows with each pair of a true and a predicted class."""
    if result.predictions is None or result.task == "regression":
        return pd.DataFrame()
    return result.predictions.groupby(["y_true", "y_pred"]).size().reset_index(name="rows")


def searches(result: TuneResult) -> dict[str, list[Search]]:
    """The outer folds' searches by method, or without folds, the final search."""
    if not result.folds:
        return {"final search": [result.search]}
    methods = [method for method in METHODS if all(method in fold.searches for fold in result.folds)]
    found = {method: [fold.searches[method] for fold in result.folds] for method in methods}
    pairs = zip(found["tuned"], found.get("defaults", ()), strict=False)
    if all(np.array_equal(tuned.history, default.history) for tuned, default in pairs):
        found.pop("defaults", None)  # The defaults stand, so these are the same searches.
    return {METHODS[method]: searches for method, searches in found.items()}


def convergence(result: TuneResult) -> pd.DataFrame:
    """The fitness curves of the final search and of the outer folds' searches."""
    if not has_own_search(result):
        return pd.DataFrame()
    labelled: list[tuple[str, int | None, Search]] = [("final", None, result.search)]
    for number, fold in enumerate(result.folds, 1):
        labelled += [(method, number, search) for method, search in fold.searches.items()]
    rows = [
        (method, number, int(evaluations), fitness)
        for method, number, search in labelled
        for evaluations, fitness in zip(*fitness_curve([search]), strict=True)
    ]
    return pd.DataFrame(rows, columns=["search", "fold", "evaluations", "best_fitness"]).astype(
        {"fold": "Int64"}
    )


def tests(result: TuneResult) -> pd.DataFrame:
    """The selection against each other method."""
    rows = [{"method": "tuned", "against": rival} | test.to_dict() for rival, test in result.tests.items()]
    return pd.DataFrame(rows)


def folds(result: TuneResult) -> pd.DataFrame:
    """Each outer fold's numbers of rows and of selected columns, and its scores."""
    return pd.DataFrame(
        {"fold": number, "n_train": fold.n_train, "n_test": fold.n_test}
        | {"n_selected": int(fold.support.sum()), **fold.scores}
        for number, fold in enumerate(result.folds, 1)
    )


def trials(result: TuneResult) -> pd.DataFrame:
    """The trials of the final study."""
    if not has_own_search(result):
        return pd.DataFrame()
    rows = [
        {"trial": trial.number, "state": trial.state, **trial_metrics(trial), **trial.params}
        for trial in result.trials
    ]
    return pd.DataFrame(rows)


def importances(result: TuneResult) -> pd.DataFrame:
    """Each tuned parameter's share in the variation of the objective."""
    shares = result.importances if has_own_search(result) else {}
    return pd.DataFrame(shares.items(), columns=["parameter", "importance"])


def trial_metrics(trial: Trial) -> dict[str, float]:
    """Means over the validation splits that it ran."""
    metrics = {"objective": np.nan if trial.value is None else trial.value, "n_splits": len(trial.losses)}
    each = pd.DataFrame(map(search_metrics, trial.searches))
    return metrics | each.mean().to_dict()


def search_metrics(search: Search) -> dict[str, float]:
    """A search's figures, under their metrics' keys."""
    return {
        "search_score": search.search_score,
        "fitness": search.fitness,
        "n_selected": int(search.support.sum()),
        "n_evaluations": search.n_evaluations,
    }


def _as_json(labels: list[Hashable]) -> str:
    return json.dumps(list(map(str, labels)), ensure_ascii=False)
