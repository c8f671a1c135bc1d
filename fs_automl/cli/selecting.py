"""`fs-automl select`: from a file to a file with fewer columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fs_automl
from fs_automl.api.common import dataset_of
from fs_automl.cli.inputs import read_input, read_table
from fs_automl.cli.messages import note
from fs_automl.cli.options import FILE, WORK, given
from fs_automl.data.files.names import listed
from fs_automl.data.files.source import Source
from fs_automl.data.files.svmlight import with_columns_of_zeros
from fs_automl.data.files.writing import check_destination, write_columns
from fs_automl.options import Role, options_with
from fs_automl.parallel.progress import progress_bar

_MOST_SHOWN = 40


@dataclass(frozen=True)
class _Choice:
    """The selected columns of a table, the others that are written with them, and lines for the summary."""

    source: Source
    selected: list[str]
    companions: list[str]
    remarks: list[str]


def write_selection(
    name: str, options: dict[str, Any], output: str | None = None, run_id: str | None = None
) -> str:
    """Search, or apply the selection of a run, and write the reduced table. Returns the summary."""
    path = Path(output or f"{Path(name).name.split('.')[0].replace(':', '-')}-selected.csv").expanduser()
    check_destination(path, [name, given(FILE).get("labels", name)])
    if output is None and path.exists():
        raise ValueError(f"{path} exists. To replace it, name it with --output.")
    choice = _recall(run_id, name, options) if run_id else _search(name, options)

    wanted = {*choice.selected, *choice.companions, *filter(None, [choice.source.name_column])}
    for remark in write_columns(choice.source, wanted, path):
        note(remark)
    shown = [column if column.isprintable() else repr(column) for column in choice.selected[:_MOST_SHOWN]]
    if len(choice.selected) > _MOST_SHOWN:
        shown.append("...")
    return "\n".join(
        [
            f"Selected {len(choice.selected):,} column(s): {', '.join(shown)}",
            *choice.remarks,
            f"Wrote {len(choice.source.frame):,} rows and {len(wanted):,} columns to {path}.",
        ]
    )


def _search(name: str, options: dict[str, Any]) -> _Choice:
    table = read_input(name, {"n_jobs": -1, "random_state": 0, **options})
    if isinstance(table.options.get("algo"), list):
        raise ValueError("select runs one algorithm. tune chooses among several.")
    per_row = [table.options[option] for option in options_with(Role.PER_ROW) if option in table.options]
    data, options = dataset_of(table.X, table.y, table.options)
    shown = options.pop("progress", True)
    with progress_bar(shown, desc="Searching", unit=" subsets", leave=False, delay=1) as bar:

        def advance(outcome: Any) -> None:
            bar.update(outcome.n_evaluations - bar.n)

        selector = fs_automl.FeatureSelector(callbacks=[advance], **options)
        selector.check(data)
        selector.fit_dataset(data)
    score = (
        f"The search's own {selector.scoring_} is {selector.search_score_:.4g}. That is no estimate for new "
        "rows: `fs-automl tune` gives one."
    )
    companions = [str(table.y.name), *per_row]
    return _Choice(table.source, selector.selected_features_, companions, [*selector.notes_, score])


def _recall(run_id: str, name: str, options: dict[str, Any]) -> _Choice:
    options = {key: value for key, value in options.items() if key not in given(WORK)}
    if unused := [key for key in options if key not in ("target", "keep", *options_with(Role.PER_ROW))]:
        raise ValueError(f"run_id applies a finished selection, so {unused[0]} has no effect.")
    selected = [str(label) for label in fs_automl.load_selection(run_id).selected_features]
    source = read_table(name)
    for assumption in source.notes:
        note(assumption)
    source = with_columns_of_zeros(source, selected)
    if absent := sorted(set(selected).difference(source.names)):
        hint = " For names such as x0, give zero_based." if source.omits_zero_columns else ""
        raise ValueError(f"{name} lacks the selected column(s) {listed(absent)}.{hint}")
    companions = [source.column("keep", column) for column in options.pop("keep", ())]
    if "target" in options:
        companions.append(source.target(options.pop("target")))
    companions += [source.column(option, column) for option, column in options.items()]
    return _Choice(source, selected, companions, [])
