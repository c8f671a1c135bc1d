"""`SubsetScorer` beside scikit-learn, faiss and scikit-learn-intelex: the 5-fold 5-NN error of one mask."""

from functools import partial

import numpy as np
import pandas as pd
import sklearn
from sklearn.model_selection import LeaveOneOut

from benchmarks.speed.timing import geometric_mean, in_turns, random_masks, seconds, table
from fs_automl import SubsetScorer

SHAPES = [(101, 16), (208, 60), (568, 30), (1797, 64), (5000, 40), (2600, 500), (72, 7000), (20000, 16)]


def _by_classifier(model):
    return lambda X, y, X_test: model.fit(X, y).predict(X_test)


def _by_faiss(X, y, X_test):
    import faiss

    return (y[faiss.knn(X_test, X, 5)[1]].sum(axis=1) > 2).astype(int)


def peers(features):
    """Each library's ways to predict. A tree is tried where it could win, and the quickest way counts."""
    from sklearn.neighbors import KNeighborsClassifier
    from sklearnex.neighbors import KNeighborsClassifier as IntelClassifier

    ways = ["brute", "kd_tree"] if features <= 10 else ["brute"]
    return {
        "scikit-learn": [_by_classifier(KNeighborsClassifier(algorithm=way)) for way in ways],
        "faiss": [_by_faiss],
        "intelex": [_by_classifier(IntelClassifier(algorithm=way, n_jobs=1)) for way in ways],
    }


def _error(predict, X, y, splits, mask):
    X = X.compress(mask, axis=1)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return np.mean([np.mean(predict(X[train], y[train], X[test]) != y[test]) for train, test in splits])


def _batch(rows, columns, share):
    return random_masks(30 if rows < 2000 else 3, columns, share)


def beside_peers():
    lines = []
    for rows, columns in SHAPES:
        X, y, splits = table(rows, columns)
        scorer = SubsetScorer(X, y, cv=splits)
        for share in (0.5, 0.1):
            masks = _batch(rows, columns, share)
            line = {"shape": f"{rows} x {columns}", "share": share}
            quickest = {}
            for name, ways in peers(masks[0].sum()).items():
                calls = [partial(_error, way, X.astype(np.float32), y, splits, masks[0]) for way in ways]
                assert abs(calls[-1]() - scorer(masks[0])) < 0.011, f"{name} disagrees"
                quickest[name] = min(calls, key=partial(seconds, at_least=0)) if calls[1:] else calls[0]
            batch, *times = in_turns([partial(scorer, masks), *quickest.values()])
            ours = batch / len(masks)
            line |= {name: time * 1e6 for name, time in zip(["ours", *quickest], [ours, *times], strict=True)}
            lines.append(line | {"ratio": min(times) / ours})
    frame = pd.DataFrame(lines)
    print("Microseconds for each mask", frame.round(1).to_string(index=False), sep="\n")
    print(f"Geometric mean {geometric_mean(frame.ratio):.1f}, least {frame.ratio.min():.1f}")


def cliffs():
    """Our own time under other settings, as a multiple of the plain case's."""
    frame = {}
    for rows, columns in [(568, 30), (5000, 40)]:
        X, y, splits = table(rows, columns)
        value = X[:, 0] + X[:, 1]
        cases = {
            "plain": {},
            **{f"k = {k}": {"n_neighbors": k} for k in (1, 15, 50)},
            "50 classes": {"y": np.arange(rows) % 50, "task": "classification"},
            "distance weights": {"weights": "distance"},
            **{name: {"scoring": name} for name in ("balanced_accuracy", "f1", "roc_auc", "neg_brier_score")},
            **{name: {"y": value, "scoring": name} for name in ("r2", "neg_mean_absolute_error")},
            "leave-one-out": {"cv": LeaveOneOut()},
            "0/1 columns": {"X": X > 0.5},
            "float32": {"X": X.astype(np.float32)},
            "one feature": {"share": 0},
            "all features": {"share": 1},
        }
        calls = []
        for case in cases.values():
            masks = _batch(rows, columns, case.pop("share", 0.5))
            calls.append(partial(SubsetScorer(**{"X": X, "y": y, "cv": splits} | case), masks))
        times = pd.Series(in_turns(calls), cases)
        frame[f"{rows} x {columns}"] = times / times["plain"]
    print(pd.DataFrame(frame).round(2).to_string())
