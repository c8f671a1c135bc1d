"""A result's tables, for its CSV files and its report."""

import json

import numpy as np
import pandas as pd

from fs_automl.evaluation.result import METHODS, TuneResult
from fs_automl.tracking.curves import fitness_curve
from fs_automl.tuning.trials import Search, Trial


def features(result: TuneResult) -> pd.DataFrame:
    """Every feature, best first, with the masks of the final search and of each outer fold."""
    columns = {"feature": result.feature_names, "selected": result.support}
    columns |= {"frequency": result.frequency.to_numpy()}
    columns |= {f"fold_{number}": mask for number, mask in enumerate(result.fold_masks, 1)}
    table = pd.DataFrame(columns).iloc[result.profile.ranking].reset_index(drop=True)
    table.insert(1, "rank", table.index + 1)
    return table


def size_curve(result: TuneResult) -> pd.DataFrame:
    names = [json.dumps(list(subset), ensure_ascii=False) for subset in result.size_curve["features"]]
    return result.size_curve.assign(features=names)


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
    rows = [{"method": "tuned", "against": rival} | test.to_dict() for rival, test in result.tests.items()]
    return pd.DataFrame(rows)


def folds(result: TuneResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"fold": number, "n_train": fold.n_train, "n_test": fold.n_test}
        | {"n_selected": int(fold.searches["tuned"].support.sum()), **fold.scores}
        for number, fold in enumerate(result.folds, 1)
    )


def trials(result: TuneResult) -> pd.DataFrame:
    rows = [
        {"trial": trial.number, "state": trial.state, **trial_metrics(trial), **trial.params}
        for trial in result.trials
    ]
    return pd.DataFrame(rows)


def importances(result: TuneResult) -> pd.DataFrame:
    """Each tuned parameter's share in the variation of the objective."""
    return pd.DataFrame(result.importances.items(), columns=["parameter", "importance"])


def trial_metrics(trial: Trial) -> dict[str, float]:
    """Means over the validation splits that it ran."""
    metrics = {"objective": np.nan if trial.value is None else trial.value, "n_splits": len(trial.losses)}
    each = pd.DataFrame(map(search_metrics, trial.searches))
    return metrics | each.mean().to_dict()


def search_metrics(search: Search) -> dict[str, float]:
    return {
        "search_score": search.search_score,
        "fitness": search.fitness,
        "n_selected": int(search.support.sum()),
        "n_evaluations": search.n_evaluations,
    }
