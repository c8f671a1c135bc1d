"""Plant ten columns in generated and real designs, and count what a selector finds at a rate of 0.1.

IPSS needs scikit-learn before 1.8, so run it from an environment of its own.
Results are kept, so a run resumes.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parent / "results"
FDR = 0.1
PLANTED = 10
GENERATED = "generated"
NOISE = "noise"
FIELDS = ["design", "target", "seed", "named", "true", "groups", "true_groups", "seconds"]


def problem(design, target, seed, folder):
    """A standardised table, a target whose noise is 0.7 of its signal's spread, and the planted columns."""
    rng = np.random.default_rng(seed)
    if design in (GENERATED, NOISE):
        X = rng.normal(size=(300, 1000))
        for column in range(1, 1000):  # Neighbours have a correlation of 0.5.
            X[:, column] = 0.5 * X[:, column - 1] + np.sqrt(0.75) * X[:, column]
    else:
        X = pd.read_csv(next(Path(folder).glob(f"{design}.csv*"))).iloc[:, :-1].to_numpy(float)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    planted = rng.choice(X.shape[1], PLANTED, replace=False)
    signal = X[:, planted] @ rng.choice([-1, 1], PLANTED)
    y = signal + 0.7 * signal.std() * rng.normal(size=len(X))
    if design == NOISE:
        y = rng.normal(size=len(X))
        planted = []
    return X, (y > np.median(y)).astype(int) if target == "classes" else y, set(planted)


def ours(X, y, seed):
    from fs_automl import StabilitySelector

    return StabilitySelector(FDR, random_state=seed).fit(pd.DataFrame(X), y).groups_


def ipss_lasso(X, y, seed):
    from ipss import ipss

    np.random.seed(seed)  # noqa: NPY002  IPSS draws from the global state.
    return [[column] for column in ipss(X, y, selector="l1", target_fdr=FDR)["selected_features"]]


SELECTORS = {"ours": ours, "ipss": ipss_lasso}


def kept(selector):
    path = RESULTS / f"{selector}.csv"
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=FIELDS)


def run(selector, design, target, seed, folder):
    done = kept(selector)
    if ((done.design == design) & (done.target == target) & (done.seed == seed)).any():
        return
    X, y, planted = problem(design, target, seed, folder)
    started = time.process_time()
    groups = SELECTORS[selector](X, y, seed)
    seconds = round(time.process_time() - started, 2)
    named = {group[0] for group in groups if len(group) == 1}
    true_groups = sum(bool(planted.intersection(group)) for group in groups)
    done.loc[len(done)] = (
        design,
        target,
        seed,
        len(named),
        len(named & planted),
        len(groups),
        true_groups,
        seconds,
    )
    RESULTS.mkdir(exist_ok=True)
    done.to_csv(RESULTS / f"{selector}.csv", index=False)


def report(selector):
    """A wrong twin that is named counts as false. A group is true if it holds a planted column."""
    runs = kept(selector)
    figures = {
        "false share": (runs.named - runs.true) / runs.named.clip(lower=1),
        "power": runs.true / PLANTED,
        "with groups: false share": (runs.groups - runs.true_groups) / runs.groups.clip(lower=1),
        "with groups: power": runs.true_groups / PLANTED,
        "empty": runs.groups == 0,
        "seconds": runs.seconds,
    }
    groups = pd.DataFrame(figures).astype(float).groupby([runs.design, runs.target])
    return f"{selector}\n{groups.mean().assign(runs=groups.size()).round(2).to_string()}"


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.stability", description=__doc__)
    parser.add_argument("selector", choices=SELECTORS)
    parser.add_argument("--folder", help="CSV files of numbers, whose last column is left out")
    parser.add_argument("--designs", nargs="+", default=[], help=f'"{GENERATED}", "{NOISE}" or files\' names')
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for seed in options.seeds:
        for design in options.designs:
            for target in ("numbers", "classes"):
                run(options.selector, design, target, seed, options.folder)
    print(report(options.selector))


if __name__ == "__main__":
    main()
