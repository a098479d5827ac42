"""The int8 primitives of the network kernel, on a tile of PIXELS pixels by CHANNELS channels.

Nothing here is bounds-checked.
"""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from kernels.dots import BYTE, INT, dot
from kernels.lanes import call_llvm, typed_intrinsic
from kernels.processor import processor_has

CHANNELS = 16
DEPTH = 4  # Bytes that one lane of a dot-product instruction multiplies.
TWO_TILES_FIT = processor_has("avx512vnni")  # In the registers.
PIXELS = 8 if TWO_TILES_FIT else 4
TOP = 127

_BYTES = ir.VectorType(BYTE, CHANNELS)
_SUMS = ir.VectorType(INT, CHANNELS)
_FLOATS = ir.VectorType(ir.FloatType(), CHANNELS)
_TILE = ir.ArrayType(_SUMS, PIXELS)


class _TileType(types.Type):
    pass


_tile = _TileType(f"int32x{PIXELS}x{CHANNELS}")


@register_model(_TileType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _TILE)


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
            start = self.builder.gep(start, [INT(offset) if isinstance(offset, int) else offset])
        return self.builder.bitcast(start, kind.as_pointer())

    def load(self, kind: Any, start: Any, *offsets: Any) -> Any:
        return self.builder.load(self.address(kind, start, *offsets), align=1)

    def pixels(self, tile: Any, places: Any) -> Iterator[tuple[Any, Any]]:
        """Each pixel's sums and place."""
        for pixel in range(PIXELS):
            yield self.builder.extract_value(tile, pixel), self.load(INT, places, pixel)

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
            quad = o.load(INT, maps, place, offset)
            tile = b.insert_value(tile, dot(b, sums, quad, quads), pixel)
        return tile

    return _tile(tile, maps, places, types.intp, weights, types.intp), _code(emit)


@typed_intrinsic
def store_activations(_: Any, tile: Any, scales: Any, skipped: Any, out: Any, places: Any) -> Any:
    """Write `tile * gain + bias + skipped * share`, rounded down into 0..TOP, at each place.

    `scales` holds CHANNELS each of gain, bias and share. `skipped` may be None.
    """
    adds = skipped != types.none

    def emit(o: Any, b: Any, tile: Any, scales: Any, skipped: Any, out: Any, places: Any) -> None:
        share, results = o.load(_FLOATS, scales, 2 * CHANNELS), []
        for sums, place in o.pixels(tile, places):
            value = o.scaled(sums, scales)
            if adds:
                value = o.multiply_add(
                    b.uitofp(o.load(_BYTES, skipped, place), _FLOATS), share, value
                )
            value = b.fptosi(value, _SUMS)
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
