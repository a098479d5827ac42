import cmath

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.finding.face import Placement
from edge.picture import Picture

PIXELS = np.random.default_rng(0).integers(0, 256, (301, 407, 3), np.uint8)


@given(st.floats(0.3, 14), st.floats(-3, 3), st.integers(-200, 600), st.integers(-200, 500))
def test_a_colour_crop_equals_the_crops_of_the_whole_planes(scale, roll, x, y):
    crop = Placement(cmath.rect(scale, roll), complex(x, y))
    planes = [Picture(PIXELS[..., n]).cut_in_colour(crop, 24) for n in range(3)]
    gaps = Picture(PIXELS).cut_in_colour(crop, 24).astype(int) - np.dstack(planes)
    assert np.abs(gaps).max() <= 2  # Places are rounded to a 256th of a pixel.
