import time

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import minmax_scale


def table(rows, columns, classes=2):
    informative = min(columns // 2, 20)
    X, y = make_classification(
        rows, columns, n_informative=informative, n_classes=classes, n_clusters_per_class=1, random_state=0
    )
    return minmax_scale(X), y, list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))


def random_masks(count, columns, share):
    size = max(1, round(share * columns))
    return np.random.default_rng(0).random((count, columns)).argsort(axis=1) < size


def seconds(function, at_least=0.3):
    """The quickest of several calls after a first that warms up, in CPU time."""
    function()
    times = []
    while len(times) < 2 or sum(times) < at_least:
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def in_turns(functions, turns=3):
    """`seconds` for each, taking turns, so that a slow spell of the host hits all alike."""
    return np.min([[seconds(function, 0.1) for function in functions] for _ in range(turns)], axis=0)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))
