"""The folds that every selector gets, the two models that judge its columns, and the files of results.

A selector is a function ``select(X, y, sizes, seed)`` that returns, for each size, the positions of that many
columns. `X` is a data frame whose text columns are categories; `y` holds class codes, or floats.
"""

import csv
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

RESULTS = Path(__file__).parent / "results"
SIZES = (5, 12)
MAX_TRAINING_ROWS = 5000
FEW_ROWS = 1000
"""Scores on smaller tables are noisy, so these get three rounds of three folds instead of one."""
DESIGN_TABLES = ("alzheimer", "ames", "bank32nh", "caravan", "churn", "grants", "leaves", "tox171")
"""The tables that the methods were designed on. All others are held out."""
FIELDS = ("table", "rows", "fold", "size", "seconds", "score", "columns")


def table_paths(folder):
    """The CSV files of a folder, by name in alphabetical order."""
    return {path.name.split(".")[0]: path for path in sorted(Path(folder).glob("*.csv*"))}


def load(path):
    """The features, with text as categories, and the last column: class codes if it is text, else floats."""
    frame = pd.read_csv(path)
    X = frame.iloc[:, :-1]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number").columns, "category"))
    target = frame.iloc[:, -1]
    if pd.api.types.is_numeric_dtype(target):
        return X, target.to_numpy(float)
    return X, pd.factorize(target, sort=True)[0]


def is_regression(y):
    return y.dtype.kind == "f"


def folds(y):
    """Pairs of training and test rows. Training rows are shuffled, since files are often sorted by class."""
    kind = RepeatedKFold if is_regression(y) else RepeatedStratifiedKFold
    splitter = kind(n_splits=3, n_repeats=3 if len(y) < FEW_ROWS else 1, random_state=0)
    return [
        (np.random.default_rng(number).permutation(train)[:MAX_TRAINING_ROWS], test)
        for number, (train, test) in enumerate(splitter.split(y, y))
    ]


def linear_encoder():
    """Fill numbers with the median and standardise them; give each category's levels a 0/1 column."""
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_exclude="category")),
        (levels, make_column_selector(dtype_include="category")),
    )


def linear_model(y):
    return make_pipeline(linear_encoder(), Ridge(1.0) if is_regression(y) else LogisticRegression())


def boosting_model(y):
    import lightgbm  # The linear half of the benchmark runs without it.

    kind = lightgbm.LGBMRegressor if is_regression(y) else lightgbm.LGBMClassifier
    return kind(n_estimators=150, num_leaves=15, learning_rate=0.05, n_jobs=1, random_state=0, verbose=-1)


JUDGES = {"linear": linear_model, "boosting": boosting_model}


def judge(family, X, y, train, test, columns):
    """100 x ROC AUC or R² on the test rows, of the family's model fitted on the given columns."""
    X = X.iloc[:, np.sort(columns)].rename(columns=lambda name: f"c{X.columns.get_loc(name)}")
    model = JUDGES[family](y).fit(X.iloc[train], y[train])
    if is_regression(y):
        return 100 * r2_score(y[test], model.predict(X.iloc[test]))
    shares = model.predict_proba(X.iloc[test])
    areas = [roc_auc_score(y[test] == label, shares[:, at]) for at, label in enumerate(model.classes_)]
    return 100 * np.mean(areas)


def all_columns(X, y, sizes, seed):
    """The baseline, which ignores the sizes."""
    return [np.arange(X.shape[1])] * len(sizes)


def results(family, selector):
    """What a selector has scored so far, with a row for each table, fold and size."""
    path = RESULTS / f"{family}-{selector}.csv"
    return pd.read_csv(path, dtype={"columns": str}) if path.exists() else pd.DataFrame(columns=FIELDS)


def run(family, selector, select, table, X, y):
    """Select and judge on each fold that has no result yet. Seconds are CPU time, for all sizes together."""
    done = results(family, selector)
    done = set(done.fold[done.table == table])
    path = RESULTS / f"{family}-{selector}.csv"
    for number, (train, test) in enumerate(folds(y)):
        if number in done:
            continue
        started = time.process_time()
        subsets = select(X.iloc[train].reset_index(drop=True), y[train], SIZES, number)
        seconds = time.process_time() - started
        subsets = [tuple(sorted(map(int, subset))) for subset in subsets]
        scores = {subset: judge(family, X, y, train, test, subset) for subset in set(subsets)}
        RESULTS.mkdir(exist_ok=True)
        with path.open("a", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow(FIELDS)
            for size, subset in zip(SIZES, subsets, strict=True):
                columns = "all" if len(subset) == X.shape[1] else " ".join(map(str, subset))
                row = (table, len(y), number, size, f"{seconds:.2f}", f"{scores[subset]:.3f}", columns)
                writer.writerow(row)
