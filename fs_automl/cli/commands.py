"""The commands. Each gathers its options, calls one function and prints the summary."""

import os
from pathlib import Path
from typing import Any

import click

import fs_automl
from fs_automl.cli import options as o
from fs_automl.cli.fetching import fetch
from fs_automl.cli.messages import check_recorded
from fs_automl.cli.options import given, taking
from fs_automl.cli.sizes import at_size
from fs_automl.cli.values import named_columns
from fs_automl.collecting import without_garbage_collection

_SELECTOR = (o.CONSTRAINTS, o.MODEL, o.SEARCH, o.ITERATIONS)


@click.group(
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 120,
        "token_normalize_func": lambda name: name.replace("_", "-"),  # `mlflow run` passes --n_trials
    }
)
@click.version_option(fs_automl.__version__)
def command_line() -> None:
    """Select features by metaheuristics, tuned by Optuna and tracked by MLflow."""


@taking(o.DATA, o.COLUMNS, o.FILE, o.ALGORITHM, *_SELECTOR, o.TRIALS, o.TUNING, o.WORK, o.STUDY)
@command_line.command()
@click.argument("source", metavar="[DATA]", required=False)
def tune(source: str | None) -> None:
    """Tune a selection, score it on unseen rows and record it.

    DATA is the bundled breast_cancer table unless it is given.
    """
    name = _once("data", source, o.DATA) or "breast_cancer"
    options = given(o.COLUMNS, o.ALGORITHM, *_SELECTOR, o.TRIALS, o.TUNING, o.WORK, o.STUDY)
    if storage := os.environ.get("FS_AUTOML_STORAGE"):
        options.setdefault("storage", storage)
    with without_garbage_collection():
        from fs_automl.cli.inputs import read_input

    table = read_input(name, options)
    result = fs_automl.tune(table.X, table.y, data_name=Path(name).name, **table.options)
    click.echo(result.summary())
    if result.interrupted:
        raise click.Abort
    check_recorded(result.saved_to)


@taking(o.DATA, o.SELECTION, o.COLUMNS, o.FILE, o.ALGORITHM, *_SELECTOR, o.WORK)
@command_line.command()
@click.argument("source", metavar="DATA", required=False)
def select(source: str | None) -> None:
    """Run one search, and write the table with only the selected columns.

    The label, group and weight columns are written too, and every row.
    """
    if not (name := _once("data", source, o.DATA)):
        raise click.UsageError("Give the table to select from.")
    with without_garbage_collection():
        from fs_automl.cli.selecting import write_selection

    options = given(o.COLUMNS, o.ALGORITHM, *_SELECTOR, o.WORK)
    click.echo(write_selection(name, options, **given(o.SELECTION)))


_COMPARE = (o.COMPARISON, o.REPETITION, o.COLUMNS, *_SELECTOR, o.TRIALS, o.WORK, o.STUDY)


@taking(*_COMPARE, o.FILE)
@command_line.command()
@click.argument("sources", metavar="[DATA]...", nargs=-1)
def compare(sources: tuple[str, ...]) -> None:
    """Compare algorithms at equal budgets, on data sets or functions."""
    options = given(*_COMPARE)
    data = [*sources, *options.pop("data", ())] or None
    dialect = given(o.FILE)
    if "labels" in dialect:
        dialect["covariates"] = [*dialect.get("covariates", ()), *named_columns(options)]
    click.echo(fs_automl.compare(data=data, dialect=dialect, **options).summary())


_REPRODUCE = (o.PAPER, o.REPETITION, o.ITERATIONS, o.WORK, o.STUDY)


@taking(*_REPRODUCE)
@command_line.command()
@click.argument("name", metavar="PAPER", required=False)
def reproduce(name: str | None) -> None:
    """Run a paper's experiments, and set its claims beside the results."""
    if not (paper := _once("paper", name, o.PAPER)):
        raise click.UsageError("Give the paper: hs-ssa, abba, lrgoa, iwccsca or izoa.")
    click.echo(fs_automl.reproduce(**given(*_REPRODUCE) | {"paper": paper}).summary())


command_line.add_command(fetch)
command_line.add_command(at_size)


@command_line.command()
@click.argument("name", required=False)
def algorithms(name: str | None) -> None:
    """List the algorithms with their parameters and sources."""
    from fs_automl.algorithms.catalogue import describe

    click.echo(describe(name))


@taking(o.LOGGING)
@command_line.command()
@click.argument("path", type=click.Path(exists=True))
def log(path: str) -> None:
    """Record a result that was saved while the tracking server was down."""
    result = fs_automl.log_result(path, **given(o.LOGGING))
    click.echo(result.summary())
    check_recorded(result.saved_to)


def _once(name: str, argument: str | None, group: list[click.Parameter]) -> Any:
    """A value that may stand first, or be given as an option, as `mlflow run` does."""
    option = given(group).get(name)
    if argument and option:
        raise click.UsageError(f"The {name} is given twice: {argument!r} and {option!r}.")
    return argument or option
