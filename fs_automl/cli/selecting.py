"""`fs-automl select`: from a file to a file with fewer columns."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

import fs_automl
from fs_automl.api.common import dataset_of
from fs_automl.cli.inputs import read_job
from fs_automl.cli.options import DATA, FILE, WORK, given
from fs_automl.data.files.loading import read_source
from fs_automl.data.files.source import Source
from fs_automl.data.files.writing import check_destination, write_table

_ROLES = ("groups", "sample_weight")


def write_selection(
    name: str,
    options: dict[str, Any],
    note: Callable[[str], None],
    output: str | None = None,
    run_id: str | None = None,
) -> str:
    """Returns the summary."""
    path = Path(output or f"{Path(name).name.split('.')[0].replace(':', '-')}-selected.csv").expanduser()
    check_destination(path, name)
    if output is None and path.exists():
        raise ValueError(f"{path} exists. To replace it, name it with --output.")
    source, selected, beside, lines = (
        _recall(run_id, name, options) if run_id else _search(name, options, note)
    )
    wanted = {*selected, *beside}
    table = source.as_written([column for column in source.frame if column in wanted])
    for remark in write_table(table, path):
        note(remark)
    shown = ", ".join(column if column.isprintable() else repr(column) for column in selected[:40])
    return "\n".join(
        [
            f"Selected {len(selected):,} column(s): {shown}{', ...' if len(selected) > 40 else ''}",
            *lines,
            f"Wrote {len(table):,} rows and {table.shape[1]:,} columns to {path}.",
        ]
    )


def _search(
    name: str, options: dict[str, Any], note: Callable[[str], None]
) -> tuple[Source, list[str], list[str], list[str]]:
    source, X, y, options = read_job(name, {"n_jobs": -1, "random_state": 0, **options}, note)
    if isinstance(options.get("algo"), list):
        raise ValueError("select runs one algorithm. tune chooses among several.")
    beside = [str(y.name), *(options[role] for role in _ROLES if role in options)]
    beside += [source.column("order_by", time) for time in [given(DATA).get("order_by")] if time]
    data, options = dataset_of(X, y, options)
    hidden = not options.pop("progress", True)
    with tqdm(desc="Searching", unit=" subsets", disable=hidden, leave=False, delay=1) as bar:

        def advance(outcome: Any) -> None:
            bar.update(outcome.n_evaluations - bar.n)

        selector = fs_automl.FeatureSelector(callbacks=[advance], **options)
        selector.check(data)
        selector.fit_dataset(data)
    score = (
        f"The search's own {selector.scoring_} is {selector.search_score_:.4g}. That is no estimate for new "
        "rows: `fs-automl tune` gives one."
    )
    return source, selector.selected_features_, beside, [*selector.notes_, score]


def _recall(
    run_id: str, name: str, options: dict[str, Any]
) -> tuple[Source, list[str], list[str], list[str]]:
    options = {key: value for key, value in options.items() if key not in given(WORK)}
    if unused := [option for option in options if option not in ("target", "keep", *_ROLES)]:
        raise ValueError(f"run_id applies a finished selection, so {unused[0]} has no effect.")
    selected = fs_automl.load_selection(run_id).selected_features
    source = read_source(name, **given(FILE))
    if absent := [column for column in selected if column not in source.frame]:
        raise ValueError(f"{name} lacks the selected column(s) {', '.join(map(repr, absent[:10]))}.")
    beside = [source.column("keep", column) for column in options.pop("keep", ())]
    return source, selected, beside + [source.column(*option) for option in options.items()], []
