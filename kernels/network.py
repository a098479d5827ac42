"""Runs a chain of int8 convolutions. edge/networks.py lays out the arrays."""

from typing import Any

import numpy as np

from kernels.jit import kernel
from kernels.tiles import (
    CHANNELS,
    DEPTH,
    PIXELS,
    TWO_TILES_FIT,
    accumulate,
    empty_tile,
    store_activations,
    store_outputs,
)

# One per layer. Offsets count bytes in `maps`, which holds every layer's (y, x, channel) map.
STEP = np.dtype(
    [
        ("channels", np.int64),
        ("rows", np.int64),  # Of the kernel.
        ("row_bytes", np.int64),  # One kernel row's pixels lie together in the map.
        ("line_bytes", np.int64),  # From one row of the input map to the next.
        ("output", np.int64),  # For the last layer, -1.
        ("skipped", np.int64),  # The map to add. Without a skip, -1.
        ("first_place", np.int64),
        ("last_place", np.int64),
    ]
)


@kernel(forceinline=True)
def _store(
    tile: Any,
    step: Any,
    channel: int,
    scales: np.ndarray,
    targets: np.ndarray,
    maps: np.ndarray,
    out: np.ndarray,
) -> None:
    if step.output < 0:
        store_outputs(tile, scales, out[channel:], targets)
    elif step.skipped < 0:
        store_activations(tile, scales, None, maps[step.output + channel :], targets)
    else:
        skipped, output = maps[step.skipped + channel :], maps[step.output + channel :]
        store_activations(tile, scales, skipped, output, targets)


@kernel(forceinline=True)
def _convolve(
    blocks: int,
    step: Any,
    channel: int,
    places: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
    maps: np.ndarray,
    out: np.ndarray,
) -> None:
    """Work out one or two `blocks` of channels. Two share each load of a pixel."""
    block_weights = step.rows * step.row_bytes * CHANNELS
    for first in range(step.first_place, step.last_place, PIXELS):
        windows, targets = places[0, first:], places[1, first:]
        tile, twin, at = empty_tile(), empty_tile(), 0
        for row in range(step.rows):
            for quad in range(step.row_bytes // DEPTH):
                offset = row * step.line_bytes + quad * DEPTH
                tile = accumulate(tile, maps, windows, offset, weights, at)
                if blocks == 2:
                    twin = accumulate(twin, maps, windows, offset, weights, at + block_weights)
                at += CHANNELS * DEPTH
        _store(tile, step, channel, scales[0], targets, maps, out)
        if blocks == 2:
            _store(twin, step, channel + CHANNELS, scales[1], targets, maps, out)


@kernel
def run_network(
    steps: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
    maps: np.ndarray,
    out: np.ndarray,
) -> None:
    """Run every layer on the image at the start of `maps`, and write the last one's to `out`.

    `places` (2, n) int32 gives, for each output pixel, where its window starts in `maps` and
    where it lies in its own map. `weights` is int8, and `scales` (blocks, 3 * CHANNELS) float32;
    both run through the layers' blocks of CHANNELS output channels in order.
    """
    for layer in range(len(steps)):
        step, channel = steps[layer], 0
        while channel < step.channels:
            # Each call is compiled in place, with its count of blocks as a constant.
            if TWO_TILES_FIT and channel + CHANNELS < step.channels:
                blocks = 2
                _convolve(2, step, channel, places, weights, scales, maps, out)
            else:
                blocks = 1
                _convolve(1, step, channel, places, weights, scales, maps, out)
            weights = weights[blocks * CHANNELS * step.rows * step.row_bytes :]
            channel, scales = channel + blocks * CHANNELS, scales[blocks:]
