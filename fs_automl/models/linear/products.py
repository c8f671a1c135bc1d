"""Matrix products for a few long rows.

On these shapes BLAS spends most of its time on copying, and it starts threads that our own workers compete
with. These loops keep a tile of sums in vector registers, and a block of each row in the cache.
"""

from typing import Any

import numpy as np
from numba import njit

from fs_automl.compiling import compiled

vectorised: Any = njit(  # type: ignore[call-overload]
    no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", fastmath={"reassoc", "contract"}
)
"""For functions that only compiled code calls, and whose sums may be taken in any order."""

_BLOCK = 512


@compiled
def inner_products(left: np.ndarray, right: np.ndarray, weights: np.ndarray, symmetric: bool) -> np.ndarray:
    """(left * weights) @ right.T. If the two are the same, `symmetric` saves half of the work."""
    sums = np.empty((len(left), len(right)))
    write_inner_products(left, right, weights, symmetric, sums)
    return sums


@vectorised
def write_inner_products(
    left: np.ndarray, right: np.ndarray, weights: np.ndarray, symmetric: bool | np.bool_, sums: np.ndarray
) -> None:
    for i in range(len(left)):
        for j in range(len(right)):
            sums[i, j] = 0.0
    for start in range(0, len(weights), 2 * _BLOCK):
        count = min(2 * _BLOCK, len(weights) - start)
        for j in range(0, len(right), 4):
            for i in range(j if symmetric else 0, len(left), 4):
                if i == len(left) - 1:
                    strip = _strip(left, right, weights, i, j, start, count)
                    for b in range(min(4, len(right) - j)):
                        sums[i, j + b] += strip[b]
                    continue
                tile = _tile(left, right, weights, i, j, start, count)
                for a in range(min(4, len(left) - i)):
                    for b in range(min(4, len(right) - j)):
                        sums[i + a, j + b] += tile[4 * a + b]
    for i in range(len(left) if symmetric else 0):
        for j in range(i):
            sums[j, i] = sums[i, j]


@vectorised
def _tile(
    left: np.ndarray, right: np.ndarray, weights: np.ndarray, i: int, j: int, start: int, count: int
) -> tuple[float, ...]:
    """The sixteen sums of four rows of each. Past the end, the last row stands in."""
    i1, i2, i3 = min(i + 1, len(left) - 1), min(i + 2, len(left) - 1), min(i + 3, len(left) - 1)
    j1, j2, j3 = min(j + 1, len(right) - 1), min(j + 2, len(right) - 1), min(j + 3, len(right) - 1)
    s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = s30 = s31 = s32 = s33 = 0.0
    for step in range(count):
        at = np.uint64(start + step)  # An index that might be negative would keep the loop scalar.
        b0, b1, b2, b3 = right[j, at], right[j1, at], right[j2, at], right[j3, at]
        a = left[i, at] * weights[at]
        s00, s01, s02, s03 = s00 + a * b0, s01 + a * b1, s02 + a * b2, s03 + a * b3
        a = left[i1, at] * weights[at]
        s10, s11, s12, s13 = s10 + a * b0, s11 + a * b1, s12 + a * b2, s13 + a * b3
        a = left[i2, at] * weights[at]
        s20, s21, s22, s23 = s20 + a * b0, s21 + a * b1, s22 + a * b2, s23 + a * b3
        a = left[i3, at] * weights[at]
        s30, s31, s32, s33 = s30 + a * b0, s31 + a * b1, s32 + a * b2, s33 + a * b3
    return s00, s01, s02, s03, s10, s11, s12, s13, s20, s21, s22, s23, s30, s31, s32, s33


@vectorised
def _strip(
    left: np.ndarray, right: np.ndarray, weights: np.ndarray, i: int, j: int, start: int, count: int
) -> tuple[float, ...]:
    """The first row of a tile, which is all that is left of one fit or of five."""
    j1, j2, j3 = min(j + 1, len(right) - 1), min(j + 2, len(right) - 1), min(j + 3, len(right) - 1)
    s0 = s1 = s2 = s3 = 0.0
    for step in range(count):
        at = np.uint64(start + step)
        a = left[i, at] * weights[at]
        s0 += a * right[j, at]
        s1 += a * right[j1, at]
        s2 += a * right[j2, at]
        s3 += a * right[j3, at]
    return s0, s1, s2, s3


@vectorised
def write_combinations(coef: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    """Write coef @ rows to `sums`."""
    last = len(rows) - 1
    for start in range(0, rows.shape[1], _BLOCK):
        count = min(_BLOCK, rows.shape[1] - start)
        for j in range(0, len(rows), 4):
            j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            for i in range(len(coef)):
                c0 = coef[i, j]
                c1 = coef[i, j1] * (j + 1 <= last)
                c2 = coef[i, j2] * (j + 2 <= last)
                c3 = coef[i, j3] * (j + 3 <= last)
                for step in range(count):
                    at = np.uint64(start + step)
                    term = c0 * rows[j, at] + c1 * rows[j1, at] + c2 * rows[j2, at] + c3 * rows[j3, at]
                    sums[i, at] = term + sums[i, at] if j else term
