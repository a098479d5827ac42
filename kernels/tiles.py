"""The int8 primitives of the network kernel, on a tile of PIXELS pixels by CHANNELS channels.

Activations hold 7 bits. They are then the same number to a signed and an unsigned instruction,
and two products fit 16 bits, so every processor gives exactly the same sums. Nothing here is
bounds-checked.
"""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from kernels.lanes import call_llvm, processor_has, typed_intrinsic

CHANNELS = 16
DEPTH = 4  # Bytes that one lane of a dot-product instruction multiplies.
PIXELS = 8 if processor_has("avx512vnni") else 4  # As many as the registers hold.
TOP = 127

_BYTE, _SHORT, _INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_BYTES = ir.VectorType(_BYTE, CHANNELS)
_SUMS = ir.VectorType(_INT, CHANNELS)
_FLOATS = ir.VectorType(ir.FloatType(), CHANNELS)
_TILE = ir.ArrayType(_SUMS, PIXELS)


class _TileType(types.Type):
    pass


_tile = _TileType(f"int32x{PIXELS}x{CHANNELS}")


@register_model(_TileType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _TILE)


def _pick(builder: Any, lanes: Any, vector: Any, second: Any = None) -> Any:
    indices = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector if second is None else second, indices)


def _as(builder: Any, element: Any, vector: Any) -> Any:
    count = vector.type.count * vector.type.element.width // element.width
    return builder.bitcast(vector, ir.VectorType(element, count))


def _dot_vnni(builder: Any, sums: Any, pixels: Any, weights: Any) -> Any:
    return call_llvm(builder, "llvm.x86.avx512.vpdpbusd.512", sums.type, sums, pixels, weights)


def _dot_avx2(builder: Any, sums: Any, pixels: Any, weights: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 16)
    operands = _as(builder, _BYTE, pixels), _as(builder, _BYTE, weights)
    pairs = call_llvm(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *operands)
    ones = ir.Constant(shorts, [1] * 16)
    return builder.add(sums, call_llvm(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, ones))


def _dot_sdot(builder: Any, sums: Any, pixels: Any, weights: Any) -> Any:
    operands = _as(builder, _BYTE, weights), _as(builder, _BYTE, pixels)
    return call_llvm(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *operands)


def _dot_widening(builder: Any, sums: Any, pixels: Any, weights: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 16)
    products = builder.mul(
        *(builder.sext(_as(builder, _BYTE, v), shorts) for v in (pixels, weights))
    )
    pairs = builder.add(*(_pick(builder, range(odd, 16, 2), products) for odd in (0, 1)))
    halves = (builder.sext(_pick(builder, range(odd, 8, 2), pairs), sums.type) for odd in (0, 1))
    return builder.add(sums, builder.add(*halves))


_dot, _DOT_LANES = next(
    (emit, lanes)
    for feature, emit, lanes in (
        ("avx512vnni", _dot_vnni, 16),
        ("avx2", _dot_avx2, 8),
        ("dotprod", _dot_sdot, 4),
        (None, _dot_widening, 4),
    )
    if feature is None or processor_has(feature)
)


class _Operands:
    """An intrinsic's arguments, with each 1-D array replaced by a pointer to its start."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder = builder
        self.values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]

    def address(self, kind: Any, start: Any, *offsets: Any) -> Any:
        for offset in offsets:
            start = self.builder.gep(start, [_INT(offset) if isinstance(offset, int) else offset])
        return self.builder.bitcast(start, kind.as_pointer())

    def load(self, kind: Any, start: Any, *offsets: Any) -> Any:
        return self.builder.load(self.address(kind, start, *offsets), align=1)

    def pixels(self, tile: Any, places: Any) -> Iterator[tuple[Any, Any]]:
        """Each pixel's sums and place."""
        for pixel in range(PIXELS):
            yield self.builder.extract_value(tile, pixel), self.load(_INT, places, pixel)

    def multiply_add(self, *vectors: Any) -> Any:
        # Always fused, so that rounding is the same on every processor.
        return call_llvm(self.builder, f"llvm.fma.v{CHANNELS}f32", _FLOATS, *vectors)

    def scaled(self, sums: Any, scales: Any) -> Any:
        gain, bias = self.load(_FLOATS, scales), self.load(_FLOATS, scales, CHANNELS)
        return self.multiply_add(self.builder.sitofp(sums, _FLOATS), gain, bias)


def _code(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _Operands(context, builder, signature, values)
        return emit(operands, builder, *operands.values)

    return generate


@typed_intrinsic
def empty_tile(_: Any) -> Any:
    return _tile(), lambda *_: ir.Constant(_TILE, None)


@typed_intrinsic
def accumulate(
    _: Any, tile: Any, maps: Any, places: Any, offset: Any, weights: Any, at: Any
) -> Any:
    """Add DEPTH bytes at `maps[places[pixel] + offset]` times CHANNELS x DEPTH at `weights[at]`."""

    def emit(o: Any, b: Any, tile: Any, maps: Any, places: Any, offset: Any, *weights: Any) -> Any:
        quads = o.load(_SUMS, *weights)
        for pixel, (sums, place) in enumerate(list(o.pixels(tile, places))):
            quad = b.insert_element(_SUMS(None), o.load(_INT, maps, place, offset), _INT(0))
            quad = _pick(b, [0] * _DOT_LANES, quad)
            spans = [range(at, at + _DOT_LANES) for at in range(0, CHANNELS, _DOT_LANES)]
            parts = [_dot(b, _pick(b, span, sums), quad, _pick(b, span, quads)) for span in spans]
            while len(parts) > 1:
                joined = range(2 * parts[0].type.count)
                parts = [_pick(b, joined, *parts[at : at + 2]) for at in range(0, len(parts), 2)]
            tile = b.insert_value(tile, parts[0], pixel)
        return tile

    return _tile(tile, maps, places, types.intp, weights, types.intp), _code(emit)


@typed_intrinsic
def store_activations(_: Any, tile: Any, scales: Any, skipped: Any, out: Any, places: Any) -> Any:
    """Write `tile * gain + bias + skipped * share`, rounded down into 0..TOP, at each place.

    `scales` holds CHANNELS each of gain, bias and share.
    """

    def emit(o: Any, b: Any, tile: Any, scales: Any, skipped: Any, out: Any, places: Any) -> None:
        share, results = o.load(_FLOATS, scales, 2 * CHANNELS), []
        for sums, place in o.pixels(tile, places):
            earlier = b.uitofp(o.load(_BYTES, skipped, place), _FLOATS)
            value = b.fptosi(o.multiply_add(earlier, share, o.scaled(sums, scales)), _SUMS)
            for name, bound in ("smax", 0), ("smin", TOP):
                bounds = ir.Constant(_SUMS, [bound] * CHANNELS)
                value = call_llvm(b, f"llvm.{name}.v{CHANNELS}i32", _SUMS, value, bounds)
            results.append((b.trunc(value, _BYTES), o.address(_BYTES, out, place)))
        for value, address in results:  # Last, or every store would force the loads again.
            b.store(value, address, align=1)

    return types.void(tile, scales, skipped, out, places), _code(emit)


@typed_intrinsic
def store_outputs(_: Any, tile: Any, scales: Any, out: Any, places: Any) -> Any:
    """Write `tile * gain + bias` as float32 at each place."""

    def emit(o: Any, b: Any, tile: Any, scales: Any, out: Any, places: Any) -> None:
        for sums, place in o.pixels(tile, places):
            b.store(o.scaled(sums, scales), o.address(_FLOATS, out, place), align=4)

    return types.void(tile, scales, out, places), _code(emit)
