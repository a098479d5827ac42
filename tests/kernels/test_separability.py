import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernels.separability import PATCH, RING_RATIO, choose_point, scratch_for, separability


def maps_of(image, radii):
    out = np.full((len(radii), *image.shape), np.nan, np.float32)
    separability(image, np.array(radii, float), scratch_for(image.size), out)
    return out


def naive_separability(image, radius):
    margin = int(RING_RATIO * radius)
    distance = np.hypot(*np.mgrid[-margin : margin + 1, -margin : margin + 1])
    disc, whole = distance <= radius, distance <= RING_RATIO * radius
    out = np.zeros(image.shape)
    for y in range(margin, image.shape[0] - margin):
        for x in range(margin, image.shape[1] - margin):
            window = image[y - margin : y + margin + 1, x - margin : x + margin + 1].astype(float)
            inner, ring, both = window[disc], window[whole & ~disc], window[whole]
            between = sum(part.size * (part.mean() - both.mean()) ** 2 for part in (inner, ring))
            if both.var():
                out[y, x] = np.sign(ring.mean() - inner.mean()) * between / (both.size * both.var())
    return out


@given(st.integers(0, 999), st.integers(2, 36), st.integers(2, 36), st.sampled_from([1.5, 2.3, 4]))
def test_equals_the_definition(seed, height, width, radius):
    image = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)
    assert maps_of(image, [radius])[0] == pytest.approx(naive_separability(image, radius), abs=1e-5)


def test_running_sums_may_wrap_around():
    image = np.random.default_rng(0).integers(200, 256, (600, 400), np.uint8)
    assert (image.astype(np.int64) ** 2).sum() > 2**32
    expected = naive_separability(image[-20:], 3)[5:]
    assert maps_of(image, [3])[0, -15:] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("value", [0, 128, 255])
def test_fc25_a_flat_image_gives_zeros(value):
    assert not maps_of(np.full((30, 30), value, np.uint8), [2, 3, 4]).any()


def chosen(window, pattern, reach):
    pattern = pattern.ravel() - pattern.mean()
    out = np.ones(4, np.float32)
    basis = (pattern / np.linalg.norm(pattern)).astype(np.float32)[None]
    choose_point(window, maps_of(window, [2, 3]), basis, reach, out)
    return out


def test_the_pattern_chooses_between_two_equal_spots():
    window = np.full((33, 33), 200, np.uint8)
    for x in 8, 24:
        cv2.circle(window, (x, 16), 3, 20, -1)
    window[8:10, :16] = window[22:24, 16:] = 0
    for x in 8, 24:
        across, down, peak, similarity = chosen(window, window[8:24, x - 8 : x + 8], 9.0)
        assert (across, down) == pytest.approx((x - 16, 0), abs=0.3)
        assert peak > 0.9
        assert similarity == pytest.approx(1, abs=1e-3)


def test_a_bright_spot_is_not_proposed():
    window = np.full((33, 33), 20, np.uint8)
    cv2.circle(window, (16, 16), 3, 200, -1)
    assert not chosen(window, np.eye(PATCH), 1.0).any()
