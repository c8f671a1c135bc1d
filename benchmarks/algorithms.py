"""The figures of docs/papers.md that `reproduce` does not give. OUTPUT keeps the runs, so both resume.

python -m benchmarks.algorithms random FOLDER OUTPUT
python -m benchmarks.algorithms tuning FOLDER OUTPUT
"""

import sys

import pandas as pd

from benchmarks.generalisation.protocol import tables
from fs_automl import compare
from fs_automl.studies.comparison.entrants import HEADLINERS
from fs_automl.studies.statistics import holm, signed_rank
from fs_automl.tracking.comparison.sheets import Sheet

FEWEST_FEATURES = 20


def compare_on_wide_tables(algos, folder, output, **options):
    data = {name: (X, y) for name, (X, y) in tables(folder).items() if X.shape[1] >= FEWEST_FEATURES}
    return compare(algos, data, scoring="accuracy", output=output, track=False, **options)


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
    result = compare_on_wide_tables(HEADLINERS, folder, output, runs=5, max_rows=500)
    print(
        Sheet.of("Against random search", contrasts(result, [(a, "random") for a in HEADLINERS])).markdown()
    )
    print(result)


def tuning(folder, output):
    """Each algorithm is tuned once on each set, and then runs on seeds, and so on splits, that are new."""
    tuned = {f"{name} tuned": {"algo": name, "n_trials": 20} for name in HEADLINERS}
    algos = {name: name for name in HEADLINERS} | tuned
    options = {"runs": 10, "outer_folds": 0, "max_rows": 200, "max_evaluations": 1500}
    result = compare_on_wide_tables(algos, folder, output, **options)
    pairs = list(zip(tuned, HEADLINERS, strict=True))
    print(Sheet.of("Tuned against default", contrasts(result, pairs)).markdown())
    importance = result.tunings.groupby(["algorithm", "parameter"])["importance"].mean()
    for label in tuned:
        shares = importance[label].sort_values(ascending=False)
        print(f"{label}: {', '.join(f'{name} {share:.2f}' for name, share in shares.items())}")


if __name__ == "__main__":
    {"random": against_random, "tuning": tuning}[sys.argv[1]](*sys.argv[2:])
