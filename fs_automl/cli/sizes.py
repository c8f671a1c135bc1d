"""`fs-automl at-size`: another row of a finished run's size curve, with no new search."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fs_automl
from fs_automl.cli import options as o
from fs_automl.cli.messages import check_recorded
from fs_automl.cli.options import given, taking

if TYPE_CHECKING:
    from fs_automl.tracking.tuning.result import Result

_MOST_NAMES = 6
_OF_TABLE = [*o.COLUMNS, *(option for option in o.MODEL if option.name == "cv")]
_TRACK = [option for option in o.STUDY if option.name in ("track", "no_track")]


@taking(o.DATA, _OF_TABLE, o.FILE, o.LOGGING, _TRACK)
@click.command("at-size")
@click.argument("run")
@click.argument("size", type=int, required=False)
def at_size(run: str, size: int | None) -> None:
    """Show a run's size curve, or take one size from it.

    RUN is the id of a run of tune, or a saved result. With SIZE and --data, the table that the run was made
    on, that size's model is fitted and recorded as a run of its own. Without --data its columns are shown.
    """
    logging = given(o.LOGGING)
    result = _load(run, given(o.DATA).get("data"))
    if size is None or result.data is None:
        if logging:
            raise click.UsageError(f"{next(iter(logging))} needs a SIZE, and the run's table as --data.")
        click.echo(_curve(result, size))
        return
    smaller = result.at_size(size)
    if given(_TRACK).get("track", True):
        fs_automl.log_result(smaller, **logging)
    click.echo(smaller.summary())
    check_recorded(smaller.saved_to)


def _load(run: str, data: str | None) -> "Result":
    from fs_automl.cli.inputs import read_input
    from fs_automl.tracking.tuning.result import Result

    if Path(run).is_file():
        return Result.load(run)
    result = fs_automl.load_result(run)
    if data is None:
        return result
    known: dict[str, Any] = {"target": result.arguments.target} if result.arguments else {}
    table = read_input(data, known | given(_OF_TABLE))
    return fs_automl.load_result(run, table.X, table.y, **table.options)


def _curve(result: "Result", size: int | None) -> str:
    """The size curve as text, or one row of it with all its columns."""
    from fs_automl.evaluation.wording import number
    from fs_automl.tracking.selections import row_of_size

    curve = result.size_curve if size is None else row_of_size(result.size_curve, size)
    lines = [f"Columns  {result.scoring} on unseen rows (95% interval); * marks the run's selection"]
    for row in curve.itertuples():
        names = [name if name.isprintable() else repr(name) for name in map(str, row.features)]
        shown = names if size or len(names) <= _MOST_NAMES else [*names[:_MOST_NAMES], "..."]
        score = f"{number(row.test_score)} ({number(row.test_low)} to {number(row.test_high)})"
        score = score.replace(" (nan to nan)", "").replace("nan", "not scored")
        mark = "*" if row.n_features == result.n_selected else " "
        lines.append(f"{row.n_features:>6,}{mark}  {score}  {', '.join(shown)}")
    return "\n".join(lines)
