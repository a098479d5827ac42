"""Runs a chain of int8 convolutions. edge/networks.py lays out the arrays."""

import numpy as np

from kernels.jit import kernel
from kernels.tiles import (
    CHANNELS,
    DEPTH,
    PIXELS,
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
        ("output", np.int64),
        ("skipped", np.int64),  # The map to add. Without a skip, -1.
        ("first_place", np.int64),
        ("last_place", np.int64),
    ]
)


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
    block = block_weights = 0
    for layer in range(len(steps)):
        step = steps[layer]
        for channel in range(0, step.channels, CHANNELS):
            for first in range(step.first_place, step.last_place, PIXELS):
                windows, targets = places[0, first:], places[1, first:]
                tile, at = empty_tile(), block_weights
                for row in range(step.rows):
                    start = row * step.line_bytes
                    for quad in range(step.row_bytes // DEPTH):
                        tile = accumulate(tile, maps, windows, start + quad * DEPTH, weights, at)
                        at += CHANNELS * DEPTH
                if layer == len(steps) - 1:
                    store_outputs(tile, scales[block], out[channel:], targets)
                    continue
                output = maps[step.output + channel :]
                if step.skipped < 0:
                    store_activations(tile, scales[block], None, output, targets)
                else:
                    skipped = maps[step.skipped + channel :]
                    store_activations(tile, scales[block], skipped, output, targets)
            block += 1
            block_weights += step.rows * step.row_bytes * CHANNELS
