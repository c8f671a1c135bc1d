"""Vector instructions on eight doubles, so that eight folds are factorised in the time of one."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from fs_automl.models.simd import Emitter, instruction

FOLDS = 8
"""The length of the last axis of every array that these instructions read or write."""
_DOUBLES = ir.VectorType(ir.DoubleType(), FOLDS)
_LEAST_PIVOT = 1e-14


class _Folds(types.Type):
    pass


@register_model(_Folds)
class _FoldsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Folds) -> None:
        super().__init__(manager, kind, _DOUBLES)


class _FoldsEmitter(Emitter):
    def kind(self, array: Any) -> Any:
        return _DOUBLES


_VECTOR = _Folds("Folds")


@instruction(_VECTOR)
def load(emit: Emitter, array: Any, *index: Any) -> Any:
    return _FoldsEmitter(emit.ir).load(array, *index)


@instruction()
def store(emit: Emitter, vector: Any, array: Any, *index: Any) -> None:
    _FoldsEmitter(emit.ir).store(vector, array, *index)


@instruction(_VECTOR)
def times(emit: Emitter, a: Any, b: Any) -> Any:
    return emit.ir.fmul(a, b)


@instruction(_VECTOR)
def minus_product(emit: Emitter, total: Any, a: Any, b: Any) -> Any:
    return emit.ir.fsub(total, emit.ir.fmul(a, b, flags=["contract"]), flags=["contract"])


@instruction(_VECTOR)
def inverse_pivot(emit: Emitter, pivot: Any, diagonal: Any) -> Any:
    """1 / pivot, or 0 where rounding is all that is left of the diagonal, which drops the column."""
    is_sound = emit.ir.fcmp_ordered(">", pivot, emit.ir.fmul(diagonal, _DOUBLES([_LEAST_PIVOT] * FOLDS)))
    return emit.ir.select(is_sound, emit.ir.fdiv(_DOUBLES([1.0] * FOLDS), pivot), _DOUBLES(None))
