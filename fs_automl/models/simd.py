"""Vector instructions for numba, as LLVM code that is lowered for whichever CPU runs it."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_CPU_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES  # type: ignore[attr-defined]
AVX512 = "+avx512f" in _CPU_FEATURES
LANES = 16 if AVX512 else 8
"""How many 32-bit numbers fit in one vector register. Each place in a vector is a *lane*."""

INDEX = ir.IntType(64)
LANE = ir.IntType(32)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
INTS = ir.VectorType(LANE, LANES)
LONGS = ir.VectorType(INDEX, LANES)


# These decorate functions that only compiled code calls. Without a wrapper for Python, they compile sooner.
subroutine: Any = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")  # type: ignore[call-overload]
inlined: Any = njit(inline="always")


class Vector(types.Type):
    def __init__(self, element: types.Type) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.element].get_value_type(), LANES))


class Emitter:
    """Writes vector code. Arrays are C-contiguous, and their last axis has `LANES` items."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.ir = builder

    def kind(self, array: Any) -> Any:
        return ir.VectorType(array.data.type.pointee, LANES)

    def length(self, array: Any, axis: int) -> Any:
        return self.ir.extract_value(array.shape, axis)

    def pointer(self, array: Any, *index: Any) -> Any:
        offset = index[0]
        for axis in range(1, len(index)):
            offset = self.ir.add(self.ir.mul(offset, self.length(array, axis)), index[axis])
        return self.ir.gep(self.ir.bitcast(array.data, self.kind(array).as_pointer()), [offset])

    def load(self, array: Any, *index: Any) -> Any:
        return self.ir.load(self.pointer(array, *index), align=4)

    def store(self, vector: Any, array: Any, *index: Any) -> None:
        self.ir.store(vector, self.pointer(array, *index), align=4)

    def broadcast(self, pointer: Any, lane: Any) -> Any:
        lanes = self.ir.bitcast(pointer, ir.VectorType(pointer.type.pointee.element, 1).as_pointer())
        return self._repeat(self.ir.load(self.ir.gep(lanes, [lane])))

    def splat(self, value: Any) -> Any:
        return self._repeat(self.ir.bitcast(value, ir.VectorType(value.type, 1)))

    def _repeat(self, one: Any) -> Any:
        return self.ir.shuffle_vector(one, one, INTS(None))

    def shuffle(self, a: Any, b: Any, lanes: list[int]) -> Any:
        return self.ir.shuffle_vector(a, b, INTS(lanes))

    def call(self, name: str, *vectors: Any) -> Any:
        kind = vectors[0].type
        name = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}"
        signature = [kind] * len(vectors)
        function = cgutils.get_or_insert_function(self.ir.module, ir.FunctionType(kind, signature), name)
        return self.ir.call(function, vectors, fastmath=() if kind == INTS else ("nnan", "nsz"))

    def lower(self, a: Any, b: Any) -> Any:
        """The lesser of numbers that are not negative."""
        if a.type == FLOATS:  # Their bits sort alike as integers, which AMD compares twice as fast.
            return self.ir.bitcast(self.lower(self.ir.bitcast(a, INTS), self.ir.bitcast(b, INTS)), FLOATS)
        # LLVM would turn a comparison and a select into masked stores, which are slow on AMD.
        return self.call("smin" if a.type == INTS else "minnum", a, b)

    def across(self, combine: Callable[[Any, Any], Any], vector: Any) -> Any:
        """Reduce the lanes to one number."""
        stride = LANES
        while stride := stride // 2:
            vector = combine(vector, self.shuffle(vector, vector, [lane ^ stride for lane in range(LANES)]))
        return self.ir.extract_element(vector, LANE(0))

    def lanes_where(self, condition: Any) -> Any:
        """An integer with one bit for each lane, which is set where the condition holds."""
        return self.ir.zext(self.ir.bitcast(condition, ir.IntType(LANES)), INDEX)

    def loop(
        self,
        start: Any,
        stop: Any,
        state: list[Any],
        step: Callable[[Any, list[Any]], list[Any]],
        by: int = 1,
    ) -> list[Any]:
        """Carry `state` through `step(index, state)`, in registers."""
        before = self.ir.block
        with cgutils.for_range_slice(self.ir, start, stop, INDEX(by)) as (index, _):
            header = ir.IRBuilder(index.parent)
            header.position_at_start(index.parent)
            carried = [header.phi(value.type) for value in state]
            for phi, first, next_ in zip(carried, state, step(index, carried), strict=True):
                phi.add_incoming(first, before)
                phi.add_incoming(next_, self.ir.block)
        return carried

    def either(self, condition: Any, *ways: Callable[[], list[Any]]) -> list[Any]:
        """Emit an if-else, whose two branches are written by the two functions in `ways`."""
        ends = []
        with self.ir.if_else(condition) as branches:
            for branch, way in zip(branches, ways, strict=True):
                with branch:
                    ends.append((way(), self.ir.block))
        chosen = [self.ir.phi(value.type) for value in ends[0][0]]
        for values, block in ends:
            for phi, value in zip(chosen, values, strict=True):
                phi.add_incoming(value, block)
        return chosen


def instruction(result: Any = types.none) -> Callable[[Callable[..., Any]], Any]:
    """Let numba call `emit(emitter, *arguments)`. `result` is a type, or maps the first argument's."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: Any) -> Any:
            def unpack(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return context.make_array(kind)(context, builder, value)
                return cgutils.unpack_tuple(builder, value) if isinstance(kind, types.UniTuple) else value

            value = emit(
                Emitter(builder), *map(unpack, signature.args[0], cgutils.unpack_tuple(builder, *packed))
            )
            if isinstance(value, list):
                return cgutils.pack_array(builder, value)
            return context.get_dummy_value() if value is None else value

        def declare(_context: Any, *arguments: Any) -> Any:
            kind = result if isinstance(result, types.Type) else result(arguments[0])
            return kind(types.StarArgTuple.from_types(arguments)), generate

        declare.__name__ = declare.__qualname__ = emit.__name__
        return intrinsic(declare)

    return decorate


def _empty(_context: Any, blocks: Any, vectors: Any, dtype: Any) -> Any:
    """An array (blocks, vectors, LANES) that starts on a cache line, so that no vector straddles two."""
    kind = types.Array(dtype.dtype, 3, "C")

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        shape = [*arguments[:2], INDEX(LANES)]
        *strides, size = accumulate(reversed(shape), builder.mul, initial=INDEX(dtype.dtype.bitwidth // 8))
        memory = context.nrt.meminfo_alloc_aligned(builder, size, 64)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), array.data.type)
        context.populate_array(
            array, data=data, shape=shape, strides=strides[::-1], itemsize=strides[0], meminfo=memory
        )
        return array._getvalue()

    return kind(types.int64, types.int64, dtype), generate


empty: Any = intrinsic(_empty)


@instruction(lambda array: Vector(array.dtype))
def load(emit: Emitter, array: Any, *index: Any) -> Any:
    return emit.load(array, *index)


@instruction()
def store(emit: Emitter, vector: Any, array: Any, *index: Any) -> None:
    emit.store(vector, array, *index)


@instruction(types.int64)
def first_lane(emit: Emitter, lanes: Any) -> Any:
    return emit.ir.cttz(lanes, cgutils.true_bit)
