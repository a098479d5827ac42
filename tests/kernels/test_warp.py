import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernels.warp import LEVEL_MEAN, LEVEL_SPREAD, MOST_SAMPLES, level, warp


def naive_warp(image, matrix, shape):
    samples = int(np.clip(np.sqrt(abs(np.linalg.det(matrix[:, :2]))) + 0.35, 1, MOST_SAMPLES))
    rows, columns = (np.indices(np.multiply(shape, samples)) + 0.5) / samples - 0.5
    x, y = np.tensordot(matrix, [columns, rows, np.ones_like(rows)], 1)
    x, y = x.clip(0, image.shape[1] - 1.0001), y.clip(0, image.shape[0] - 1.0001)
    left, top = x.astype(int), y.astype(int)
    fine = sum(
        image[top + down, left + right] * (1 - abs(x - left - right)) * (1 - abs(y - top - down))
        for down in (0, 1)
        for right in (0, 1)
    )
    return fine.reshape(shape[0], samples, shape[1], samples).mean(axis=(1, 3))


@given(st.integers(0, 9999), st.integers(2, 60), st.integers(2, 60), st.floats(0.1, 7))
def test_warp_equals_averaged_bilinear_samples(seed, height, width, scale):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (height, width), np.uint8)
    matrix = np.c_[rng.normal(0, scale, (2, 2)), rng.uniform(-20, 60, 2)].astype(np.float32)
    out = np.empty((9, 13), np.uint8)
    warp(image, matrix, out)
    assert out == pytest.approx(naive_warp(image, matrix, out.shape), abs=1.8)


@pytest.mark.parametrize("value", [0, 1e12, -1e30, np.inf, np.nan])
def test_any_matrix_stays_inside_the_image(value):
    out = np.empty((8, 8), np.uint8)
    warp(np.full((5, 5), 77, np.uint8), np.full((2, 3), value, np.float32), out)
    assert (out == 77).all()


@given(st.integers(0, 9999), st.floats(40, 200), st.floats(4, 30))
def test_level_standardises_the_middle(seed, mean, spread):
    crop = np.random.default_rng(seed).normal(mean, spread, (32, 32)).clip(0, 255).astype(np.uint8)
    out, middle = np.empty_like(crop), crop[8:24, 8:24]
    assert level(crop, out) == pytest.approx((middle.mean(), middle.std()))
    expected = (crop - middle.mean()) / middle.std() * LEVEL_SPREAD + LEVEL_MEAN
    assert out == pytest.approx(expected.clip(0, 127), abs=0.6)


def test_fc25_a_flat_crop_stays_flat():
    out = np.empty((16, 16), np.uint8)
    assert level(np.full((16, 16), 255, np.uint8), out) == (255, 0)
    assert (out == LEVEL_MEAN).all()
