"""Vector instructions for the neighbour kernels, as LLVM code that is lowered for whichever CPU runs it.

Rows come in blocks of `LANES`. A *tile* holds the squared distances between two blocks: one vector for each
training row, with a query in each lane. A *key* is a distance as a float64 whose last bits hold a slot,
so that plain minima order neighbours by distance and then by slot, with no branch and no second array.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_CPU_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES  # type: ignore[attr-defined]
LANES = 16 if "+avx512f" in _CPU_FEATURES else 8
SLOT_MASK = 2**24 - 1
TOUCHING = 1e-37
"""The distance between equal rows. Zero would make a subnormal key, which some CPU modes flush."""
EXCLUDED = 1e37
"""The distance within a fold. Infinity would make a key NaN."""

_INDEX, _LANE = ir.IntType(64), ir.IntType(32)
_KEYS, _SLOTS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(_INDEX, LANES)


class Vector(types.Type):
    def __init__(self, element: types.Type) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.element].get_value_type(), LANES))


class _Emitter:
    """Writes vector code. Arrays are C-contiguous, and their last axis has `LANES` items."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.ir = builder

    def pointer(self, array: Any, *index: Any) -> Any:
        offset = _INDEX(0)
        for axis, size in enumerate(cgutils.unpack_tuple(self.ir, array.shape)[:-1]):
            offset = self.ir.add(self.ir.mul(offset, size), index[axis])
        return self.ir.gep(array.data, [self.ir.mul(offset, _INDEX(LANES))])

    def length(self, array: Any, axis: int) -> Any:
        return self.ir.extract_value(array.shape, axis)

    def load(self, array: Any, *index: Any) -> Any:
        return self.ir.load(self._vector_pointer(array, *index), align=4)

    def store(self, vector: Any, array: Any, *index: Any) -> None:
        self.ir.store(vector, self._vector_pointer(array, *index), align=4)

    def broadcast(self, array: Any, *index: Any, lane: int) -> Any:
        return self.splat(self.ir.load(self.ir.gep(self.pointer(array, *index), [_INDEX(lane)])))

    def splat(self, value: Any) -> Any:
        blank = ir.VectorType(value.type, LANES)(ir.Undefined)
        return self.shuffle(self.ir.insert_element(blank, value, _LANE(0)), blank, [0] * LANES)

    def shuffle(self, a: Any, b: Any, lanes: list[int]) -> Any:
        return self.ir.shuffle_vector(a, b, ir.VectorType(_LANE, LANES)(lanes))

    def call(self, name: str, *vectors: Any) -> Any:
        kind = vectors[0].type
        name, signature = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}", [kind] * len(vectors)
        function = cgutils.get_or_insert_function(self.ir.module, ir.FunctionType(kind, signature), name)
        return self.ir.call(function, vectors, fastmath=("nnan", "nsz"))

    def lower(self, a: Any, b: Any) -> Any:
        # Not a comparison and a select, which LLVM turns into masked stores that are slow on AMD.
        return self.call("minnum", a, b)

    def distances(
        self, panel: Any, folds: Any, mixed: Any, pair: Callable[..., tuple[Any, Any]]
    ) -> list[Any]:
        """Sum squared differences in registers. `pair(row, array, *index)` gives a row's two operands."""
        kind = ir.VectorType(panel.data.type.pointee, LANES)
        sums = [self.variable(kind(TOUCHING)) for _ in range(LANES)]
        with self.ir.if_then(mixed):
            for row, total in enumerate(sums):
                same_fold = self.ir.icmp_signed("==", *pair(row, folds))
                self.ir.store(self.ir.select(same_fold, kind(EXCLUDED), kind(TOUCHING)), total)
        with cgutils.for_range(self.ir, self.length(panel, 1)) as feature:
            for row, total in enumerate(sums):
                gap = self.ir.fsub(*pair(row, panel, feature.index))
                self.ir.store(self.call("fmuladd", gap, gap, self.ir.load(total)), total)
        return [self.ir.load(total) for total in sums]

    def butterfly(self, a: Any, b: Any, stride: int) -> tuple[Any, Any]:
        """One step of a transposition: swap the off-diagonal runs of `stride` lanes."""
        lanes = [lane + LANES - stride if lane & stride else lane for lane in range(LANES)]
        return self.shuffle(a, b, lanes), self.shuffle(a, b, [lane + stride for lane in lanes])

    def transpose(self, tile: list[Any]) -> list[Any]:
        tile, stride = list(tile), LANES
        while stride := stride // 2:
            for row in range(LANES):
                if not row & stride:
                    tile[row], tile[row + stride] = self.butterfly(tile[row], tile[row + stride], stride)
        return tile

    def key(self, distance: Any, slots: Any) -> Any:
        bits = self.ir.bitcast(self.ir.fpext(distance, _KEYS), _SLOTS)
        if distance.type == _KEYS:
            bits = self.ir.and_(bits, _SLOTS(~SLOT_MASK))
        return self.ir.bitcast(self.ir.or_(bits, slots), _KEYS)

    def insert(self, keys: list[Any], best: Any, block: Any, first_level: Any) -> None:
        """Sink keys through each lane's sorted list, four at a time so that they stay in registers."""
        for start in range(0, len(keys), 4):
            sinking = [self.variable(key) for key in keys[start : start + 4]]
            with cgutils.for_range(self.ir, self.length(best, 1), first_level) as level:
                held = self.load(best, block, level.index)
                for variable in sinking:
                    key = self.ir.load(variable)
                    self.ir.store(self.call("maxnum", held, key), variable)
                    held = self.lower(held, key)
                self.store(held, best, block, level.index)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.ir, value)

    def _vector_pointer(self, array: Any, *index: Any) -> Any:
        vector = ir.VectorType(array.data.type.pointee, LANES)
        return self.ir.bitcast(self.pointer(array, *index), vector.as_pointer())


def _instruction(result: Callable[[Any], Any]) -> Callable[[Callable[..., Any]], Any]:
    """Let numba call `emit(emitter, *arguments)`. `result` types it from its first argument."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: Any) -> Any:
            def unpack(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return context.make_array(kind)(context, builder, value)
                return cgutils.unpack_tuple(builder, value) if isinstance(kind, types.UniTuple) else value

            value = emit(
                _Emitter(builder), *map(unpack, signature.args[0], cgutils.unpack_tuple(builder, *packed))
            )
            if isinstance(value, list):
                return cgutils.pack_array(builder, value)
            return context.get_dummy_value() if value is None else value

        def declare(_context: Any, *arguments: Any) -> Any:
            return result(arguments[0])(types.StarArgTuple.from_types(arguments)), generate

        declare.__name__ = declare.__qualname__ = emit.__name__
        return intrinsic(declare)

    return decorate


def _tile_of(panel: Any) -> Any:
    return types.UniTuple(Vector(panel.dtype), LANES)


@_instruction(_tile_of)
def distances(emit: _Emitter, panel: Any, folds: Any, mixed: Any, queries: Any, training: Any) -> list[Any]:
    """The tile between two blocks. Unless they are `mixed`, no two of their rows share a fold."""

    def pair(row: int, array: Any, *index: Any) -> tuple[Any, Any]:
        return emit.load(array, queries, *index), emit.broadcast(array, training, *index, lane=row)

    return emit.distances(panel, folds, mixed, pair)


@_instruction(lambda panel: types.none)
def open_blocks(
    emit: _Emitter, panel: Any, folds: Any, best: Any, near: Any, queries: Any, level: Any
) -> None:
    """Insert the rows of each query's own block in `near` at `level`, which no nearer level can hold."""
    slots = emit.ir.and_(emit.ir.bitcast(emit.load(near, queries, level), _SLOTS), _SLOTS(SLOT_MASK))
    blocks = [
        emit.ir.udiv(emit.ir.extract_element(slots, _LANE(lane)), _INDEX(LANES)) for lane in range(LANES)
    ]

    def pair(lane: int, array: Any, *index: Any) -> tuple[Any, Any]:
        return emit.broadcast(array, queries, *index, lane=lane), emit.load(array, blocks[lane], *index)

    tile = emit.transpose(emit.distances(panel, folds, cgutils.true_bit, pair))
    keys = [emit.key(distance, emit.ir.or_(slots, _SLOTS(row))) for row, distance in enumerate(tile)]
    emit.insert(keys, best, queries, level)


@_instruction(lambda tile: tile)
def transpose(emit: _Emitter, tile: list[Any]) -> list[Any]:
    return emit.transpose(tile)


@_instruction(lambda tile: tile.dtype)
def lowest(emit: _Emitter, tile: list[Any]) -> Any:
    """Each query's least distance."""
    while half := len(tile) // 2:
        tile = [emit.lower(a, b) for a, b in zip(tile[:half], tile[half:], strict=True)]
    return tile[0]


@_instruction(lambda tile: tile.dtype)
def lowest_transposed(emit: _Emitter, tile: list[Any]) -> Any:
    """`lowest(transpose(tile))`, in fewer steps."""
    while half := len(tile) // 2:
        tile = [
            emit.lower(*emit.butterfly(a, b, half)) for a, b in zip(tile[:half], tile[half:], strict=True)
        ]
    return tile[0]


@_instruction(lambda distance: types.boolean)
def improves(emit: _Emitter, distance: Any, best: Any, queries: Any, slot: Any) -> Any:
    """Whether any lane's distance could enter its list, if it belongs to no lower slot than this."""
    last = emit.load(best, queries, emit.ir.sub(emit.length(best, 1), _INDEX(1)))
    closer = emit.ir.fcmp_ordered("<", emit.key(distance, emit.splat(slot)), last)
    return emit.ir.icmp_unsigned("!=", emit.ir.bitcast(closer, ir.IntType(LANES)), ir.IntType(LANES)(0))


@_instruction(lambda distance: types.none)
def insert_block(emit: _Emitter, distance: Any, near: Any, queries: Any, training: Any) -> None:
    """Insert a whole block, by its least distance and its first slot."""
    slot = emit.ir.mul(training, _INDEX(LANES))
    emit.insert([emit.key(distance, emit.splat(slot))], near, queries, _INDEX(0))


@_instruction(lambda tile: types.none)
def insert_rows(emit: _Emitter, tile: list[Any], best: Any, queries: Any, slots: Any, training: Any) -> None:
    keys = [
        emit.key(distance, emit.broadcast(slots, training, lane=row)) for row, distance in enumerate(tile)
    ]
    emit.insert(keys, best, queries, _INDEX(0))


@_instruction(lambda columns: types.none)
def copy(emit: _Emitter, columns: Any, feature: Any, block: Any, panel: Any, index: Any) -> None:
    emit.store(emit.load(columns, feature, block), panel, block, index)
