"""Boosting and prediction on binned columns. Every random draw is made by the caller."""

from typing import Any

import numpy as np
from numba import njit

from fs_automl.compiling import compiled_with
from fs_automl.models.boosting import trees
from fs_automl.models.boosting.instructions import WORD, lane_sum, larger, move_rows, plus, splat, times
from fs_automl.models.boosting.trees import BINS, COLUMN, LEAF, gradient_of, hessian_of
from fs_automl.models.simd import LANES, empty, load, store, subroutine

MAX_STEP = 4.0
"""The largest Newton step of a log-odds. A rare class has a tiny hessian, and would overshoot."""

_RANGE = 2.0**30  # The packed gradients' sizes add up to this, as do the hessians.
_SUMS = 8  # For each leaf, so that neighbouring rows need not wait for each other's additions.
_LEAST_SHARE = np.float32(1e-12)

_kernel = compiled_with("fs_automl.models", "simd.py", "boosting/instructions.py", "boosting/trees.py")
# A sum is vectorised only if its terms may be added in any order.
_in_any_order: Any = njit(no_cpython_wrapper=True, error_model="numpy", fastmath=True)  # type: ignore[call-overload]


@_in_any_order
def _pack(gradients: np.ndarray, hessians: np.ndarray, pairs: np.ndarray) -> tuple[float, float, float]:
    """Round to integers. Return the scales of both, and the gain that chance gives a split."""
    sizes = np.float32(1e-20)
    squares = np.float32(0)
    total = np.float32(1e-20)
    for row in range(len(pairs)):
        sizes += abs(gradients[row])
        squares += gradients[row] * gradients[row]
        total += hessians[row]
    gradient_scale = np.float32(_RANGE / sizes)
    hessian_scale = np.float32(_RANGE / total)
    for row in range(len(pairs)):
        gradient = np.int32(np.rint(gradients[row] * gradient_scale))
        hessian = np.int32(np.ceil(hessians[row] * hessian_scale))
        pairs[row] = (np.int64(gradient) << 32) + np.int64(hessian)
    return np.float64(gradient_scale), np.float64(hessian_scale), np.float64(squares / total)  # type: ignore[return-value]


@subroutine
def _add_tree(
    data: Any, plan: Any, tree: int, gradients: Any, hessians: Any, pairs: Any, work: Any, model: Any
) -> tuple[int, float, float, float]:
    """Grow the plan's next tree. Return its number of leaves, the scales of `pairs`, and the penalty."""
    gradient_scale, hessian_scale, noise = _pack(gradients, hessians, pairs)
    gain_scale = gradient_scale**2 / hessian_scale
    limits = trees.Limits(
        plan.max_depth,
        plan.min_rows,
        plan.penalty * noise * hessian_scale,
        plan.min_gain * noise * gain_scale,
        noise * gain_scale,
    )
    gains = model.gains[tree]
    n_leaves = trees.grow(
        data, plan.columns[tree], plan.bags[tree], pairs, limits, work, model.splits[tree], gains
    )
    for split in range(n_leaves - 1):
        gains[split] /= gain_scale
    return n_leaves, gradient_scale, hessian_scale, plan.penalty * noise


@_kernel
def boost_one_output(
    data: Any, plan: Any, y: np.ndarray, weights: np.ndarray, is_binary: bool, state: np.ndarray, model: Any
) -> None:
    """Fit squared error or two classes' log loss.

    `state` is each row's prediction, or its odds of class 1, so a tree multiplies them and no row needs an
    exponential. Rows of weight zero are only predicted.
    """
    n_rows = len(y)
    max_leaves = model.values.shape[1]
    work = trees.workspace(n_rows, plan.columns.shape[1], data.max_bins, max_leaves)
    gradients = np.empty(n_rows, np.float32)
    hessians = np.empty(n_rows, np.float32)
    pairs = np.empty(n_rows, np.int64)
    sums = np.empty(max_leaves * _SUMS, np.int64)
    steps = np.empty(max_leaves, np.float32)
    leaf_of = work.leaf_of
    one = np.float32(1)
    for tree in range(len(plan.bags)):
        if is_binary:
            for row in range(n_rows):
                state[row] = min(max(state[row], _LEAST_SHARE), one / _LEAST_SHARE)
                against = one / (one + state[row])
                share = state[row] * against
                gradients[row] = weights[row] * (y[row] * against - (one - y[row]) * share)
                hessians[row] = weights[row] * share * against
        else:
            for row in range(n_rows):
                gradients[row] = weights[row] * (y[row] - state[row])
                hessians[row] = weights[row]
        n_leaves, gradient_scale, hessian_scale, penalty = _add_tree(
            data, plan, tree, gradients, hessians, pairs, work, model
        )

        # The leaves' values come from all training rows, not from the bag alone.
        for cell in range(n_leaves * _SUMS):
            sums[cell] = 0
        for row in range(n_rows):
            sums[leaf_of[row] * _SUMS + row % _SUMS] += pairs[row]
        for leaf in range(n_leaves):
            total = 0
            for cell in range(leaf * _SUMS, (leaf + 1) * _SUMS):
                total += sums[cell]
            hessian = max(hessian_of(total), 1) / hessian_scale
            step = gradient_of(total) / gradient_scale / (hessian + penalty)
            step = plan.learning_rate * (min(max(step, -MAX_STEP), MAX_STEP) if is_binary else step)
            model.values[tree, leaf, 0] = step
            steps[leaf] = np.exp(step) if is_binary else step
        if is_binary:
            for row in range(n_rows):
                state[row] *= steps[leaf_of[row]]
        else:
            for row in range(n_rows):
                state[row] += steps[leaf_of[row]]


@_kernel
def boost_classes(
    data: Any,
    plan: Any,
    y: np.ndarray,
    weights: np.ndarray,
    sides: np.ndarray,
    shares: np.ndarray,
    model: Any,
) -> None:
    """Fit the log loss of many classes, with trees whose leaves hold a value for every class.

    Tree t is grown to tell the classes with `sides[t] == 1` from the others. `shares` holds each row's
    probabilities. Both have the shape (..., blocks of classes, LANES).
    """
    n_rows, n_blocks, _ = shares.shape
    _, max_leaves, n_classes = model.values.shape
    work = trees.workspace(n_rows, plan.columns.shape[1], data.max_bins, max_leaves)
    gradients = np.empty(n_rows, np.float32)
    hessians = np.empty(n_rows, np.float32)
    pairs = np.empty(n_rows, np.int64)
    observed = empty(max_leaves, n_blocks, np.float32)
    expected = empty(max_leaves, n_blocks, np.float32)
    squares = empty(max_leaves, n_blocks, np.float32)
    factors = empty(max_leaves, n_blocks, np.float32)
    zeros = splat(np.float32(0))
    floor = splat(_LEAST_SHARE)
    one = np.float32(1)
    leaf_of = work.leaf_of
    for tree in range(len(plan.bags)):
        for row in range(n_rows):
            chosen = zeros
            for block in range(n_blocks):
                chosen = plus(chosen, times(load(shares, row, block), load(sides, tree, block)))
            share = lane_sum(chosen)
            gradients[row] = weights[row] * (sides[tree, y[row] // LANES, y[row] % LANES] - share)
            hessians[row] = weights[row] * max(share * (one - share), np.float32(1e-7))
        n_leaves, _, _, penalty = _add_tree(data, plan, tree, gradients, hessians, pairs, work, model)

        for leaf in range(n_leaves):
            for block in range(n_blocks):
                store(zeros, observed, leaf, block)
                store(zeros, expected, leaf, block)
                store(zeros, squares, leaf, block)
                store(zeros, factors, leaf, block)
        for row in range(n_rows):
            own = np.int64(leaf_of[row])
            observed[own, y[row] // LANES, y[row] % LANES] += weights[row]
            for block in range(n_blocks):
                now = load(shares, row, block)
                weighted = times(now, splat(weights[row]))
                store(plus(load(expected, own, block), weighted), expected, own, block)
                store(plus(load(squares, own, block), times(weighted, now)), squares, own, block)
        for leaf in range(n_leaves):
            for label in range(n_classes):
                cell = (leaf, label // LANES, label % LANES)
                hessian = max(expected[cell] - squares[cell], 1e-7)
                step = (observed[cell] - expected[cell]) / (hessian + penalty)
                step = plan.learning_rate * min(max(step, -MAX_STEP), MAX_STEP)
                model.values[tree, leaf, label] = step
                factors[cell] = np.exp(np.float32(step))

        for row in range(n_rows):
            own = np.int64(leaf_of[row])
            total = zeros
            for block in range(n_blocks):
                total = plus(total, times(load(shares, row, block), load(factors, own, block)))
            scale = splat(one / lane_sum(total))
            for block in range(n_blocks):
                now = times(times(load(shares, row, block), load(factors, own, block)), scale)
                store(larger(now, floor), shares, row, block)


@_kernel
def add_predictions(bins: np.ndarray, splits: np.ndarray, values: np.ndarray, totals: np.ndarray) -> None:
    """Add all trees' values to `totals`, which has the shape (rows, outputs)."""
    n_rows, n_outputs = totals.shape
    leaf_of = np.empty(n_rows, np.uint8)
    moved = np.empty(n_rows // WORD, np.int64)
    for tree in range(len(splits)):
        for row in range(n_rows):
            leaf_of[row] = 0
        for index in range(splits.shape[1]):
            split = splits[tree, index]
            if split[BINS]:
                move_rows(leaf_of, bins, split[COLUMN], split[BINS], split[LEAF], index + 1, moved)
        if n_outputs == 1:
            for row in range(n_rows):
                totals[row, 0] += values[tree, leaf_of[row], 0]
        else:
            for row in range(n_rows):
                for output in range(n_outputs):
                    totals[row, output] += values[tree, leaf_of[row], output]
