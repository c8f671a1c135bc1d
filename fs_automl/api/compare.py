"""Compare algorithms on data sets or on functions."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from fs_automl.api.common import dataset_of
from fs_automl.api.comparisons import Job, Location, data_files, dataset_name
from fs_automl.comparison.plan import Plan
from fs_automl.comparison.result import Comparison
from fs_automl.comparison.table_case import Sample
from fs_automl.data.files.loading import load_dataset
from fs_automl.options import Role, options_with
from fs_automl.selection.task import wants_regression

_BUNDLED = ("breast_cancer", "wine")


def compare(
    algos: Any = None,
    data: Any = None,
    *,
    target: str | int | None = None,
    dialect: Mapping[str, Any] | None = None,
    drop: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    functions: Any = None,
    dimensions: int = 30,
    runs: int = 10,
    outer_folds: int = 5,
    n_trials: int = 0,
    objective: str = "fitness",
    equal: str = "evaluations",
    reference: str | None = None,
    output: Location | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    random_state: Any = 0,
    track: bool = True,
    experiment: str | None = None,
    run_name: str | None = None,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Run each algorithm on each problem several times, at equal evaluations and on the same splits.

    Random search takes part in every comparison, and on data sets so does keeping all features.

    Parameters
    ----------
    algos : names or `Algorithm`s; by default the five papers'. Or a dict of labels to either, or to a dict
        with `algo` and any of `algo_params`, `n_trials`, `estimator`, `n_neighbors`, `weights`, `guide` and
        `consensus`.
    data : a file, a folder, a name that `load_dataset` knows, an (X, y) pair, a list of these, or a dict of
        labels to these. By default, two of scikit-learn's tables.
    target, dialect : the label's column and the other arguments of `load_dataset`, for every file.
    drop, groups, sample_weight : as in `tune`, for every data set.
    functions : in place of `data`: "f1" to "f13", "f1-shifted" and so on, "all", a (callable, bounds) pair,
        a list of these, or a dict of labels to these.
    dimensions : of the named functions.
    runs : of each algorithm on each problem. Each has its own seed and holds out its own fold.
    outer_folds : each run holds out one of this many folds. With 0, every run searches all rows.
    n_trials : tune each algorithm's own parameters with this many trials, on the rows that its run searches.
    objective : what tuning minimises: the search's "fitness", or the same on "validation" rows.
    equal : "iterations" counts the budget as the papers do, which gives some algorithms more evaluations.
    reference : the label that is tested against each rival. By default, the first.
    output : a folder for the finished runs, tables, plots and report. Give it again to resume, or to add
        runs, algorithms or problems.
    n_jobs, scheduler : local processes, or the address of a Dask cluster.
    track, experiment, run_name : whether and where MLflow records the comparison.
    **options : `FeatureSelector`'s, shared by all. The budget is `max_evaluations`, or else `population` x
        `iterations`. From a list of `n_neighbors`, each run takes the best with all features.

    Examples
    --------
    >>> result = compare(["abba", "pso"], "wine", runs=2, iterations=5, n_jobs=1, track=False, progress=False)
    >>> list(result.table("test_score"))
    ['abba', 'pso', 'random', 'all features']
    """
    samples = None
    roles = {"drop": drop, "groups": groups, "sample_weight": sample_weight}
    if functions is None:
        roles |= {name: options.pop(name) for name in options_with(Role.NAMES_COLUMNS) if name in options}
        roles = options | roles | {"task": options.get("task") or _task_of(algos)}
        sources = _sources(_BUNDLED if data is None else data)
        reading = {"target": target, **(dialect or {})}
        samples = {name: _sample(name, source, reading, roles) for name, source in sources.items()}
    elif given := [
        name for name, value in (roles | {"data": data, "target": target}).items() if value is not None
    ]:
        raise ValueError(f"{given[0]} is no option for a comparison on functions.")
    plan = Plan.of(
        algos,
        samples,
        functions=functions,
        dimensions=dimensions,
        runs=runs,
        outer_folds=outer_folds,
        n_trials=n_trials,
        objective=objective,
        equal=equal,
        reference=reference,
        random_state=random_state,
        **options,
    )
    job = Job("compare", run_name or "compare", experiment, output, n_jobs, scheduler, track, progress)
    return job.run({"": plan}, lambda comparisons: comparisons[0])


def _sources(data: Any) -> dict[str, Any]:
    if isinstance(data, Mapping):
        return {str(label): source for label, source in data.items()}
    sources = list(_listed(data))
    pairs = sum(map(_is_pair, sources))
    names = [
        dataset_name(source) if not _is_pair(source) else "data" if pairs == 1 else f"data {number}"
        for number, source in enumerate(sources, 1)
    ]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(
            f"Two data sets are named {twice[0]!r}. Rename one, or give a dict of labels to them."
        )
    return dict(zip(names, sources, strict=True))


def _listed(data: Any) -> Iterator[Any]:
    if isinstance(data, (list, tuple)) and not _is_pair(data):
        for item in data:
            yield from _listed(item)
    elif _is_source(data) and Path(str(data)).expanduser().is_dir() and not str(data).endswith(".parquet"):
        if not (files := data_files(data)):
            raise ValueError(f"There is no data file in {data}.")
        yield from files
    else:
        yield data


def _is_source(data: Any) -> bool:
    return isinstance(data, (str, int, PathLike))


def _is_pair(data: Any) -> bool:
    return isinstance(data, tuple) and len(data) == 2 and not (_is_source(data[0]) or _is_pair(data[0]))


def _sample(name: str, source: Any, reading: dict[str, Any], roles: dict[str, Any]) -> Sample:
    try:
        if not (_is_pair(source) or _is_source(source)):
            raise ValueError("a data set is a file, a name or an (X, y) tuple.")
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as assumed:
            X, y = source if _is_pair(source) else load_dataset(source, **reading)
            data, options = dataset_of(X, y, roles)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
    notes = [str(note.message).removeprefix(f"{Path(str(source)).name}: ") for note in assumed]
    own = {option: options[option] for option in options_with(Role.NAMES_COLUMNS) if option in options}
    return Sample(replace(data, notes=(*notes, *data.notes)), own)


def _task_of(algos: Any) -> str | None:
    """The task that the competitors' own estimators call for, if any does."""
    specs = algos.values() if isinstance(algos, Mapping) else ()
    wanted = {
        wants_regression(spec.get("estimator"), None, None) for spec in specs if isinstance(spec, Mapping)
    }
    if {True, False} <= wanted:
        raise ValueError("The estimators disagree on the task: give task, or estimators of one kind.")
    return "regression" if True in wanted else "classification" if False in wanted else None
