"""Print the speed figures: all, or those that are named."""

import os
import sys
import warnings

# Before any library loads, since each reads these once.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks.speed import fit, scorer, selector

FIGURES = {
    "scorer": scorer.beside_peers,
    "cliffs": scorer.cliffs,
    "fit": fit.beside_libraries,
    "estimators": selector.other_estimators,
    "auto": selector.auto,
    "growth": selector.growth,
    "compiling": selector.compiling,
}

warnings.simplefilter("ignore")
for name in sys.argv[1:] or FIGURES:
    print(f"\n== {name}", flush=True)
    FIGURES[name]()
