"""python -m benchmarks.dependence [--seeds N] [--data FOLDER] [--speed]"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.dependence import tables
from fs_automl import load_dataset
from fs_automl.data.preparation import prepare

SHAPES = [(569, 30), (5_000, 50), (400_000, 50), (200, 50_000)]


def finding_rates(seeds: int) -> None:
    """For each kind of generated table, the number of seeds on which the default splits change."""
    kinds = {
        "dependent": [*tables.GROUPED, tables.smote, *tables.DRIFTING],
        "independent": tables.INDEPENDENT,
    }
    for kind, makers in kinds.items():
        for make in makers:
            # The tests use the first seeds.
            datasets = (prepare(*make(np.random.default_rng(100 + seed))[:2]) for seed in range(seeds))
            changed = sum(any("overrule" in note for note in data.notes) for data in datasets)
            print(f"{kind:12} {make.__name__:30} {changed:3} of {seeds}")


def findings(folder: Path) -> None:
    """What is found in each CSV file of a folder whose last column is the target."""
    for path in sorted(folder.glob("*.csv*")):
        notes = prepare(*load_dataset(path, target=-1)).notes
        print(path.name, *(note for note in notes if "overrule" in note or "leak" in note))


def speed() -> None:
    """CPU seconds to prepare a table with the checks for dependent rows, and without them."""
    rng = np.random.default_rng(0)
    dense = (rng.normal(size=shape) for shape in SHAPES)
    for X in (*dense, sparse.random_array((5_000, 20_000), density=0.003, rng=rng)):
        y = rng.integers(2, size=X.shape[0])
        seconds = []
        for cv in (None, 5):
            started = time.process_time()
            prepare(X, y, cv=cv)
            seconds.append(time.process_time() - started)
        print(f"{X.shape!s:16} with {seconds[0]:.2f}  without {seconds[1]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if arguments.speed:
        speed()
    elif arguments.data:
        findings(arguments.data)
    else:
        finding_rates(arguments.seeds)
