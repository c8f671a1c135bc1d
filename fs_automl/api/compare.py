"""Compare algorithms on data sets or on functions."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fs_automl.api.common import dataset_of
from fs_automl.api.comparisons import ComparisonJob
from fs_automl.api.sources import is_pair, is_source, named_sources
from fs_automl.comparison.plan import ComparisonPlan
from fs_automl.comparison.result import Comparison
from fs_automl.comparison.resuming import Location, former_defaults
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
    algos : str, Algorithm, list or dict, default=None
        The algorithms. None is the five papers'. A dict maps labels to names, to instances, or to dicts with
        `algo` and any of `algo_params`, `n_trials`, `estimator`, `estimator_params`, `n_neighbors`,
        `weights`, `guide` and `consensus`.
    data : str, path-like, tuple, list or dict, default=None
        A file, a folder, a name that `load_dataset` knows, an (X, y) tuple, a list of these, or a dict of
        labels to these. None is two of scikit-learn's tables.
    target : str or int, default=None
        The label's column in every file.
    dialect : dict, default=None
        The other arguments of `load_dataset`, for every file.
    drop : list, default=None
        Columns to leave out of every data set.
    groups, sample_weight : str or array-like, default=None
        As in `tune`, for every data set.
    functions : str, tuple, list or dict, default=None
        In place of `data`: "f1" to "f13", "f1-shifted" and so on, "all", a (callable, bounds) tuple, a list
        of these, or a dict of labels to these.
    dimensions : int, default=30
        Of the named functions.
    runs : int, default=10
        Of each algorithm on each problem. Each has its own seed and holds out its own fold.
    outer_folds : int, default=5
        Each run holds out one of this many folds. With 0, every run searches all rows.
    n_trials : int, default=0
        Tune each algorithm's own parameters with this many trials, on the rows that its run searches.
    objective : {"fitness", "validation"}, default="fitness"
        What tuning minimises: the search's fitness, or the same on rows that the search did not see.
    equal : {"evaluations", "iterations"}, default="evaluations"
        The budget that all share. The papers count iterations, which gives some algorithms more evaluations.
    reference : str, default=None
        The label that is tested against each rival. None is the first.
    output : str or path-like, default=None
        A folder for the finished runs, tables, plots and report. Give it again to resume, or to add runs,
        algorithms or problems.
    n_jobs : int, default=-1
        The number of local processes. -1 is all cores.
    scheduler : str, default=None
        The address of a Dask cluster to use instead.
    random_state : int, default=0
        Fixes every split and search, whatever the number of workers.
    track : bool, default=True
        Whether MLflow records the comparison.
    experiment, run_name : str, default=None
        The names under which it does.
    progress : bool, default=True
        Whether to show a progress bar.
    **options : dict
        Options of `FeatureSelector`, shared by all. The budget is `max_evaluations`, or else `population` x
        `iterations`. From a list of `n_neighbors` or `weights`, each run takes the best with all features.

    Returns
    -------
    result : Comparison
        Print it for the verdict and a row for each algorithm.

    Examples
    --------
    >>> result = compare(["abba", "pso"], "wine", runs=2, iterations=5, n_jobs=1, track=False, progress=False)
    >>> list(result.table("test_score"))
    ['abba', 'pso', 'random', 'all features']
    """
    samples = None
    former = {}
    of_data = {"drop": drop, "groups": groups, "sample_weight": sample_weight}
    if functions is None:
        former = former_defaults(output, options)
        options |= former
        if isinstance(options.get("cv"), Iterator):
            options["cv"] = list(options["cv"])  # Every data set and the stored settings read it.
        of_data |= {name: options.pop(name) for name in options_with(Role.NAMES_COLUMNS) if name in options}
        of_data = options | of_data | {"task": options.get("task") or _task_of(algos)}
        sources = named_sources(_BUNDLED if data is None else data)
        reading = {"target": target, **(dialect or {})}
        samples = {name: _sample(name, source, reading, of_data) for name, source in sources.items()}
    else:
        for name, value in (of_data | {"data": data, "target": target}).items():
            if value is not None:
                raise ValueError(f"{name} is no option for a comparison on functions.")
    plan = ComparisonPlan.of(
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
    plan.notes.extend(
        f"The stored runs were made when the default was {name}={value!r}, so that holds here."
        for name, value in former.items()
    )
    job = ComparisonJob(
        "compare", run_name or "compare", experiment, output, n_jobs, scheduler, track, progress
    )
    return job.run({"": plan}, lambda comparisons: comparisons[0])


def _sample(name: str, source: Any, reading: dict[str, Any], given: dict[str, Any]) -> Sample:
    try:
        if not (is_pair(source) or is_source(source)):
            raise ValueError("a data set is a file, a name or an (X, y) tuple.")
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as assumed:
            X, y = source if is_pair(source) else load_dataset(source, **reading)
            data, options = dataset_of(X, y, given)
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
