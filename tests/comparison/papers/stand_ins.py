"""Generated tables that pass for the papers' data sets."""

import numpy as np
import pandas as pd

from fs_automl.comparison.papers.datasets import DATASETS


def stand_in(name):
    """Random digits with the named set's shape and class counts. Labels count from 1, the largest class."""
    known = DATASETS[name]
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(np.arange(len(known.class_counts)) + 1, known.class_counts))
    X = pd.DataFrame(rng.integers(0, 10, (len(y), known.n_features))).add_prefix("x")
    return X, pd.Series(y, name="label")
