"""The folds that every selector gets, and the file that keeps what it chose on them."""

import csv
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.preprocessing import MinMaxScaler

RESULTS = Path(__file__).parent / "results"
DUPLICATES = {"wdbc", "vote"}  # the same data as breastew and congressew
FOLDS = 15


def tables(folder):
    """Each CSV file's features and last column, by name in alphabetical order."""
    paths = {path.name.split(".")[0]: path for path in Path(folder).glob("*.csv*")}
    frames = {name: pd.read_csv(paths[name]) for name in sorted(paths.keys() - DUPLICATES)}
    return {name: (f.iloc[:, :-1].to_numpy(float), f.iloc[:, -1].to_numpy()) for name, f in frames.items()}


def fold(X, y, number):
    """Scaled training rows, in a seeded order because files are sorted by class, and test rows."""
    kind = RepeatedKFold if y.dtype.kind == "f" else RepeatedStratifiedKFold
    with warnings.catch_warnings(action="ignore"):  # about classes of two rows
        train, test = list(kind(n_splits=5, n_repeats=3, random_state=0).split(X, y))[number]
    train = np.random.default_rng(number).permutation(train)
    scaler = MinMaxScaler().fit(X[train])
    return scaler.transform(X[train]), y[train], scaler.transform(X[test]), y[test]


def kept(method):
    """(data set, fold) -> (mask, CPU seconds, *tuned k), for the folds that `method` has run."""
    path = RESULTS / f"{method}.csv"
    if not path.exists():
        return {}
    with path.open(newline="") as file:
        return {
            (name, int(number)): (_unpack(mask, int(size)), float(seconds), *map(int, k))
            for name, number, seconds, size, mask, *k in csv.reader(file)
        }


def run(method, select, name, X, y, folds):
    """Select on each of the first `folds` folds that has no result yet. `select` may give a k too."""
    done = kept(method)
    for number in (number for number in range(folds) if (name, number) not in done):
        X_train, y_train, _, _ = fold(X, y, number)
        started = time.process_time()
        chosen = select(X_train, y_train, number)
        mask, *k = chosen if isinstance(chosen, tuple) else [np.asarray(chosen, bool)]
        row = (
            name,
            number,
            f"{time.process_time() - started:.2f}",
            len(mask),
            np.packbits(mask).tobytes().hex(),
            *k,
        )
        with (RESULTS / f"{method}.csv").open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(row)


def _unpack(text, size):
    return np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8), count=size).astype(bool)
