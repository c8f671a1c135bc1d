"""Run a paper's experiments again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fs_automl.api.comparisons import ComparisonJob
from fs_automl.api.fetch import cache_folder
from fs_automl.api.sources import data_files, dataset_name
from fs_automl.checks import seed_of
from fs_automl.comparison.papers.catalogue import PAPERS, paper_name
from fs_automl.comparison.papers.datasets import DATASETS, check_dataset
from fs_automl.comparison.papers.planning import ReproductionPlan
from fs_automl.comparison.papers.reproduction import Reproduction, folder_name
from fs_automl.comparison.resuming import Location
from fs_automl.comparison.table_case import Sample
from fs_automl.data.dataset import Dataset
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
    """Run a paper's protocol, and judge each of its claims by what was measured.

    Whatever runs less than the paper did is a cut. The result states it, and a claim that it touches is
    "not settled".

    Parameters
    ----------
    paper : {"hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"}
        A paper goes by its algorithm's name.
    folder : str or path-like, default=None
        Holds the paper's data sets, as `sonar.csv` and so on. None is the cache that `fetch_datasets` fills.
        A set with the wrong rows, columns or class counts is refused, and a missing one is skipped.
    experiments : str or list of str, default=None
        Some of "rivals", "classifiers", "functions" and "parameters", as far as the paper has them.
    view : {"published", "fair"}, default=None
        "published" runs as the paper did, and like for like. "fair" runs like for like on unseen rows, or
        with the functions' optima shifted. None runs both.
    datasets, functions : str or list of str, default=None
        Run only on these.
    runs, iterations : int, default=None
        In place of the paper's numbers.
    target : str or int, default=-1
        The label's column in every file.
    output, n_jobs, scheduler, random_state, track, experiment, run_name, progress
        As in `compare`.

    Returns
    -------
    result : Reproduction
        Print it for the verdicts. Its `claims` has them as a table.
    """
    paper = paper_name(paper)
    plan = ReproductionPlan(
        paper, _names(experiments), view, _names(datasets), _names(functions), runs, iterations
    )
    files = _files(paper, plan.wanted_datasets, folder)
    samples = {name: _sample(name, file, target, PAPERS[paper].options["cv"]) for name, file in files.items()}
    missing = [name for name in plan.wanted_datasets if name not in files]
    notes = [f"Not in the folder: {', '.join(missing)}."] if missing else []
    notes += [f"{name}: {note}" for name, sample in samples.items() for note in sample.data.notes]
    notes += PAPERS[paper].notes

    parts = plan.comparisons(samples, seed_of(random_state))
    name = run_name or f"reproduce {paper}"
    job = ComparisonJob("reproduce", name, experiment, output, n_jobs, scheduler, track, progress)
    return job.run(
        {folder_name(part): comparison for part, comparison in parts.items()},
        lambda done: Reproduction(paper, dict(zip(parts, done, strict=True)), notes=notes),
    )


def _names(names: Names) -> list[str] | None:
    return [name.lower() for name in ([names] if isinstance(names, str) else names)] if names else None


def _files(paper: str, wanted: list[str], folder: Location | None) -> dict[str, Path]:
    """The files of those of the wanted sets that the folder has."""
    if not wanted:
        return {}
    has_no_folder = folder is None and not cache_folder().is_dir()
    found = [] if has_no_folder else data_files(cache_folder() if folder is None else folder)
    by_name = {dataset_name(file).lower(): file for file in found}
    if not by_name.keys() & set(wanted):
        raise ValueError(
            f"{paper} needs a folder with at least one of its data sets, named as in {wanted[0]}.csv: "
            f"{', '.join(wanted)}. To get them, run: fs-automl fetch {paper}"
        )
    return {name: by_name[name] for name in wanted if name in by_name}


def _sample(name: str, file: Path, target: str | int, cv: Any) -> Sample:
    """Read and check one set. It keeps all the paper's columns, and has the paper's own splits."""
    X, y = load_dataset(file, target)
    notes: list[str] = []
    try:
        if X.shape[1] > DATASETS[name].n_features:
            # Some copies have an identifier, or repeat the label.
            left_out = prepare(X, y, keep=list(X.columns[X.nunique() < 2]), cv=cv).left_out
            notes += [f"Left out {column!r}: {reason}." for column, reason in left_out.items()]
            X = X.drop(columns=list(left_out))
        notes += check_dataset(name, X, y)
    except ValueError as error:
        raise ValueError(f"{file} is not the papers' {name}: {error}") from error
    data = Dataset.of(X, y, regression=False, cv=cv)
    return Sample(replace(data, notes=(*notes, *data.notes)))
