import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.finder import point_counts
from edge.finding.face import NOSTRILS, TEMPLATE, Placement
from edge.finding.finder import Finder
from edge.finding.pyramid import Pyramid
from edge.packs.pack import DEFAULT_FOLDER, Pack
from edge.synthetic.scene import Figure
from tests.tools.people import ADA, frame


@pytest.fixture(scope="module")
def finder():
    return Finder(Pack.load())


def grey(*figures, **options):
    return cv2.cvtColor(frame(*figures, **options), cv2.COLOR_BGR2GRAY)


def test_the_four_points_on_real_faces(finder, shared):
    photos, found, (_, (pupils, nostrils)) = point_counts(finder, shared / "data/muct", step=3)
    assert found >= 0.995 * photos
    assert pupils >= 0.95 * photos
    assert nostrils >= 0.8 * photos


def test_real_faces_turned_45_degrees_and_40_pixels_wide(finder, shared):
    paths = sorted((shared / "data/pointing04").glob("*/*/*tilt+0_pan?45.jpg"))
    found = 0
    for image in (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths):
        scale = 40 / max(face.box[2] for face in finder.find(image))
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found += len(finder.find(small)) == 1
    assert found >= 0.9 * len(paths) > 0


@pytest.mark.parametrize(("width", "roll"), [(40, 0), (57, 20), (80, -25), (160, 0), (300, 10)])
def test_any_size_and_a_tilted_head(finder, width, roll):
    (face,) = finder.find(grey(Figure(ADA, 320, 230, width, roll_deg=roll), size=(640, 480)))
    assert abs(face.placement.centre - (320 + 230j)) < 0.08 * width
    assert face.box[2] == pytest.approx(width, rel=0.15)
    assert np.angle(face.placement.step, deg=True) == pytest.approx(roll, abs=5)


def test_nostrils_with_no_dark_spot_are_hidden(finder):
    image = grey(Figure(ADA, width=120))
    (face,) = finder.find(image)
    x, y = np.rint(face.nostrils.mean(axis=0)).astype(int)
    cv2.ellipse(image, (x, y), (26, 15), 0, 0, 360, int(image[y - 18, x]), -1)
    (covered,) = finder.find(image)
    assert covered.nostrils is None
    assert np.isnan(covered.points[NOSTRILS]).all()
    assert covered.pupils == pytest.approx(face.pupils, abs=2)


def test_no_face_in_an_empty_room_or_noise(finder):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640), np.uint8)
    assert finder.find(grey()) == finder.find(noise) == []


@given(st.floats(0.2, 9), st.floats(-3, 3), st.complex_numbers(max_magnitude=999))
def test_a_placement_is_recovered_from_its_points(scale, angle, origin):
    placement = Placement(scale * np.exp(1j * angle), origin)
    assert Placement.of(placement.place(TEMPLATE)) == pytest.approx(placement, abs=1e-9)
    assert placement.within(placement.inverse()) == pytest.approx((1, 0), abs=1e-9)


@pytest.mark.parametrize("step", [0.5, 1, 3, 7])
def test_every_level_of_the_pyramid_cuts_the_same_place(step):
    ramp, out = np.tile(np.arange(255, dtype=np.uint8), (201, 1)), np.empty((8, 8), np.uint8)
    Pyramid(ramp).cut(Placement(step, 60 + 60j), out)
    assert out[3] == pytest.approx(60 + step * np.arange(8), abs=1.6)


def test_the_default_pack_is_under_8_mb():
    assert sum(file.stat().st_size for file in DEFAULT_FOLDER.iterdir()) < 8_000_000
