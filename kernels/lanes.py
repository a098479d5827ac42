"""An explicit vector of LANES float32 values, for loops that the compiler would leave scalar.

Vectors take `+ - * /`, with one another or with a number. Loads and stores index the
last axis of a contiguous float32 array, and are not bounds-checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from kernels.processor import IS_ARM, processor_has

Floats = NDArray[np.float32]

# One AVX-512 or AVX register, or two NEON ones, which hides the latency of their multiply-adds.
LANES = 16 if processor_has("avx512f") else 8

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(_INT, LANES)
_SUFFIX = f"v{LANES}f32"


class _LanesType(types.Type):
    pass


_lanes = _LanesType(f"float32x{LANES}")
typed_intrinsic: Callable[[Any], Any] = intrinsic


@register_model(_LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def padded(count: int) -> int:
    """The least whole number of vectors that holds `count` values, in values."""
    return -(-count // LANES) * LANES


def aligned_empty(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no whole vector in it straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


def aligned_zeros(*shape: int) -> Floats:
    array = aligned_empty(*shape)
    array.fill(0)
    return array


def call_llvm(builder: Any, name: str, result: Any, *values: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, values, **flags)


def opaque(builder: Any, vector: Any) -> Any:
    """The same vector. On Arm it now sits whole in a register, and LLVM cannot see from where."""
    if not IS_ARM:
        return vector
    call = builder.asm(ir.FunctionType(vector.type, [vector.type]), "", "=w,0", [vector], False)
    call.attributes.update(["readnone", "nounwind"])
    return call


def _broadcast(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(_INDICES, None))


def _elementwise(emit: Callable[..., Any], *operands: Any, result: Any = _lanes) -> Any:
    """The signature and code of an operation on vectors, where a number stands for LANES copies."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            value
            if kind == _lanes
            else _broadcast(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return result(*operands), generate


def _at_address(emit: Callable[..., Any], result: Any, array: Any, *others: Any) -> Any:
    """The signature and code of an operation on the vector that starts at `array[index]`."""
    if array.dtype != types.float32 or array.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        index, kind = values[1], signature.args[1]
        parts = [(index, kind)]
        if isinstance(kind, types.BaseTuple):
            parts = list(zip(cgutils.unpack_tuple(builder, index), kind, strict=True))
        indices = [context.cast(builder, part, of, types.intp) for part, of in parts]
        indices += [context.get_constant(types.intp, 0)] * (array.ndim - len(indices))
        view = context.make_array(array)(context, builder, values[0])
        pointer = cgutils.get_item_pointer(context, builder, array, view, indices)
        return emit(builder, builder.bitcast(pointer, _VECTOR.as_pointer()), *values[2:])

    return result(array, *others), generate


@typed_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`. Axes left out of the index count as 0."""
    return _at_address(lambda b, at: b.load(at, align=4, typ=_VECTOR), _lanes, array, index)


@typed_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(builder: Any, at: Any, value: Any) -> None:
        builder.store(value, at, align=4)

    return _at_address(emit, types.void, array, index, _lanes)


@typed_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. An index past the end does no harm."""

    def emit(builder: Any, at: Any) -> None:
        reading, second_level, data = _INT(0), _INT(2), _INT(1)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), at, reading, second_level, data)

    return _at_address(emit, types.void, array, index)


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = ir.Constant(_INDICES, list(range(LANES)))
    return builder.icmp_signed("<", lanes, _broadcast(builder, builder.trunc(count, _INT)))


@typed_intrinsic
def load_first(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Like `load`, but reads only `count` values and leaves the other lanes zero."""

    def emit(builder: Any, at: Any, count: Any) -> Any:
        operands = at, _INT(4), _first_lanes(builder, count), ir.Constant(_VECTOR, None)
        return call_llvm(builder, f"llvm.masked.load.{_SUFFIX}.p0", _VECTOR, *operands)

    return _at_address(emit, _lanes, array, index, types.intp)


@typed_intrinsic
def store_first(_: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    def emit(builder: Any, at: Any, count: Any, value: Any) -> None:
        operands = value, at, _INT(4), _first_lanes(builder, count)
        call_llvm(builder, f"llvm.masked.store.{_SUFFIX}.p0", ir.VoidType(), *operands)

    return _at_address(emit, types.void, array, index, types.intp, _lanes)


@typed_intrinsic
def splat(_: Any, number: Any) -> Any:
    return _elementwise(lambda builder, vector: vector, number)


@typed_intrinsic
def factor(_: Any, number: Any) -> Any:
    """`splat` for a number that is only multiplied by, which NEON can do from a single lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = ir.Constant(ir.VectorType(ir.FloatType(), 4), ir.Undefined)
        first = opaque(builder, builder.insert_element(empty, values[0], _INT(0)))
        return builder.shuffle_vector(first, empty, ir.Constant(_INDICES, None))

    return _lanes(types.float32), generate


@typed_intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return _elementwise(lambda b, v: call_llvm(b, f"llvm.sqrt.{_SUFFIX}", _VECTOR, v), vector)


@typed_intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if left < right else otherwise`."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _elementwise(emit, left, right, then, otherwise)


@typed_intrinsic
def any_less(_: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        less = builder.fcmp_ordered("<", left, right)
        return call_llvm(builder, f"llvm.vector.reduce.or.v{LANES}i1", ir.IntType(1), less)

    return _elementwise(emit, left, right, result=types.boolean)


@typed_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(builder: Any, vector: Any) -> Any:
        name, single = f"llvm.vector.reduce.fadd.{_SUFFIX}", ir.FloatType()
        return call_llvm(builder, name, single, single(-0.0), vector, fastmath=("reassoc",))

    return _elementwise(emit, vector, result=types.float32)


def _define_operator(instruction: str, *python_operators: Any) -> None:
    def typer(left: Any, right: Any) -> Any:
        return _lanes if _lanes in (left, right) else None

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=("contract",))

    _, generate = _elementwise(emit)
    for python_operator in python_operators:
        type_callable(python_operator)(lambda _: typer)
        for operands in (_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes):
            lower_builtin(python_operator, *operands)(generate)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv, operator.itruediv)
