"""A pack's int8 networks, laid out in memory for one input size."""

import numpy as np

from edge import limits
from edge.errors import PackError
from edge.packs.pack import Pack
from kernels.network import STEP, run_network
from kernels.tiles import CHANNELS, DEPTH, PIXELS

INPUT_ZERO = 64  # Inputs are 7-bit pixels, and this value surrounds them.
BORDER = 1
LARGEST_SCALE = 1e6  # Below this, the outputs and their squares are finite.
PLACE_BYTES = 16  # For each output pixel, while a network is laid out.


class Network:
    """Write pixels into `input`, then call `run`. One thread at a time may use it.

    The pack holds `NAME.layers`, a row per layer of channels, kernel, stride, padding and skip,
    and `NAME.weights` and `NAME.scales` as `run_network` reads them.
    """

    def __init__(self, pack: Pack, name: str, height: int, width: int) -> None:
        layers, self._weights, self._scales = (
            pack.array(f"{name}.{part}") for part in ("layers", "weights", "scales")
        )
        if not _is_sound(layers, self._weights, self._scales, min(height, width)):
            raise PackError(f"the network '{name}' in the pack {pack.folder} is malformed")
        if not _is_affordable(layers, height, width):
            raise PackError(f"the network '{name}' in the pack {pack.folder} is too large to run")
        shapes, starts = [(height, width, 1)], [0]
        steps, places = [], list[list[np.ndarray]]()
        self.multiply_adds = 0  # In one run.
        for number, (channels, kernel, stride, padding, skip) in enumerate(layers.tolist()):
            rows, columns, depth = shapes[-1]
            line_bytes = (columns + 2 * BORDER) * depth
            windows = starts[-1] + (BORDER - padding) * (line_bytes + depth)
            starts.append(starts[-1] + -(-(rows + 2 * BORDER) * line_bytes // 64) * 64)
            rows, columns = ((n + 2 * padding - kernel) // stride + 1 for n in (rows, columns))
            shapes.append((rows, columns, channels))
            self.multiply_adds += rows * columns * channels * kernel * kernel * depth
            # The last tile repeats the last pixel, so the kernel needs no code for remainders.
            pixels = np.arange(-(-rows * columns // PIXELS) * PIXELS).clip(max=rows * columns - 1)
            y, x = np.divmod(pixels, columns)
            border = BORDER * (number < len(layers) - 1)
            targets = ((y + border) * (columns + 2 * border) + x + border) * channels
            first = sum(len(earlier[0]) for earlier in places)
            places.append([windows + stride * (y * line_bytes + x * depth), targets])
            maps = starts[-1] if border else -1, starts[-3] if skip else -1
            steps.append(
                (channels, kernel, kernel * depth, line_bytes, *maps, first, first + len(y))
            )
        self._steps = np.array(steps, STEP)
        self._places = np.hstack(places).astype(np.int32)
        self._maps = np.zeros(starts[-1], np.uint8)
        framed = self._maps[: (height + 2 * BORDER) * (width + 2 * BORDER)]
        framed[:] = INPUT_ZERO
        self.input = framed.reshape(height + 2 * BORDER, -1)[BORDER:-BORDER, BORDER:-BORDER]
        self._flat_output = np.zeros(np.prod(shapes[-1]), np.float32)
        self._output = self._flat_output.reshape(shapes[-1])

    def run(self) -> np.ndarray:
        """The (y, x, channel) output, which the next run overwrites."""
        run_network(
            self._steps, self._places, self._weights, self._scales, self._maps, self._flat_output
        )
        return self._output


def _is_sound(layers: np.ndarray, weights: np.ndarray, scales: np.ndarray, size: int) -> bool:
    """The kernel checks no bounds, so a pack's tables must agree before it sees them."""
    if layers.dtype != np.int32 or layers.shape[1:] != (5,):
        return False
    if not 1 <= len(layers) <= limits.MAX_NETWORK_LAYERS:
        return False
    depths, sizes, count = [1], [size], 0
    for channels, kernel, stride, padding, skip in layers.tolist():
        if min(channels, kernel, stride) < 1 or not 0 <= padding <= BORDER:
            return False
        if channels % CHANNELS or kernel * depths[-1] % DEPTH:
            return False
        count += channels * kernel * kernel * depths[-1]
        depths.append(channels)
        sizes.append((sizes[-1] + 2 * padding - kernel) // stride + 1)
        block = layers[max(len(depths) - 3, 0) : len(depths) - 1, 1:4].tolist()
        if skip and (block != [[3, 1, 1]] * 2 or depths[-3] != channels):
            return False
    expected = "int8", (count,), "float32", (sum(depths[1:]) // CHANNELS, 3 * CHANNELS)
    return (
        min(sizes) >= 1
        and (weights.dtype.name, weights.shape, scales.dtype.name, scales.shape) == expected
        and bool((abs(scales) < LARGEST_SCALE).all())
    )


def _is_affordable(layers: np.ndarray, rows: int, columns: int) -> bool:
    """A few kilobytes of weights can ask for gigabytes, past what 32-bit places can reach."""
    depth, multiply_adds, size = 1, 0, 0
    for channels, kernel, stride, padding, _ in layers.tolist():
        rows, columns = ((n + 2 * padding - kernel) // stride + 1 for n in (rows, columns))
        multiply_adds += rows * columns * channels * kernel * kernel * depth
        size += (rows + 2 * BORDER) * (columns + 2 * BORDER) * (channels + PLACE_BYTES)
        depth = channels
    size += 3 * rows * columns * depth  # The last map is of floats.
    return size <= limits.MAX_NETWORK_BYTES and multiply_adds <= limits.MAX_NETWORK_MULTIPLY_ADDS
