"""The folder that a comparison or a reproduction leaves: tables, plots and a report."""

from pathlib import Path

import pandas as pd

from fs_automl.comparison.papers.reproduction import Reproduction, folder_name
from fs_automl.comparison.result import Comparison, Report
from fs_automl.comparison.store import FORMAT
from fs_automl.tracking.comparison.plots import plots_of
from fs_automl.tracking.comparison.sheets import Sheet, captioned, sheets_of
from fs_automl.tracking.exports import write_bytes, write_csv, write_json, write_text
from fs_automl.tracking.figures import png
from fs_automl.tracking.pages import render


def write_files(result: Report, folder: Path) -> None:
    """Write all the files of a comparison, or of a reproduction and each of its comparisons."""
    if isinstance(result, Comparison):
        _write_comparison(result, folder)
    elif isinstance(result, Reproduction):
        _write_claims(result, folder)
        for part, comparison in result.comparisons.items():
            _write_comparison(comparison, folder / folder_name(part))


def _write_comparison(comparison: Comparison, folder: Path) -> None:
    settings = {"format": FORMAT, "settings": comparison.settings, "algorithms": comparison.algorithms}
    write_json(settings | {"cut": comparison.cut, "caveats": comparison.caveats}, folder / "settings.json")
    tables = {
        "runs": comparison.runs,
        "results": comparison.results,
        "overview": comparison.overview.reset_index(),
        "problems": comparison.problems.reset_index(),
        "tunings": comparison.tunings,
        "convergence": comparison.convergence,
        **{measure: comparison.table(measure).reset_index() for measure in comparison.measures},
    }
    tests = {
        "within_problems": comparison.tests,
        "across_problems": comparison.tests_across_problems,
        "win_tie_loss": comparison.win_tie_loss,
    }
    _write_csvs(tables, folder / "tables", comparison.cut)
    _write_csvs(tests, folder / "significance", comparison.cut)
    sheets = sheets_of(comparison)
    _write_sheets(sheets, folder / "tables")
    plots = {name: png(figure) for name, figure in plots_of(comparison)}
    for name, image in plots.items():
        write_bytes(image, folder / "plots" / f"{name}.png")
    _write_report(folder, "Comparison of algorithms", comparison, sheets, plots)


def _write_claims(reproduction: Reproduction, folder: Path) -> None:
    tables = {"claims": reproduction.claims, "accuracies": reproduction.accuracies}
    titles = {"claims": "Each claim beside what was measured", "accuracies": "Mean accuracy by data set"}
    _write_csvs(tables, folder, reproduction.cut)
    # In a sheet, the caption says once what the column "ours" says on each row.
    shown = {
        name: table.drop(columns="ours", errors="ignore") for name, table in tables.items() if len(table)
    }
    sheets = captioned({name: Sheet.of(titles[name], table) for name, table in shown.items()}, reproduction)
    _write_sheets(sheets, folder)
    title = f"The experiments of the {reproduction.paper.upper()} paper"
    _write_report(folder, title, reproduction, sheets, {})


def _write_csvs(tables: dict[str, pd.DataFrame], folder: Path, cut: str) -> None:
    for name, table in tables.items():
        if len(table):
            write_csv(table.assign(cut=cut) if cut else table, folder / f"{name}.csv")


def _write_sheets(sheets: dict[str, Sheet], folder: Path) -> None:
    for name, sheet in sheets.items():
        write_text(sheet.markdown(), folder / f"{name}.md")
        write_text(sheet.latex(), folder / f"{name}.tex")


def _write_report(
    folder: Path, title: str, result: Report, sheets: dict[str, Sheet], plots: dict[str, bytes]
) -> None:
    shown = [sheet for sheet in sheets.values() if sheet.rows]
    page = render("comparison.html", title=title, result=result, sheets=shown, plots=plots)
    write_text(page, folder / "report.html")
