"""The inner loops of tree growing, as vector instructions.

A row's gradient and hessian are one int64, with the gradient in the upper half. So one addition sums both,
and a histogram found by subtraction is exact. Histograms have the shape (leaves, blocks, bins, LANES), and a
lane is a column. A set of bins, or of 64 consecutive rows, is one int64 with a bit for each.
"""

from typing import Any

from llvmlite import ir
from numba import types

from fs_automl.models.simd import FLOATS, INDEX, INTS, LANE, LANES, LONGS, Emitter, Vector, instruction

WORD = 64
"""Rows in a word of bits, and the most bins that a column can have."""

_BYTE = ir.IntType(8)
_BYTES = ir.VectorType(_BYTE, WORD)
_WORDS = ir.VectorType(INDEX, WORD)


def _item(emit: Emitter, array: Any, index: Any) -> Any:
    return emit.ir.load(emit.ir.gep(array.data, [index]))


def _repeated(emit: Emitter, value: Any) -> Any:
    """A vector of `WORD` copies."""
    one = emit.ir.bitcast(value, ir.VectorType(value.type, 1))
    return emit.ir.shuffle_vector(one, one, ir.VectorType(LANE, WORD)(None))


@instruction(types.int64)
def lowest_bit(emit: Emitter, word: Any) -> Any:
    """The position of the lowest bit that is set, or 64."""
    return emit.ir.cttz(word, ir.IntType(1)(0))


@instruction(types.int64)
def count_bits(emit: Emitter, word: Any) -> Any:
    return emit.ir.ctpop(word)


@instruction()
def move_rows(
    emit: Emitter, leaf_of: Any, bins: Any, column: Any, chosen: Any, leaf: Any, new_leaf: Any, moved: Any
) -> None:
    """Move the leaf's rows whose bin is among `chosen` to the new leaf, and set their bits in `moved`."""
    code = emit.ir
    column_bins = code.gep(bins.data, [code.mul(column, emit.length(bins, 1))])
    old = _repeated(emit, code.trunc(leaf, _BYTE))
    new = _repeated(emit, code.trunc(new_leaf, _BYTE))

    def move(is_chosen: Any) -> list[Any]:
        def step(word: Any, _state: list[Any]) -> list[Any]:
            leaves_at = code.gep(code.bitcast(leaf_of.data, _BYTES.as_pointer()), [word])
            bins_at = code.gep(code.bitcast(column_bins, _BYTES.as_pointer()), [word])
            leaves = code.load(leaves_at, align=1)
            moves = code.and_(code.icmp_unsigned("==", leaves, old), is_chosen(code.load(bins_at, align=1)))
            # A select would become a masked store, which is slow on AMD.
            change = code.and_(code.sext(moves, _BYTES), code.xor(old, new))
            code.store(code.xor(leaves, change), leaves_at, align=1)
            code.store(code.bitcast(moves, INDEX), code.gep(moved.data, [word]))
            return []

        return emit.loop(INDEX(0), emit.length(moved, 0), [], step)

    # Most sets are a range of bins, which one comparison of bytes can test.
    first = _repeated(emit, code.trunc(code.cttz(chosen, ir.IntType(1)(0)), _BYTE))
    count = _repeated(emit, code.trunc(code.ctpop(chosen), _BYTE))
    beyond_lowest_run = code.and_(chosen, code.add(chosen, code.and_(chosen, code.neg(chosen))))

    def in_range(values: Any) -> Any:
        return code.icmp_unsigned("<", code.sub(values, first), count)

    def in_set(values: Any) -> Any:
        shifted = code.lshr(_repeated(emit, chosen), code.zext(values, _WORDS))
        return code.trunc(shifted, ir.VectorType(ir.IntType(1), WORD))

    is_range = code.icmp_unsigned("==", beyond_lowest_run, INDEX(0))
    emit.either(is_range, lambda: move(in_range), lambda: move(in_set))


@instruction()
def accumulate(
    emit: Emitter, histograms: Any, leaf: Any, bins: Any, columns: Any, rows: Any, count: Any, pairs: Any
) -> None:
    """Add the gradients and hessians of the first `count` rows to the leaf's histograms."""
    code = emit.ir
    n_columns = emit.length(columns, 0)

    def together(width: int, first: Any) -> list[Any]:
        block = emit.pointer(histograms, leaf, code.udiv(first, INDEX(LANES)), INDEX(0))
        lanes = code.gep(code.bitcast(block, INDEX.as_pointer()), [code.urem(first, INDEX(LANES))])
        chosen = [_item(emit, columns, code.add(first, INDEX(lane))) for lane in range(width)]
        sources = [code.gep(bins.data, [code.mul(column, emit.length(bins, 1))]) for column in chosen]

        def step(place: Any, _state: list[Any]) -> list[Any]:
            row = code.zext(_item(emit, rows, place), INDEX)
            pair = _item(emit, pairs, row)
            found = [code.zext(code.load(code.gep(source, [row])), INDEX) for source in sources]
            for lane, bin_ in enumerate(found):
                cell = code.gep(lanes, [code.add(code.mul(bin_, INDEX(LANES)), INDEX(lane))])
                code.store(code.add(code.load(cell), pair), cell)
            return []

        return emit.loop(INDEX(0), count, [], step)

    # Several columns share each row's loads. The last few go by halves.
    start = INDEX(0)
    for width in (8, 4, 2, 1):
        stop = code.and_(n_columns, INDEX(-width))
        emit.loop(start, stop, [], lambda first, _, width=width: together(width, first), by=width)  # type: ignore[misc]
        start = stop


@instruction()
def clear(emit: Emitter, histograms: Any, leaf: Any, block: Any, n_bins: Any) -> None:
    def step(bin_: Any, _state: list[Any]) -> list[Any]:
        emit.store(LONGS(None), histograms, leaf, block, bin_)
        return []

    emit.loop(INDEX(0), n_bins, [], step)


@instruction()
def subtract(emit: Emitter, histograms: Any, leaf: Any, other: Any, block: Any, n_bins: Any) -> None:
    """Take the other leaf's histograms from this one's."""

    def step(bin_: Any, _state: list[Any]) -> list[Any]:
        rest = emit.ir.sub(
            emit.load(histograms, leaf, block, bin_), emit.load(histograms, other, block, bin_)
        )
        emit.store(rest, histograms, leaf, block, bin_)
        return []

    emit.loop(INDEX(0), n_bins, [], step)


@instruction()
def scan(
    emit: Emitter,
    histograms: Any,
    leaf: Any,
    block: Any,
    start: Any,
    stop: Any,
    total: Any,
    least_hessian: Any,
    penalty: Any,
    scores: Any,
    lasts: Any,
) -> None:
    """For each lane, find the range of bins from `start` that is best split from all the others.

    Its score, G²/(H + penalty) summed over both sides, goes to `scores[0]`, and its last bin to `lasts[0]`.
    """
    code = emit.ir
    totals = emit.splat(total)
    least = emit.splat(least_hessian)
    penalties = emit.splat(penalty)

    def unpacked(pairs: Any) -> tuple[Any, Any, Any]:
        """The squared gradients, the penalised hessians, and whether a leaf may be this small."""
        gradients = code.sitofp(code.trunc(code.ashr(pairs, LONGS([32] * LANES)), INTS), FLOATS)
        hessians = code.sitofp(code.trunc(pairs, INTS), FLOATS)
        is_enough = code.fcmp_ordered(">=", hessians, least)
        return code.fmul(gradients, gradients), code.fadd(hessians, penalties), is_enough

    def step(bin_: Any, state: list[Any]) -> list[Any]:
        left, best, last = state
        left = code.add(left, emit.load(histograms, leaf, block, bin_))
        left_square, left_hessian, left_is_enough = unpacked(left)
        right_square, right_hessian, right_is_enough = unpacked(code.sub(totals, left))
        numerator = code.fadd(code.fmul(left_square, right_hessian), code.fmul(right_square, left_hessian))
        score = code.fdiv(numerator, code.fmul(left_hessian, right_hessian))
        is_better = code.and_(code.and_(left_is_enough, right_is_enough), code.fcmp_ordered(">", score, best))
        here = emit.splat(code.trunc(bin_, LANE))
        return [left, code.select(is_better, score, best), code.select(is_better, here, last)]

    _, best, last = emit.loop(start, stop, [LONGS(None), FLOATS(None), INTS(None)], step)
    emit.store(best, scores, INDEX(0))
    emit.store(last, lasts, INDEX(0))


# Arithmetic on vectors of float32, whose lanes are classes.


@instruction(lambda vector: vector)
def plus(emit: Emitter, a: Any, b: Any) -> Any:
    return emit.ir.fadd(a, b)


@instruction(lambda vector: vector)
def times(emit: Emitter, a: Any, b: Any) -> Any:
    return emit.ir.fmul(a, b)


@instruction(lambda vector: vector)
def larger(emit: Emitter, a: Any, b: Any) -> Any:
    return emit.call("maxnum", a, b)


@instruction(Vector)
def splat(emit: Emitter, value: Any) -> Any:
    return emit.splat(value)


@instruction(types.float32)
def lane_sum(emit: Emitter, vector: Any) -> Any:
    return emit.across(emit.ir.fadd, vector)
