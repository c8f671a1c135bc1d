"""Print the speed figures: all, or those that are named."""

import os
import sys
import warnings
from importlib import import_module

from benchmarks.speed import FIGURES

# Before any library loads, since each reads these once.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

warnings.simplefilter("ignore")
for name in (names := sys.argv[1:] or FIGURES):
    if len(names) > 1:
        print(f"\n== {name}", flush=True)
    module, function = FIGURES[name]
    getattr(import_module(f"benchmarks.speed.{module}"), function)()
