"""Sums of four byte products in each 32-bit lane: the only code that differs between processors.

Pixels hold 7 bits. They are then the same number to a signed and an unsigned instruction, and two
products fit 16 bits, so every processor gives exactly the same sums.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from kernels.lanes import call_llvm, opaque
from kernels.processor import IS_ARM, has_sdot, processor_has

BYTE, SHORT, INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_QUADS = ir.VectorType(INT, 4)


class Dot(NamedTuple):
    name: str
    lanes: int
    emit: Callable[[Any, Any, Any, Any], Any]  # (builder, sums, pixel, weights) to new sums


def _pick(builder: Any, lanes: Sequence[int], vector: Any, second: Any = None) -> Any:
    indices = ir.Constant(ir.VectorType(INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector if second is None else second, indices)


def _as(builder: Any, element: Any, vector: Any) -> Any:
    count = vector.type.count * vector.type.element.width // element.width
    return builder.bitcast(vector, ir.VectorType(element, count))


def _repeated(builder: Any, pixel: Any, like: Any) -> Any:
    return _pick(builder, [0] * like.type.count, pixel)


def _split(builder: Any, vector: Any, lanes: int) -> list[Any]:
    starts = range(0, vector.type.count, lanes)
    return [_pick(builder, range(at, at + lanes), vector) for at in starts]


def _joined(builder: Any, parts: Sequence[Any]) -> Any:
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [_pick(builder, lanes, *parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]


def dot(builder: Any, sums: Any, quad: Any, weights: Any) -> Any:
    """Add to each lane of `sums` the products of its four weights with the four bytes of `quad`."""
    # Arm's ld1r would take a turn in the multipliers' pipes, and sdot can read one lane by itself.
    pixel = opaque(builder, builder.insert_element(_QUADS(ir.Undefined), quad, INT(0)))
    _, lanes, emit = best_dot()
    parts = zip(*(_split(builder, whole, lanes) for whole in (sums, weights)), strict=True)
    return _joined(builder, [emit(builder, some, pixel, theirs) for some, theirs in parts])


def _vnni(builder: Any, sums: Any, pixel: Any, weights: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}"
    return call_llvm(builder, name, sums.type, sums, _repeated(builder, pixel, sums), weights)


def _avx2(builder: Any, sums: Any, pixel: Any, weights: Any) -> Any:
    shorts = ir.VectorType(SHORT, 16)
    operands = _as(builder, BYTE, _repeated(builder, pixel, sums)), _as(builder, BYTE, weights)
    pairs = call_llvm(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *operands)
    ones = ir.Constant(shorts, [1] * 16)
    return builder.add(sums, call_llvm(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, ones))


def _sdot(builder: Any, sums: Any, pixel: Any, weights: Any) -> Any:
    operands = _as(builder, BYTE, weights), _as(builder, BYTE, _repeated(builder, pixel, sums))
    return call_llvm(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *operands)


def _widening(builder: Any, sums: Any, pixel: Any, weights: Any) -> Any:
    """Each lane's first two products plus its last two, in 16 bits: smull, smlal and sadalp."""

    def byte_pairs(vector: Any, which: Sequence[int]) -> list[Any]:
        chosen = _as(builder, BYTE, _pick(builder, which, _as(builder, SHORT, vector)))
        halves = _split(builder, opaque(builder, chosen), 8)  # Or LLVM picks halves, and spills.
        return [builder.sext(half, ir.VectorType(SHORT, 8)) for half in halves]

    def add_neighbours(total: Any, shorts: Any) -> Any:
        if IS_ARM:
            added = call_llvm(builder, "llvm.aarch64.neon.saddlp.v4i32.v8i16", _QUADS, shorts)
        else:
            every_other = (_pick(builder, range(odd, 8, 2), shorts) for odd in (0, 1))
            added = builder.add(*(builder.sext(each, _QUADS) for each in every_other))
        return builder.add(total, added)

    first, last = (
        map(builder.mul, byte_pairs(weights, range(odd, 16, 2)), byte_pairs(pixel, [odd] * 8))
        for odd in (0, 1)
    )
    products = map(builder.add, first, last)
    return _joined(builder, list(map(add_neighbours, _split(builder, sums, 4), products)))


@functools.cache
def best_dot() -> Dot:
    """Asked only when compiling, since `has_sdot` would draw LLVM's compiler into memory."""
    if processor_has("avx512vnni"):
        return Dot("AVX-512 VNNI", 16, _vnni)
    if processor_has("avxvnni"):
        return Dot("AVX VNNI", 8, _vnni)
    if processor_has("avx2"):
        return Dot("AVX2", 8, _avx2)
    if IS_ARM and has_sdot():
        return Dot("sdot", 4, _sdot)
    return Dot("widening multiplies", 8, _widening)
