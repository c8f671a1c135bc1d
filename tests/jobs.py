"""Small tuning jobs, and the means to compare them."""

import numpy as np
import pandas as pd

from fs_automl.evaluation.nested import TuneJob
from fs_automl.tuning.selector import TunedFeatureSelector

QUICK = {"algo": "lrgoa", "n_trials": 7, "max_evaluations": 20, "population": 5, "cv": 3, "random_state": 0}


def planted(n_rows=90, n_columns=6, seed=0):
    """The label depends on c0 and c1."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("c")
    return X, (X.c0 + X.c1 + 0.3 * rng.normal(size=n_rows) > 0).to_numpy(int)


def selector(**options):
    return TunedFeatureSelector(**QUICK | options)


def tuned(X=None, y=None, groups=None, sample_weight=None, outer_folds=2, **options):
    X, y = planted() if X is None else (X, y)
    with job_of(selector(**options), X, y, groups, sample_weight, outer_folds=outer_folds) as job:
        return job.run(progress=False)


def job_of(tuner, *rows, **options):
    return TuneJob(tuner, tuner.dataset(*rows), **options)


def outcome(result):
    """Everything that a seed should fix, as plain values."""
    return {
        "selected": result.selected_features,
        "best": (result.best_trial, result.best_params, result.search_score),
        "importances": result.importances,
        "trials": [
            (
                one.params,
                one.state,
                one.losses,
                [(s.support.tolist(), s.history.tolist()) for s in one.searches],
            )
            for one in result.trials
        ],
        "folds": [(fold.scores, fold.params, fold.all_features_params) for fold in result.folds],
        "masks": result.fold_masks.tolist(),
    }


class Counter:
    """A callback that counts searches, and can raise an error in one of them."""

    def __init__(self, error=None, at=None):
        self.searches = 0
        self._error = error
        self._at = at

    def __call__(self, state):
        self.searches += state.n_iterations == 1
        if self.searches == self._at and state.n_iterations == 1:
            raise self._error
