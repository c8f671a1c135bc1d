"""The artifacts of a run of `tune`."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import pandas as pd

from fs_automl.evaluation.result import TuneResult
from fs_automl.tracking.exports import write_bytes, write_csv, write_json, write_text
from fs_automl.tracking.figures import png
from fs_automl.tracking.selections import SIZE_CURVE_FILE
from fs_automl.tracking.tuning import images, report, tables
from fs_automl.tracking.tuning.result import Result
from fs_automl.tracking.tuning.snapshot import SNAPSHOT_FILE, write_snapshot
from fs_automl.tracking.tuning.tables import has_own_search

_MOST_ROW_NUMBERS = 2_500_000
_TABLES: dict[str, Callable[[TuneResult], pd.DataFrame]] = {
    "selection/features.csv": tables.features,
    SIZE_CURVE_FILE: tables.size_curve,
    "selection/explanation.csv": tables.explanation,
    "quality/confusion.csv": tables.confusion,
    "convergence/convergence.csv": tables.convergence,
    "significance/tests.csv": tables.tests,
    "significance/fold_scores.csv": tables.folds,
    "tuning/trials.csv": tables.trials,
    "tuning/importances.csv": tables.importances,
}


def write_files(
    result: Result, folder: Path, attempt: Callable[[str], AbstractContextManager[None]], *, with_rows: bool
) -> None:
    """Write every file that the result has something for.

    Parameters
    ----------
    result : Result
        What to write.
    folder : Path
        Where to write it.
    attempt : callable
        Given a file's path, it returns the context in which that file is made, which may absorb a failure.
    with_rows : bool
        Whether to write the files that have a line for each row of the user's table.
    """
    with attempt("selection/selection.json"):
        result.selection.write(folder)
    for path, write in _WRITERS.items():
        with attempt(path):
            write(result, folder / path)
    for path, make in _TABLES.items():
        with attempt(path):
            if len(table := make(result)):
                write_csv(table, folder / path)
    with attempt("quality/predictions.csv"):
        if with_rows and result.predictions is not None:
            write_csv(result.predictions.reset_index(), folder / "quality" / "predictions.csv")
    drawn = {}
    for path, draw in images.PLOTS.items():
        with attempt(path):
            if figure := draw(result):
                drawn[path] = png(figure)
                write_bytes(drawn[path], folder / path)
    with attempt("report.html"):
        write_text(report.page(result, result.source.name, drawn), folder / "report.html")


def _write_trial_selections(result: TuneResult, path: Path) -> None:
    names = {
        trial.number: [result.names_of(one.support) for one in trial.searches] for trial in result.trials
    }
    if has_own_search(result):
        write_json(names, path)


def _write_splits(result: TuneResult, path: Path) -> None:
    if 0 < len(result.splits) * sum(map(len, next(iter(result.splits), ()))) <= _MOST_ROW_NUMBERS:
        pairs = [[train.tolist(), test.tolist()] for train, test in result.splits]
        write_text(json.dumps(pairs, separators=(",", ":")), path)


_WRITERS = {
    "selection/trial_selections.json": _write_trial_selections,
    "selection/splits.json": _write_splits,
    SNAPSHOT_FILE: write_snapshot,
}
