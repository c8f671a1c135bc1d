"""CPU seconds from a CSV file to the matrix that a search reads: python -m benchmarks.tables"""

import gc
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from fs_automl import load_dataset
from fs_automl.data.preparation import prepare
from fs_automl.models.encoder import TableEncoder


def tables(rng):
    for shape in ((569, 30), (400_000, 50), (200, 50_000)):
        yield "numbers", pd.DataFrame(rng.random(shape).round(4))
    levels = np.array([f"level {number}" for number in range(10_000)], object)
    yield (
        "text, 10 to 10,000 levels",
        pd.DataFrame(levels[rng.integers(0, [10, 100, 1000, 10_000] * 3, (100_000, 12))]),
    )
    yield "text, 3 levels", pd.DataFrame(rng.choice(["AA", "AG", "GG"], (200, 2000)))


def timed(function, *arguments):
    gc.collect()  # what earlier steps left
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main():
    rng = np.random.default_rng(0)
    print("| Table | `pandas.read_csv` | `load_dataset` | Leaving columns out | Encoding |")
    print("|---|---|---|---|---|")
    for kind, frame in tables(rng):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            labels = pd.Series(rng.integers(0, 2, len(frame)), name="y")
            csv.write_csv(pa.Table.from_pandas(frame.add_prefix("c").join(labels)), path)
            _, reference = timed(pd.read_csv, path)
            (X, y), reading = timed(load_dataset, path, "y")
        data, preparing = timed(prepare, X, y)
        _, encoding = timed(TableEncoder().fit_transform, data.X)
        seconds = " | ".join(f"{figure:.3f}" for figure in (reference, reading, preparing, encoding))
        print(f"| {X.shape[0]:,} x {X.shape[1]:,} {kind} | {seconds} |", flush=True)


if __name__ == "__main__":
    main()
