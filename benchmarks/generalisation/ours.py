"""Our selectors, in the form of the peers."""

from functools import partial

import fs_automl


def _select(kind, X, y, seed, **options):
    task = {"task": "regression"} if y.dtype.kind == "f" else {"scoring": "accuracy"}
    return getattr(fs_automl, kind)(random_state=seed, n_jobs=1, **task, **options).fit(X, y).get_support()


_once, _tuned = partial(_select, "FeatureSelector"), partial(_select, "TunedFeatureSelector")

OURS = {
    "auto": _once,
    "auto-linear": partial(_once, estimator="linear"),
    "auto-forest": partial(_once, estimator="forest"),
    "auto-tuned": partial(_tuned, n_neighbors=5),
    "lrgoa": partial(_once, algo="lrgoa", max_evaluations=2000),
    "lrgoa-protected": partial(_once, algo="lrgoa", max_evaluations=2000, guide=True, consensus=True),
    "lrgoa-tuned": partial(_tuned, algo="lrgoa", n_neighbors=5),
}
