"""The compact form of the papers' results: a row for each run, without its curve and its columns."""

from pathlib import Path

import pandas as pd

from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.protocol import VIEWS
from fs_automl.comparison.papers.reproduction import folder_name, iterations_of
from fs_automl.comparison.papers.verdicts import Verdicts, tidy_runs
from fs_automl.comparison.store import FILE_NAME, Store

FOLDER = Path(__file__).with_name("results")


def keep(output):
    """Take every finished run from the stores under `output`. Other experiments' results stay as they are."""
    for name, paper in PAPERS.items():
        parts = dict(list(load(name).runs.groupby(["experiment", "view"])))
        for part in ((experiment, view) for experiment in paper.experiments for view in VIEWS):
            folder = Path(output, name, folder_name(part))
            if (folder / FILE_NAME).exists() and (store := Store(folder)).finished:
                parts[part] = tidy_runs(store.runs(), *part, iterations_of(store.settings))
        if not parts:
            continue
        runs = pd.concat(parts.values()).sort_values(["experiment", "view", "problem", "algorithm", "run"])
        runs["cpu_seconds"] = runs["cpu_seconds"].round(3)
        runs.to_csv(FOLDER / f"{name}.csv.xz", index=False, float_format="%.12g")


def load(paper):
    """The kept runs of one paper, ready to be judged."""
    return Verdicts(paper, pd.read_csv(FOLDER / f"{paper}.csv.xz"))
