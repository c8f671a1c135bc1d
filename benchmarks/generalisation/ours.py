"""Our selectors, in the form of the peers."""

from functools import partial

import fs_automl


def _fit(kind, X, y, seed, **options):
    task = {"task": "regression"} if y.dtype.kind == "f" else {"scoring": "accuracy"}
    return getattr(fs_automl, kind)(random_state=seed, n_jobs=1, **task, **options).fit(X, y)


def _once(X, y, seed, **options):
    return _fit("FeatureSelector", X, y, seed, **options).get_support()


def _tuned(X, y, seed, **options):
    selector = _fit("TunedFeatureSelector", X, y, seed, **options)
    return selector.get_support(), selector.best_params_["n_neighbors"]


OURS = {
    "auto": _once,
    "lrgoa": partial(_once, algo="lrgoa", max_evaluations=2000),
    "lrgoa-protected": partial(_once, algo="lrgoa", max_evaluations=2000, guide=True, consensus=True),
    "lrgoa-tuned": partial(_tuned, algo="lrgoa"),
}
