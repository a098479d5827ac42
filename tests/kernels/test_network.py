import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from edge.errors import PackError
from edge.networks import INPUT_ZERO, Network
from kernels.processor import processor_has

# Channels, kernel, stride, padding, skip.
LAYERS = [(16, 4, 2, 1, 0), (32, 3, 2, 1, 0), (16, 3, 1, 1, 0), (32, 3, 1, 1, 1), (16, 1, 1, 0, 0)]


class Arrays(dict):
    folder = "made for a test"

    def array(self, name):
        return self[name.removeprefix("net.")]


def random_network(rng, extreme=False):
    """Kernels as (channel, y, x, depth), their gain, bias and share, and the same as a pack."""
    kernels, scales, depth = [], [], 1
    for channels, size, *_, skip in LAYERS:
        shape = channels, size, size, depth
        kernels.append(
            rng.choice([-127, 127], shape) if extreme else rng.integers(-127, 128, shape)
        )
        # Powers of two keep the float arithmetic exact, so that results can be compared exactly.
        gain = 2.0 ** rng.integers(-10, -7, channels)
        scales.append((gain, rng.integers(0, 90, channels), np.full(channels, skip / 2)))
        depth = channels
    packed = [k.reshape(len(k) // 16, 16, -1, 4).transpose(0, 2, 1, 3).ravel() for k in kernels]
    rows = [np.hstack([part.reshape(-1, 16) for part in parts]) for parts in scales]
    arrays = Arrays(
        layers=np.array(LAYERS, np.int32),
        weights=np.concatenate(packed).astype(np.int8),
        scales=np.vstack(rows).astype(np.float32),
    )
    return kernels, scales, arrays


def naive_network(image, kernels, scales):
    maps = [image[..., None].astype(int)]
    for (_, size, stride, pad, skip), kernel, (gain, bias, share) in zip(
        LAYERS, kernels, scales, strict=True
    ):
        border = INPUT_ZERO if len(maps) == 1 else 0
        framed = np.pad(maps[-1], [(pad, pad), (pad, pad), (0, 0)], constant_values=border)
        windows = sliding_window_view(framed, (size, size), (0, 1))[::stride, ::stride]
        values = np.einsum("yxdij,cijd->yxc", windows, kernel) * gain + bias
        maps.append((values + (maps[-2] * share if skip else 0)).clip(0, 127).astype(int))
    return values


@given(st.integers(0, 9999), st.integers(2, 40), st.integers(2, 40), st.booleans())
def test_equals_integer_convolutions(seed, height, width, extreme):
    rng = np.random.default_rng(seed)
    kernels, scales, arrays = random_network(rng, extreme)
    network = Network(arrays, "net", height, width)
    for image in rng.integers(0, 128, (height, width)), np.full((height, width), 127):
        network.input[:] = image
        assert np.array_equal(network.run(), naive_network(image, kernels, scales))


@pytest.mark.parametrize("features", ["+avxvnni,+fma", "+avx2,+fma", "+sse4.2"])
def test_lesser_processors_give_the_same_result(features, tmp_path):
    if not all(processor_has(feature[1:]) for feature in features.split(",")):
        pytest.skip("needs a processor that can run this form too")
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    environment = {**os.environ, **target, "NUMBA_CACHE_DIR": str(tmp_path)}
    test = f"{__file__}::test_equals_integer_convolutions"
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=environment)
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("row", "column", "value"),
    [(0, 0, 24), (0, 1, 3), (1, 2, 0), (1, 3, 2), (0, 4, 1), (2, 4, 1), (4, 1, 9), (1, 0, -32)],
)
def test_tables_that_disagree_never_reach_the_kernel(row, column, value):
    arrays = random_network(np.random.default_rng(0))[2]
    arrays["layers"][row, column] = value
    with pytest.raises(PackError, match="malformed"):
        Network(arrays, "net", 16, 16)
