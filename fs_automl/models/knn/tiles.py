"""Instructions that give squared distances.

Rows come in blocks of `LANES`, and a *panel* (blocks, features, LANES) holds their selected columns. A *tile*
holds the distances between two blocks: one vector for each training row, with a query in each lane. A
*query* is a row whose neighbours are sought, and a row's *slot* is its position in the panel.

A *rounded* panel holds the values as 16-bit integers, two in each cell. Its last cell holds half of each
row's squared length. One multiply-add then serves two features, where floats need a subtraction and a
multiply-add for each.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from fs_automl.models.simd import FLOATS, INDEX, INTS, LANE, LANES, Emitter, Vector, instruction

ZERO_DISTANCE = 1e-37
"""The distance between equal rows. Zero would give a subnormal key, which some CPU modes round to zero."""
EXCLUDED = 1e37
"""The distance between rows of one fold, which must not be neighbours. Infinity would make a key NaN."""

_STEPS = range(LANES.bit_length() - 1)

Pairs = Callable[..., Iterator[tuple[Any, Any]]]
"""`pairs(array, *index)` gives the two operands of each vector of distances.

It is lazy, so that each is loaded as it is used. Loaded all at once, they overflow the registers of AVX2."""


def _by_differences(emit: Emitter, panel: Any, pairs: Pairs, count: int) -> list[Any]:
    def add(feature: Any, sums: list[Any]) -> list[Any]:
        differences = (emit.ir.fsub(a, b) for a, b in pairs(panel, feature))
        return [
            emit.call("fmuladd", diff, diff, total) for diff, total in zip(differences, sums, strict=True)
        ]

    return emit.loop(INDEX(0), emit.length(panel, 1), [emit.kind(panel)(ZERO_DISTANCE)] * count, add)


def _products(emit: Emitter, a: Any, b: Any) -> Any:
    """Multiply 16-bit halves and add each cell's two products, which LLVM knows as one instruction."""
    shorts, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = emit.ir.mul(*(emit.ir.sext(emit.ir.bitcast(cells, shorts), wide) for cells in (a, b)))
    return emit.ir.add(*(emit.shuffle(products, products, [*range(half, 2 * LANES, 2)]) for half in (0, 1)))


def _by_products(emit: Emitter, rounded: Any, pairs: Pairs) -> list[Any]:
    """Half the distances, from the rows' lengths and their dot products."""

    def add(cell: Any, sums: list[Any]) -> list[Any]:
        terms = (_products(emit, a, b) for a, b in pairs(rounded, cell))
        return [emit.ir.add(total, term) for total, term in zip(sums, terms, strict=True)]

    last = emit.ir.sub(emit.length(rounded, 1), INDEX(1))
    dots = emit.loop(INDEX(0), last, [INTS(0)] * LANES, add)
    return [
        emit.ir.bitcast(emit.ir.sub(emit.ir.add(*halves), dot), FLOATS)
        for halves, dot in zip(pairs(rounded, last), dots, strict=True)
    ]


def _exclude(emit: Emitter, sums: list[Any], folds: Any, pairs: Pairs) -> list[Any]:
    return [
        emit.ir.select(emit.ir.icmp_signed("==", *pair), total.type(EXCLUDED), total)
        for pair, total in zip(pairs(folds), sums, strict=True)
    ]


def _if_rounded(emit: Emitter, rounded: Any, *ways: Callable[[], list[Any]]) -> list[Any]:
    """Use the first function if there is a rounded panel that is not empty, and else the second."""
    if not hasattr(rounded, "data"):
        return ways[1]()
    return emit.either(emit.ir.icmp_signed(">", emit.length(rounded, 1), INDEX(0)), *ways)


def _tile(emit: Emitter, panel: Any, rounded: Any, folds: Any, mixed: Any, pairs: Pairs) -> list[Any]:
    ways = partial(_by_products, emit, rounded, pairs), partial(_by_differences, emit, panel, pairs, LANES)
    tile = _if_rounded(emit, rounded, *ways)
    return emit.either(mixed, lambda: _exclude(emit, tile, folds, pairs), lambda: tile)


def _tile_of(array: Any) -> Any:
    return types.UniTuple(Vector(array.dtype), LANES)


@instruction(_tile_of)
def between(
    emit: Emitter, panel: Any, rounded: Any, folds: Any, mixed: Any, queries: Any, training: Any
) -> list[Any]:
    """The tile between two blocks. Unless they are `mixed`, no two of their rows share a fold."""

    def pairs(array: Any, *index: Any) -> Iterator[tuple[Any, Any]]:
        lanes = emit.load(array, queries, *index)
        rows = emit.pointer(array, training, *index)
        return ((lanes, emit.broadcast(rows, LANE(row))) for row in range(LANES))

    return _tile(emit, panel, rounded, folds, mixed, pairs)


@instruction(_tile_of)
def to_own_blocks(emit: Emitter, panel: Any, rounded: Any, folds: Any, queries: Any, slots: Any) -> list[Any]:
    """The distances from each query to a block of its own: the one that holds its lane's item of `slots`."""
    blocks = [
        emit.ir.udiv(emit.ir.zext(emit.ir.extract_element(slots, LANE(lane)), INDEX), INDEX(LANES))
        for lane in range(LANES)
    ]

    def pairs(array: Any, *index: Any) -> Iterator[tuple[Any, Any]]:
        lanes = emit.pointer(array, queries, *index)
        return (
            (emit.broadcast(lanes, LANE(lane)), emit.load(array, block, *index))
            for lane, block in enumerate(blocks)
        )

    return _transpose(emit, _tile(emit, panel, rounded, folds, ir.IntType(1)(1), pairs))


@instruction(lambda panel: Vector(panel.dtype))
def from_row(emit: Emitter, panel: Any, folds: Any, queries: Any, lane: Any, training: Any) -> Any:
    """One query's distances to a block, equal to the last bit to those in a tile."""

    def pairs(array: Any, *index: Any) -> Iterator[tuple[Any, Any]]:
        yield emit.broadcast(emit.pointer(array, queries, *index), lane), emit.load(array, training, *index)

    return _exclude(emit, _by_differences(emit, panel, pairs, 1), folds, pairs)[0]


@instruction(lambda tile: tile)
def as_floats(emit: Emitter, tile: list[Any], rounded: Any) -> list[Any]:
    """Convert a rounded panel's tile, which holds integers. `lowest` works without this step."""

    def convert() -> list[Any]:
        return [emit.ir.sitofp(emit.ir.bitcast(row, INTS), FLOATS) for row in tile]

    return _if_rounded(emit, rounded, convert, lambda: tile)


@instruction()
def exclude(emit: Emitter, array: Any, *index: Any) -> None:
    emit.store(emit.kind(array)(EXCLUDED), array, *index)


@instruction(_tile_of)
def load(emit: Emitter, array: Any, index: Any) -> list[Any]:
    return [emit.load(array, index, INDEX(row)) for row in range(LANES)]


def _unzip(emit: Emitter, tile: list[Any], step: int) -> tuple[list[Any], list[Any]]:
    """One step of a transposition: the even and the odd items of each two vectors.

    Two steps move lanes within runs of four, and the rest move whole runs. Both are cheap shuffles.
    """
    item, span = (1, 4) if step < 2 else (4, LANES)
    evens = [
        vector + lane
        for start in range(0, LANES, span)
        for vector in (0, LANES)
        for lane in range(start, start + span)
        if not lane & item
    ]
    pairs = list(zip(tile[::2], tile[1::2], strict=True))
    odds = [lane + item for lane in evens]
    return [emit.shuffle(*pair, evens) for pair in pairs], [emit.shuffle(*pair, odds) for pair in pairs]


def _transpose(emit: Emitter, tile: list[Any]) -> list[Any]:
    for step in _STEPS:
        evens, odds = _unzip(emit, tile, step)
        tile = evens + odds
    return tile


transpose = instruction(lambda tile: tile)(_transpose)


@instruction(lambda tile: tile.dtype)
def lowest(emit: Emitter, tile: list[Any]) -> Any:
    """Each query's least distance."""
    while half := len(tile) // 2:
        tile = [emit.lower(a, b) for a, b in zip(tile[:half], tile[half:], strict=True)]
    return tile[0]


@instruction(lambda tile: tile.dtype)
def lowest_transposed(emit: Emitter, tile: list[Any]) -> Any:
    """`lowest(transpose(tile))`, in fewer steps."""
    for step in _STEPS:
        tile = [emit.lower(*pair) for pair in zip(*_unzip(emit, tile, step), strict=True)]
    return tile[0]


@instruction(lambda panel: types.UniTuple(panel.dtype, 2))
def extremes(emit: Emitter, panel: Any, block: Any, feature: Any) -> list[Any]:
    return [
        emit.across(partial(emit.call, name), emit.load(panel, block, feature))
        for name in ("minnum", "maxnum")
    ]


@instruction(types.int32)
def bits_in(emit: Emitter, panel: Any, block: Any) -> Any:
    """The bitwise OR of a block's values as integers. The lowest bit is also set if any has a fraction."""

    def add(feature: Any, bits: list[Any]) -> list[Any]:
        whole = emit.ir.fptosi(values := emit.load(panel, block, feature), INTS)
        fraction = emit.ir.zext(emit.ir.fcmp_ordered("!=", emit.ir.sitofp(whole, FLOATS), values), INTS)
        return [emit.ir.or_(*bits, emit.ir.or_(whole, fraction))]

    return emit.across(emit.ir.or_, *emit.loop(INDEX(0), emit.length(panel, 1), [INTS(0)], add))


@instruction(lambda panel: panel.dtype)
def longest(emit: Emitter, panel: Any, block: Any) -> Any:
    """The greatest squared length of a block's rows."""

    def pairs(array: Any, feature: Any) -> Iterator[tuple[Any, Any]]:
        yield emit.load(array, block, feature), FLOATS(0.0)

    return emit.across(partial(emit.call, "maxnum"), *_by_differences(emit, panel, pairs, 1))


@instruction(lambda panel: panel.dtype)
def round_block(emit: Emitter, panel: Any, block: Any, scale: Any, rounded: Any) -> Any:
    """Fill a block of the rounded panel, and give the largest squared rounding error of a row."""
    code = emit.ir
    features = emit.length(panel, 1)

    def pack(feature: Any, sums: list[Any]) -> list[Any]:
        squares, error = sums
        second = code.add(feature, INDEX(1))
        halves = []
        paired = code.icmp_signed("<", second, features)  # An odd last feature is paired with zero.
        for index, factor in (
            (feature, scale),
            (code.select(paired, second, feature), code.select(paired, scale, scale.type(0))),
        ):
            value = code.fmul(emit.load(panel, block, index), emit.splat(factor))
            whole = emit.call("rint", value)
            error = emit.call("fmuladd", *[code.fsub(value, whole)] * 2, error)
            halves.append(code.fptosi(whole, INTS))
        cells = code.or_(code.and_(halves[0], INTS(0xFFFF)), code.shl(halves[1], INTS(16)))
        emit.store(cells, rounded, block, code.udiv(feature, INDEX(2)))
        return [code.add(squares, _products(emit, cells, cells)), error]

    squares, error = emit.loop(INDEX(0), features, [INTS(1), FLOATS(0.0)], pack, by=2)
    emit.store(code.lshr(squares, INTS(1)), rounded, block, code.sub(emit.length(rounded, 1), INDEX(1)))
    return emit.across(partial(emit.call, "maxnum"), error)
