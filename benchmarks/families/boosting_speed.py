"""The booster's speed in CPU time, beside its peers: python -m benchmarks.families.boosting_speed [PART]"""

import argparse
import subprocess
import sys
import time
import warnings

import lightgbm
import pandas as pd
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from benchmarks.families.linear_speed import heading, one_large, planted, with_levels
from benchmarks.families.protocol import boosting_model
from benchmarks.speed.timing import in_turns, random_masks
from fs_automl import FeatureSelector, SubsetScorer
from fs_automl.models.boosting.estimators import BoostingClassifier, BoostingRegressor

OUR_SETTINGS = {
    "max_iter": 150,
    "learning_rate": 0.05,
    "max_leaf_nodes": 15,
    "min_samples_leaf": 20,
    "l2_regularization": 0.0,
    "min_gain": 0.0,
    "subsample": 1.0,
    "max_features": 1.0,
}
"""The benchmark's LightGBM, which gets our 63 bins in turn."""
LARGE = ("tall-numbers", "tall-classes", "32-classes", "300-classes", "many-levels")


def masks():
    heading("Table", "LightGBM, ms a mask", "Same settings, ms", "Times faster", "Scores")
    tables = {
        "5,000 x 30, numbers": planted(5000, 30, 0),
        "5,000 x 30, 2 classes": planted(5000, 30, 2),
        "500 x 30, 2 classes": planted(500, 30, 2),
        "6,000 x 24 with text, 2 classes": with_levels(2, 4),
    }
    for name, (X, y) in tables.items():
        X = pd.DataFrame(X)
        theirs = boosting_model(y).set_params(max_bin=63)
        kind = BoostingClassifier if isinstance(theirs, lightgbm.LGBMClassifier) else BoostingRegressor
        scorer = SubsetScorer(X, y, estimator=kind(**OUR_SETTINGS))
        (mask,) = random_masks(1, X.shape[1], 0.5)
        scores = {}

        def refit(X=X.loc[:, mask], y=y, theirs=theirs, scores=scores):
            scores["theirs"] = cross_val_score(theirs, X, y).mean()

        def score(scorer=scorer, mask=mask, scores=scores):
            scores["ours"] = scorer.scores(mask)

        slow, fast = 1e3 * in_turns([refit, score], 1)
        both = f"{scores['theirs']:.3f}, {scores['ours']:.3f}"
        print(f"| {name} | {slow:.0f} | {fast:.0f} | {slow / fast:.1f} | {both} |", flush=True)


def timed(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return time.process_time() - started, result


def shap_elimination(X, y):
    """The number of columns that probatus keeps."""
    from probatus.feature_elimination import ShapRFECV

    elimination = ShapRFECV(boosting_model(y), step=0.2, cv=5, scoring="roc_auc", n_jobs=1, random_state=0)
    return len(elimination.fit(pd.DataFrame(X), pd.Series(y)).get_reduced_features_set("best"))


def selection(X, y):
    return (
        FeatureSelector(estimator="boosting", scoring="roc_auc", random_state=0).fit(X, y).get_support().sum()
    )


def fits():
    heading("Table", "probatus, s", "`FeatureSelector`, s", "Times faster", "Kept")
    for select in (shap_elimination, selection):  # Neither is charged for imports and compiling.
        select(*planted(100, 10, 2))
    for rows, columns in ((5000, 30), (300, 100)):
        X, y = planted(rows, columns, 2)
        slow, theirs = timed(shap_elimination, X, y)
        fast, ours = timed(selection, X, y)
        cells = f"{slow:.1f} | {fast:.1f} | {slow / fast:.1f} | {theirs}, {ours}"
        print(f"| {rows:,} x {columns} | {cells} |", flush=True)


def large():
    """Each in a process of its own, whose peak memory includes the table and the imports."""
    heading("Case", "Table", "Kept", "Seconds", "Peak GB")
    for name in LARGE:
        subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)


PARTS = {"masks": masks, "fits": fits, "large": large}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join([*PARTS, *LARGE]))
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for part in parser.parse_args().parts or PARTS:
            PARTS[part]() if part in PARTS else one_large(part, "boosting")
