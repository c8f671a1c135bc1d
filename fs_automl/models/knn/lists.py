"""Instructions that keep each query's nearest rows in a sorted list, of shape (blocks, levels, LANES).

A *level* is a place in a list: level 0 holds the nearest row. `tiles` explains blocks, queries and slots.

A *key* is a distance whose last bits hold a slot, so that plain minima order neighbours by distance and then
by slot, with no branch and no second array. An *exact* key is a float64, and loses nothing of a float32
distance. A *coarse* key is an int32, so twice as many fit in a register, but the slot overwrites the
distance's last bits.
"""

from typing import Any

from numba import types
from numba.core import cgutils

from fs_automl.models.simd import (
    AVX512,
    DOUBLES,
    FLOATS,
    INDEX,
    INTS,
    LANE,
    LANES,
    LONGS,
    Emitter,
    Vector,
    instruction,
)

SLOT_MASK = 2**24 - 1
EMPTY = 2.0**127
"""The key of an empty level: farther than any other, and with slot 0."""
_RUN = 4  # This many levels are merged at a time, so that all keys stay in registers.


def _ints(emit: Emitter, number: Any) -> Any:
    return number if number.type == INTS else emit.splat(emit.ir.trunc(number, LANE))


def _exact_key(emit: Emitter, distance: Any, slots: Any) -> Any:
    code = emit.ir
    bits = code.bitcast(code.fpext(distance, DOUBLES), LONGS)
    if distance.type == DOUBLES:
        bits = code.and_(bits, LONGS(~SLOT_MASK))
    return code.bitcast(code.or_(bits, code.zext(slots, LONGS)), DOUBLES)


def _order(emit: Emitter, a: Any, b: Any) -> list[Any]:
    low = emit.lower(a, b)
    if a.type == INTS:
        return [low, emit.call("smax", a, b)]
    if not AVX512:
        return [low, emit.call("maxnum", a, b)]
    # The greater key is a ^ b ^ low. That is one instruction, and more of the CPU's ports can run it.
    a, b, bits = (emit.ir.bitcast(key, LONGS) for key in (a, b, low))
    return [low, emit.ir.bitcast(emit.ir.xor(emit.ir.xor(a, b), bits), DOUBLES)]


def _merge(emit: Emitter, a: list[Any], b: list[Any]) -> list[Any]:
    """Batcher's odd-even merge of two sorted runs."""
    if not a or not b:
        return a + b
    if len(a) == len(b) == 1:
        return _order(emit, *a, *b)
    first, *even = _merge(emit, a[::2], b[::2])
    odd = _merge(emit, a[1::2], b[1::2])
    pairs = [key for pair in zip(odd, even, strict=False) for key in _order(emit, *pair)]
    return [first, *pairs, *odd[len(even) :], *even[len(odd) :]]


def _sort(emit: Emitter, keys: list[Any]) -> list[Any]:
    half = len(keys) // 2
    return _merge(emit, _sort(emit, keys[:half]), _sort(emit, keys[half:])) if half else keys


def _insert(emit: Emitter, keys: list[Any], lists: Any, block: Any, level: Any) -> None:
    """Sort the keys and merge them into the lists, from `level` down. Keys that fall off the end are lost."""
    code = emit.ir
    keys = _sort(emit, keys)
    while keys:
        run = _RUN if len(keys) >= _RUN else 1

        def merge_run(_: Any, state: list[Any], run: int = run) -> list[Any]:
            levels = [code.add(state[0], INDEX(step)) for step in range(run)]
            merged = _merge(emit, [emit.load(lists, block, level) for level in levels], state[1:])
            for key, level in zip(merged, levels, strict=False):
                emit.store(key, lists, block, level)
            return [code.add(state[0], INDEX(run)), *merged[run:]]

        fewer = {16: 8, 8: 4, 4: 3, 3: 0}[len(keys)]
        level, *keys = emit.loop(
            level, code.sub(emit.length(lists, 1), INDEX(fewer)), [level, *keys], merge_run, by=run
        )
        keys = keys[:fewer]


@instruction()
def clear(emit: Emitter, lists: Any) -> None:
    unseen = DOUBLES(EMPTY) if emit.kind(lists) == DOUBLES else emit.ir.bitcast(FLOATS(EMPTY), INTS)
    with cgutils.for_range(emit.ir, emit.ir.udiv(lists.nitems, INDEX(LANES))) as vector:
        emit.store(unseen, lists, vector.index)


@instruction()
def insert(
    emit: Emitter, tile: list[Any], lists: Any, slot_mask: Any, block: Any, level: Any, first: Any, step: Any
) -> None:
    """Insert a tile whose rows have the slots `first`, `first + step` and so on, from `level` down."""
    code = emit.ir
    keys = []
    slots, step, kept = (_ints(emit, number) for number in (first, step, code.not_(slot_mask)))
    for distance in tile:
        if emit.kind(lists) == INTS:
            keys.append(code.or_(code.and_(code.bitcast(distance, INTS), kept), slots))
        else:
            keys.append(_exact_key(emit, distance, slots))
        slots = code.add(slots, step)
    _insert(emit, keys, lists, block, level)


@instruction()
def insert_rows(emit: Emitter, tile: list[Any], lists: Any, slots: Any, training: Any) -> None:
    """Insert a tile into one block's exact lists, looking up its rows' slots."""
    rows = emit.pointer(slots, training)
    keys = [_exact_key(emit, distance, emit.broadcast(rows, LANE(row))) for row, distance in enumerate(tile)]
    _insert(emit, keys, lists, INDEX(0), INDEX(0))


@instruction(Vector(types.int32))
def slots_at(emit: Emitter, lists: Any, slot_mask: Any, block: Any, level: Any) -> Any:
    keys = emit.load(lists, block, level)
    if keys.type == DOUBLES:
        keys = emit.ir.trunc(emit.ir.bitcast(keys, LONGS), INTS)
    return emit.ir.and_(keys, _ints(emit, slot_mask))


@instruction(types.int64)
def slot_of(emit: Emitter, exact_key: Any) -> Any:
    return emit.ir.and_(emit.ir.bitcast(exact_key, INDEX), INDEX(SLOT_MASK))


@instruction(Vector(types.float64))
def exact_keys(emit: Emitter, distances: Any, block: Any) -> Any:
    """The keys of one query's distances to a block."""
    first = _ints(emit, emit.ir.mul(block, INDEX(LANES)))
    return _exact_key(emit, distances, emit.ir.add(first, INTS([*range(LANES)])))


@instruction(types.int64)
def below(emit: Emitter, keys: Any, key: Any) -> Any:
    """The lanes whose exact key is less than this one."""
    return emit.lanes_where(emit.ir.fcmp_ordered("<", keys, emit.splat(key)))


@instruction(types.int64)
def improves(emit: Emitter, distance: Any, lists: Any, slots: Any, training: Any) -> Any:
    """The lanes that `insert_rows` could change, judging by their least distances."""
    last = emit.load(lists, emit.ir.sub(emit.length(lists, 1), INDEX(1)))
    slot = emit.across(emit.lower, emit.load(slots, training))
    closer = emit.ir.fcmp_ordered("<", _exact_key(emit, distance, _ints(emit, slot)), last)
    return emit.lanes_where(closer)


@instruction(types.int64)
def nearly_tied(emit: Emitter, nearer: Any, farther: Any, slot_mask: Any, rounding_error: list[Any]) -> Any:
    """The lanes where two keys may be the wrong way round.

    `rounding_error` is (exact_below, tolerance). Squared distances below `exact_below` are exact. The square
    roots of the others may be off by `tolerance`.
    """
    if nearer.type == DOUBLES:
        return INDEX(0)
    code = emit.ir
    slot_bits = _ints(emit, slot_mask)
    exact_below, tolerance = (emit.splat(code.fptrunc(number, FLOATS.element)) for number in rounding_error)
    nearer_high = code.bitcast(code.or_(nearer, slot_bits), FLOATS)
    farther_low = code.bitcast(code.and_(farther, code.not_(slot_bits)), FLOATS)
    limit = emit.call("fmuladd", emit.call("sqrt", farther_low), code.fadd(tolerance, tolerance), nearer_high)
    return emit.lanes_where(
        code.and_(
            code.fcmp_ordered("<=", exact_below, farther_low), code.fcmp_ordered("<=", farther_low, limit)
        )
    )
