"""The five papers' algorithms against random search, and tuned. OUTPUT keeps the runs, so both resume.

The results are in benchmarks/papers/README.md.

python -m benchmarks.algorithms random FOLDER OUTPUT
python -m benchmarks.algorithms tuning FOLDER OUTPUT
"""

import sys

import pandas as pd

from benchmarks.generalisation.protocol import tables
from fs_automl import compare
from fs_automl.algorithms.registry import PAPER_ALGORITHMS
from fs_automl.stats.significance import holm, signed_rank
from fs_automl.tracking.comparison.sheets import Sheet

FEWEST_FEATURES = 20
SHARED = {"scoring": "accuracy", "cv": 5, "scale": "minmax", "n_neighbors": 5, "track": False}
TUNING = SHARED | {"outer_folds": 0, "max_rows": 200, "max_evaluations": 1500}


def wide_tables(folder):
    return {name: (X, y) for name, (X, y) in tables(folder).items() if X.shape[1] >= FEWEST_FEATURES}


def contrasts(result, pairs):
    """On how many sets the first of each pair has the better mean fitness, and whether that is chance."""
    fitness = result.table("fitness")
    tests = holm(
        [signed_rank(fitness[ours], fitness[theirs], higher_is_better=False) for ours, theirs in pairs]
    )
    return pd.DataFrame(
        {
            "algorithm": ours,
            "better/tied/worse": f"{test.wins}/{test.ties}/{test.losses}",
            "fitness": fitness[ours].mean(),
            "difference": test.difference,
            "p": test.p_value,
            "worse on": ", ".join(fitness.index[fitness[ours] > fitness[theirs] + 1e-12]),
        }
        for (ours, theirs), test in zip(pairs, tests, strict=True)
    )


def against_random(folder, output):
    result = compare(PAPER_ALGORITHMS, wide_tables(folder), runs=5, max_rows=500, output=output, **SHARED)
    print(
        Sheet.of(
            "Against random search", contrasts(result, [(a, "random") for a in PAPER_ALGORITHMS])
        ).markdown()
    )
    print(result)


def tuning(folder, output):
    """Each algorithm is tuned once on each set, and then runs on seeds, and so on splits, that are new."""
    tuned = {f"{name} tuned": {"algo": name, "n_trials": 20} for name in PAPER_ALGORITHMS}
    algos = {name: name for name in PAPER_ALGORITHMS} | tuned
    data = wide_tables(folder)
    result = compare(algos, data, runs=10, output=output, **TUNING)
    pairs = list(zip(tuned, PAPER_ALGORITHMS, strict=True))
    print(Sheet.of("Tuned against default", contrasts(result, pairs)).markdown(), flush=True)
    gains = pd.DataFrame([gains_alone(result, name, data[name]) for name in data]).fillna(0)
    table = gains.agg(["mean", "sem"]).T.sort_index().reset_index()
    print(Sheet.of("Gain in fitness from one tuned value alone", table).markdown())


def gains_alone(result, problem, data, runs=3):
    """What each tuned value gains with the other parameters at their defaults, on the same splits."""
    algos = {}
    for row in result.tunings[result.tunings["problem"] == problem].itertuples():
        algo = row.algorithm.removesuffix(" tuned")
        if row.value != result.algorithms[algo][row.parameter]:
            algos[f"{algo} {row.parameter}"] = {"algo": algo, "algo_params": {row.parameter: row.value}}
    alone = compare(algos, data, runs=runs, progress=False, **TUNING).table("fitness").iloc[0]
    first = result.runs[(result.runs["problem"] == problem) & (result.runs["run"] < runs)]
    default = first.groupby("algorithm")["fitness"].mean()
    return {label: default[entry["algo"]] - alone[label] for label, entry in algos.items()}


if __name__ == "__main__":
    {"random": against_random, "tuning": tuning}[sys.argv[1]](*sys.argv[2:])
