import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from edge.errors import FrameError
from edge.features.patterns import NOSTRIL_DROP, NOSTRILS, PATTERNS, PUPILS, placement
from tests.kernels import naive_subspaces as naive
from tests.kernels.naive_subspaces import rngs

levels = st.integers(1, 256)


@given(rngs, levels)
def test_pixels_are_the_square_at_unit_length(rng, levels):
    square = rng.integers(0, levels, (15, 15), np.uint8)
    assert_allclose(PATTERNS["pixels"].from_crop(square), naive.unit(square), atol=1e-6)


@given(rngs, levels)
def test_the_gradient_is_equalised_halved_and_differenced(rng, levels):
    square = rng.integers(0, levels, (30, 30), np.uint8)
    expected = naive.gradient_pattern(square)
    assert_allclose(PATTERNS["gradient"].from_crop(square), expected, atol=1e-6)


@pytest.mark.parametrize("name", PATTERNS)
def test_a_turned_face_in_a_frame_gives_the_pattern_of_its_crop(name):
    noise = np.random.default_rng(0).integers(0, 256, (8, 8), np.uint8)
    crop = cv2.resize(noise, (90, 90), interpolation=cv2.INTER_CUBIC)
    move = cv2.getRotationMatrix2D((0, 0), 20, 1.2) + np.array([[0, 0, 60], [0, 0, 80]])
    frame = cv2.warpAffine(crop, move, (320, 240), borderMode=cv2.BORDER_REPLICATE)
    pupils, nostrils = (np.c_[points * 90 - 0.5, [1, 1]] @ move.T for points in (PUPILS, NOSTRILS))
    pattern = PATTERNS[name]
    assert pattern.from_points(frame, pupils, nostrils) @ pattern.from_crop(crop) > 0.995


@pytest.mark.parametrize("hidden", [None, [], np.empty((0, 2))])
def test_hidden_nostrils_are_taken_to_be_in_their_usual_place(hidden):
    pupils, below = [[100, 50], [140, 50]], 50 + 40 * NOSTRIL_DROP
    expected = placement(pupils, [[113, below], [127, below]], 30)
    assert_allclose(placement(pupils, hidden, 30), expected, atol=1e-4)


@pytest.mark.parametrize(
    "bad", [np.zeros((9, 9, 3), "u1"), np.zeros((9, 9)), np.zeros((0, 9), "u1")]
)
def test_only_grey_images_are_taken(bad):
    with pytest.raises(FrameError, match="grey uint8"):
        PATTERNS["pixels"].from_crop(bad)
