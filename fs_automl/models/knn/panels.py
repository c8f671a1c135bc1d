"""Pack a mask's columns for the kernels. `tiles` explains panels."""

import math

import numpy as np

from fs_automl.models import simd
from fs_automl.models.knn import tiles
from fs_automl.models.simd import LANES, subroutine

Array = np.ndarray
_PADDING = 1e15  # This is far from every row, and float32 can still sum its square.
# Rounded rows are no longer than the radius, so their half distances are below 1.6e9. Those to the padding
# are greater, and still below the bits of `tiles.EXCLUDED`, which are 2.09e9 as an integer.
_RADIUS = 28_000
_ROUNDED_PADDING = 1_650_000_000


@subroutine
def gather(columns: Array, mask: Array, rows: Array, in_order: bool) -> Array:
    """Copy the mask's columns of these rows into a panel, where each block lies in one piece of memory."""
    selected = np.empty(len(mask), np.int64)
    count = 0
    for feature in range(len(mask)):
        selected[np.uint64(count)] = feature
        count += mask[feature]
    if not count:
        raise ValueError("A mask selects no feature.")
    panel = simd.empty(len(rows), count, columns.dtype)
    for index in range(count):
        for block in range(len(rows)):
            if in_order:
                simd.store(simd.load(columns, selected[index], block), panel, block, index)
            else:
                for lane in range(LANES):
                    row = rows[block, lane]
                    panel[block, index, lane] = columns[selected[index], row // LANES, row % LANES]
    return panel


@subroutine
def pad(panel: Array, n_rows: int) -> None:
    """Move the last block's spare lanes far from every row."""
    for slot in range(n_rows, len(panel) * LANES):
        panel[-1, 0, slot % LANES] = _PADDING


@subroutine
def common_divisor(panel: Array) -> int:
    """A large power of two that divides all of a panel's values, as with 0/1 columns, or else zero."""
    bits = 1 << 30
    for block in range(len(panel)):
        bits |= tiles.bits_in(panel, block)
        if bits & 0xFFFF:
            return 0
    return bits & -bits


@subroutine
def round_into(rounded: Array, panel: Array, n_rows: int, divisor: int) -> tuple[float, float]:
    """Fill a rounded panel from one that is not yet padded.

    Returns (unit, tolerance). If rounding changed no value, `unit` divides all of the rounded distances, and
    else it is zero. Where the square roots of two rounded distances differ by more than `tolerance`, the true
    distances are in the same order.
    """
    longest = max(1e-20, float(divisor) ** 2)
    error = 0.0
    for block in range(len(panel)):
        longest = max(longest, tiles.longest(panel, block))
    scale = _RADIUS / math.sqrt(longest)
    is_lossless = divisor * scale >= 2
    if is_lossless:
        scale = math.ldexp(0.5, math.frexp(scale)[1])
    for block in range(len(panel)):
        error = max(error, tiles.round_block(panel, block, np.float32(scale), rounded))
    for slot in range(n_rows, len(panel) * LANES):
        for cell in range(rounded.shape[1]):
            rounded[-1, cell, slot % LANES] = 0
        rounded[-1, -1, slot % LANES] = _ROUNDED_PADDING
    # Two distances have four ends, each of which rounding may have shifted, and the distances are halved.
    # The other terms cover the halving of odd lengths, and what float32 loses in the panel's own sums.
    tolerance = 4 * math.sqrt(error / 2) + 2 + 0.005 * panel.shape[1]
    unit = is_lossless * (divisor * scale) ** 2 / 2
    return unit, tolerance
