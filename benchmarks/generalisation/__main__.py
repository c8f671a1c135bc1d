"""Run selectors on a folder of CSV files, or report on the masks that are kept in `results`."""

import argparse
import warnings

from benchmarks.generalisation import protocol, report
from benchmarks.generalisation.ours import OURS
from benchmarks.generalisation.peers import QUICK, SLOW
from benchmarks.generalisation.regression import regression_tables

METHODS = OURS | QUICK | SLOW
PARTS = {"all": slice(None), "odd": slice(0, None, 2), "even": slice(1, None, 2)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("action", choices=["run", "report"])
parser.add_argument("folder", help='CSV files with the class last, or "regression" for the built-in tables')
parser.add_argument("--methods", nargs="+", choices=METHODS, default=["auto", *QUICK, *SLOW])
parser.add_argument("--part", choices=PARTS, default="all", help="of the sets in alphabetical order")
parser.add_argument("--folds", type=int, default=protocol.FOLDS)
parser.add_argument("--max-rows", type=float, default=float("inf"), help="leave out larger sets")
parser.add_argument("--model", choices=report.MODELS, default="knn", help="that the report scores")
options = parser.parse_args()

warnings.simplefilter("ignore")  # about constant columns and classes of two rows
tables = regression_tables() if options.folder == "regression" else protocol.tables(options.folder)
tables = {
    name: tables[name]
    for name in list(tables)[PARTS[options.part]]
    if len(tables[name][0]) <= options.max_rows
}
if options.action == "run":
    for name, (X, y) in tables.items():
        for method in options.methods:
            protocol.run(method, METHODS[method], name, X, y, options.folds)
else:
    rows = report.scores(options.methods, tables, options.model, options.folds)
    print(report.by_set(rows).to_string(), report.summary(rows).to_string(), sep="\n\n")
