"""Run a paper's experiments again."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from fs_automl.api.comparisons import Job, Location, data_files, dataset_name
from fs_automl.checks import seed_of
from fs_automl.comparison.papers.catalogue import paper_name
from fs_automl.comparison.papers.reproduction import Reproduction, Scope, folder_name
from fs_automl.comparison.table_case import Sample
from fs_automl.data.files.loading import load_dataset
from fs_automl.data.preparation import prepare

Names = str | Sequence[str] | None


def reproduce(
    paper: str,
    folder: Location | None = None,
    *,
    experiments: Names = None,
    view: str | None = None,
    datasets: Names = None,
    functions: Names = None,
    runs: int | None = None,
    iterations: int | None = None,
    target: str | int = -1,
    output: Location | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    random_state: Any = 0,
    track: bool = True,
    experiment: str | None = None,
    run_name: str | None = None,
    progress: bool = True,
) -> Reproduction:
    """Run a paper's protocol, and put each of its claims beside what was measured.

    Parameters
    ----------
    paper : "hs-ssa", "abba", "lrgoa", "iwccsca" or "izoa".
    folder : holds the paper's data sets, as `sonar.csv` and so on. Those that it lacks are named and skipped.
    experiments : some of "rivals", "classifiers", "functions" and "parameters", as far as the paper has them.
    view : "published" runs only the paper's own way. "fair" runs only at equal evaluations, on unseen rows
        or with the functions' optima shifted. By default both run.
    datasets, functions, runs, iterations : to run less than the paper did. The result says so.
    target : the label's column in every file. By default the last.

    The other parameters are those of `compare`.
    """
    scope = Scope(
        paper_name(paper), _names(experiments), view, _names(datasets), _names(functions), runs, iterations
    )
    samples = _samples(scope, folder, target)
    plans = scope.plans(samples, seed_of(random_state))
    name = run_name or f"reproduce {scope.paper}"
    return Job("reproduce", name, experiment, output, n_jobs, scheduler, track, progress).run(
        {folder_name(part): plan for part, plan in plans.items()},
        lambda done: Reproduction(
            scope.paper, dict(zip(plans, done, strict=True)), notes=scope.notes(samples)
        ),
    )


def _names(names: Names) -> list[str] | None:
    return [name.lower() for name in ([names] if isinstance(names, str) else names)] if names else None


def _samples(scope: Scope, folder: Location | None, target: str | int) -> dict[str, Sample]:
    wanted = scope.wanted_datasets
    if not wanted:
        return {}
    files = {} if folder is None else {dataset_name(file).lower(): file for file in data_files(folder)}
    if not (found := [name for name in wanted if name in files]):
        raise ValueError(
            f"{scope.paper} needs a folder with at least one of its data sets, named as in {wanted[0]}.csv: "
            f"{', '.join(wanted)}. docs/papers.md says where to get them."
        )
    return {name: _sample(*load_dataset(files[name], target)) for name in found}


def _sample(X: pd.DataFrame, y: pd.Series) -> Sample:
    """Constant columns stay, since the papers count their reduction from the whole table."""
    return Sample(prepare(X, y, keep=list(X.columns[X.nunique() < 2])))
