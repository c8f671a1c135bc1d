"""Print how often the claims of a result hold on generated tables, or what the curve and the gains cost."""

import argparse
from pathlib import Path

from benchmarks.verdict import overhead, simulation
from benchmarks.verdict.tables import KINDS

parser = argparse.ArgumentParser("python -m benchmarks.verdict", description=__doc__)
parts = parser.add_subparsers(dest="part", required=True)
coverage = parts.add_parser("coverage", help=simulation.__doc__)
coverage.add_argument("--seeds", type=int, nargs=2, default=(0, 26), metavar=("FIRST", "STOP"))
coverage.add_argument("--estimator", default="linear")
coverage.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
coverage.add_argument("--cache", type=Path, help="a folder in which to keep each job's result")
cost = parts.add_parser("overhead", help=overhead.__doc__)
cost.add_argument("--models", nargs="+", choices=(*overhead.MODELS, "auto"), default=overhead.MODELS)
cost.add_argument("--shapes", nargs="+", choices=overhead.SHAPES, default=list(overhead.SHAPES))
options = parser.parse_args()

if options.part == "coverage":
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    table = simulation.report(range(*options.seeds), options.estimator, options.kinds, options.cache)
else:
    table = overhead.report(options.models, options.shapes)
print(table.to_string(float_format="{:.2f}".format, na_rep=""))
