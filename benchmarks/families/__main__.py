"""Run selectors on a folder of CSV files, or report on what is kept in `results`."""

import argparse
import importlib
import warnings

from benchmarks.families import protocol, report


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.families", description=__doc__)
    parser.add_argument("action", choices=["run", "report"])
    parser.add_argument("family", choices=protocol.JUDGES)
    parser.add_argument("folder", help="CSV files with the target last: text for classes, else numbers")
    parser.add_argument("--selectors", nargs="+", help="by default, all that the family's module lists")
    parser.add_argument("--tables", nargs="+", help='names, or "design" or "held-out"; by default, all')
    options = parser.parse_args()

    selectors = {"all-columns": protocol.all_columns}
    selectors |= importlib.import_module(f"benchmarks.families.{options.family}").SELECTORS
    names = options.selectors or list(selectors)
    if unknown := [name for name in names if name not in selectors]:
        parser.error(f"there is no selector {unknown[0]!r}; choose from {', '.join(selectors)}")
    paths = protocol.table_paths(options.folder)
    if options.tables:
        paths = {name: path for name, path in paths.items() if {name, _half(name)} & set(options.tables)}
    if not paths:
        parser.error(f"found no such tables in {options.folder}")

    if options.action == "report":
        print(report.report(options.family, names, list(paths)))
        return
    warnings.simplefilter("ignore")  # The peers and judges warn of constant columns and of convergence.
    for table, path in paths.items():
        X, y = protocol.load(path)
        for name in names:
            protocol.run(options.family, name, selectors[name], table, X, y)


def _half(table):
    return "design" if table in protocol.DESIGN_TABLES else "held-out"


if __name__ == "__main__":
    main()
