"""The CPU time that the size curve and the explanation add to a default run."""

import sys
import time
from contextlib import ExitStack
from unittest.mock import patch

import pandas as pd
from sklearn.datasets import make_classification

from fs_automl import tune
from fs_automl.evaluation.nested import TuneJob
from fs_automl.evaluation.substitutes import Substitutes

SHAPES = {"small": (500, 30), "tall": (5000, 20), "wide": (150, 2000)}
MODELS = ("knn", "linear", "boosting", "lightgbm")
_STEPS = ((TuneJob, "_with_variants"), (Substitutes, "of"))


def estimator_of(model):
    if model != "lightgbm":
        return model
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1, n_jobs=1)


def measure(model, shape):
    X, y = make_classification(*SHAPES[shape], n_informative=6, n_redundant=3, random_state=0)
    extra = []

    def timed(function):
        def call(*arguments):
            started = time.process_time()
            found = function(*arguments)
            extra.append(time.process_time() - started)
            return found

        return call

    started = time.process_time()
    with ExitStack() as stack:
        for owner, name in _STEPS:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        result = tune(X, y, estimator=estimator_of(model), n_jobs=1, track=False, progress=False)
    explanation = timed(lambda: result.explanation)()
    rest = time.process_time() - started - sum(extra)
    return {
        "model": model,
        "table": "{:,} x {:,}".format(*SHAPES[shape]),
        "run (s)": rest,
        "added (s)": sum(extra),
        "share": sum(extra) / rest,
        "sizes scored": f"{result.size_curve['test_score'].count()} of {len(result.size_curve)}",
        "gains": int(explanation["gain"].count()),
        "saved losses": int(explanation["saved_loss"].count()),
    }


def report(models=MODELS, shapes=tuple(SHAPES)):
    X, y = make_classification(60, 5, random_state=0)
    rows = []
    for model in models:
        # The first job loads the kernels.
        options = {"n_trials": 1, "outer_folds": 1, "n_jobs": 1, "track": False, "progress": False}
        tune(X, y, estimator=estimator_of(model), **options)
        for shape in shapes:
            rows.append(measure(model, shape))
            print(rows[-1], file=sys.stderr)
    return pd.DataFrame(rows).set_index(["model", "table"])
