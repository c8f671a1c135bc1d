"""Print every speed figure, or those of the parts that are named. Each part runs in a process of its own."""

import argparse
import os
import subprocess
import sys

from benchmarks import speed, tuning

PARTS = {
    **{name: ["benchmarks.speed", name] for name in speed.FIGURES},
    "avx2": ["benchmarks.speed", "scorer"],
    "optimisers": ["benchmarks.optimisers", "overhead"],
    **{name: ["benchmarks.tuning", name] for name in tuning.PARTS},
    "linear": ["benchmarks.families.linear_speed", "masks", "fits", "large"],
    "linear-compiling": ["benchmarks.families.linear_speed", "compiling"],
    "boosting": ["benchmarks.families.boosting_speed"],
    "estimator": ["benchmarks.estimator"],
    "dependence": ["benchmarks.dependence", "--speed"],
    "tables": ["benchmarks.tables"],
    "interfaces": ["benchmarks.interfaces"],
}
ENVIRONMENTS = {"avx2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parts = parser.parse_args().parts or PARTS
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}")
    failed = []
    for part in parts:
        print(f"\n== {part}", flush=True)
        environment = os.environ | ENVIRONMENTS.get(part, {})
        if subprocess.run([sys.executable, "-m", *PARTS[part]], env=environment).returncode:
            failed.append(part)
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}. docs/speed.md lists what to install.")


if __name__ == "__main__":
    main()
