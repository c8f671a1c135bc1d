"""An algorithm of your own gets constraints, tuning, tracking and comparison."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_wine

from fs_automl import compare, minimize, register, tune
from fs_automl.algorithms import Algorithm, Range, parameter


@dataclass(frozen=True, kw_only=True)
class Restless(Algorithm):
    """Copies of the best position, each with a few coordinates drawn afresh."""

    rate: float = parameter(0.1, Range(0.01, 0.5, log=True), valid=(0, 1))

    def search(self, run):
        yield run.uniform(run.population)
        for _ in run.iterations():
            fresh = run.uniform(run.population)
            yield np.where(run.rng.random(fresh.shape) < self.rate, fresh, run.best)


register("restless", Restless())

X, y = load_wine(return_X_y=True, as_frame=True)
tuned = tune(X, y, algo="restless", n_trials=5, outer_folds=3, max_evaluations=300, random_state=0)
print(tuned.selected_features, tuned.best_params, tuned.run_url)
print(compare(["restless", "lrgoa"], {"wine": (X, y)}, runs=5, max_evaluations=300).summary())
print(minimize("f9-shifted", dimensions=5, algo="restless", random_state=0))
