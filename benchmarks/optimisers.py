"""The algorithms' own time, and other readings of their rules, as in benchmarks/papers/README.md.

python -m benchmarks.optimisers overhead
python -m benchmarks.optimisers hidden
python -m benchmarks.optimisers rules FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from fs_automl import FeatureSelector
from fs_automl.algorithms import ALGORITHMS, SigmoidAlgorithm, get_algorithm
from fs_automl.algorithms.izoa import ImprovedZebra
from fs_automl.algorithms.lrgoa import LearningGrasshopper
from fs_automl.algorithms.registry import PAPER_ALGORITHMS
from fs_automl.algorithms.thresholded import THRESHOLDED
from fs_automl.search.constraints import Constraints
from fs_automl.search.driver import Budget, minimise
from fs_automl.search.subsets import SubsetProblem

FIVE = {name: ALGORITHMS[name] for name in PAPER_ALGORITHMS}
EVALUATIONS = 3000
MOST_ROWS = 200
MODEL = {"scoring": "accuracy", "cv": 5, "scale": "minmax", "n_neighbors": 5}
SEEDS = range(100, 105)


class CentredZebra(ImprovedZebra):
    encoding = "centred"


class OneFlipGrasshopper(LearningGrasshopper):
    half_width = SigmoidAlgorithm.half_width


OTHER_READINGS = {
    "hs-ssa, threshold at 0.5": THRESHOLDED["hs-ssa"],
    "abba, entropy over all bats": get_algorithm("abba", {"entropy_divisor": "population"}),
    "lrgoa, no step": get_algorithm("lrgoa", {"step_gain": 0}),
    "lrgoa, B = ln D, gain 1": OneFlipGrasshopper(step_gain=1),
    "izoa, threshold at 0": CentredZebra(),
}


def find_hidden_mask(algorithm, width, ones, seed):
    """Return the bits left wrong, and the CPU microseconds an evaluation spent outside the loss."""
    rng = np.random.default_rng(seed)
    in_loss = []
    hidden = rng.permutation(width) < ones
    merit = rng.random(width)

    def loss(masks):
        started = time.process_time()
        wrong = (masks != hidden).mean(axis=1)
        in_loss.append(time.process_time() - started)
        return wrong

    started = time.process_time()
    problem = SubsetProblem(algorithm, loss, Constraints(width), lambda: merit, alpha=1)
    outcome = minimise(algorithm, problem, Budget(max_evaluations=EVALUATIONS), rng)
    outside = time.process_time() - started - sum(in_loss)
    return (outcome.solution != hidden).sum(), outside / EVALUATIONS * 1e6


def overhead():
    def least(algorithm, width, repeats):
        return min(find_hidden_mask(algorithm, width, width // 3, seed)[1] for seed in range(repeats))

    repeats = {60: 20, 7000: 2, 50_000: 1}
    return pd.DataFrame({d: {name: least(a, d, n) for name, a in FIVE.items()} for d, n in repeats.items()})


def hidden():
    def distance(algorithm, width, ones):
        return np.mean([find_hidden_mask(algorithm, width, ones, seed)[0] for seed in SEEDS])

    algorithms = FIVE | {name: ALGORITHMS[name] for name in ("sfe", "random")}
    cases = (40, 20), (300, 60), (2000, 20)
    return pd.DataFrame(
        {f"{k} of {d}": {n: distance(a, d, k) for n, a in algorithms.items()} for d, k in cases}
    )


def rules(folder):
    """Mean fitness x 100 on each table of 20 or more features. The label is its last column."""
    algorithms = {"random": ALGORITHMS["random"]} | FIVE | OTHER_READINGS
    means = {}
    for path in sorted(Path(folder).glob("*.csv*")):
        table = pd.read_csv(path).sample(frac=1, random_state=1)[:MOST_ROWS]
        if table.shape[1] > 20 and not path.name.startswith("wdbc"):  # breastew holds the same rows
            data = FeatureSelector(**MODEL).dataset(table.iloc[:, :-1], table.iloc[:, -1])
            means[path.name.split(".")[0]] = {name: _fitness(a, data) for name, a in algorithms.items()}
    result = 100 * pd.DataFrame(means)
    return result.assign(mean=result.mean(axis=1), beats_random=(result < result.loc["random"]).sum(axis=1))


def _fitness(algorithm, data):
    selectors = (
        FeatureSelector(algorithm, max_evaluations=EVALUATIONS, random_state=seed, **MODEL) for seed in SEEDS
    )
    return np.mean([selector.fit_dataset(data).fitness_ for selector in selectors])


if __name__ == "__main__":
    part, *arguments = sys.argv[1:]
    print({"overhead": overhead, "hidden": hidden, "rules": rules}[part](*arguments).round(2).to_string())
