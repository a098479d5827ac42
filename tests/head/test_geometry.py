import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facespan
from benchmarks.data import people_of
from benchmarks.head import pose_readings
from edge.errors import FrameError, UsageError
from edge.synthetic.scene import Figure
from facespan import Camera, Lens
from tests.tools.people import ADA, frame

MOUNTINGS = [(turn, mirrored) for turn in (0, 90, 180, 270) for mirrored in (False, True)]
WIDE = Lens((640, 480), [[400, 0, 335], [0, 420, 228], [0, 0, 1]], [-0.3, 0.1, 0.004, -0.003, 0])


def delivered(upright, rotation_deg, mirrored):
    """What a camera that is mounted so gives. `rot90` turns anticlockwise."""
    return np.rot90(np.fliplr(upright) if mirrored else upright, rotation_deg // 90)


def target_in(home, image, camera):
    with facespan.Recognizer(home, cameras={"": camera}) as box:
        return box.head().see(image, 0).primary


@pytest.mark.parametrize(("rotation_deg", "mirrored"), MOUNTINGS)
@pytest.mark.parametrize("side", [1, -1])
def test_right_and_up_are_positive_however_the_camera_is_mounted(
    tmp_path, rotation_deg, mirrored, side
):
    figure = Figure(ADA, 160 + 80 * side, 120 - 40 * side, 80, 20 * side, nod_deg=-20 * side)
    # The same lens each time, with a focal length of 300 pixels.
    field_deg = 2 * math.degrees(math.atan((120 if rotation_deg % 180 else 160) / 300))
    camera = Camera(rotation_deg=rotation_deg, mirrored=mirrored, field_of_view_deg=field_deg)
    target = target_in(tmp_path, delivered(frame(figure), rotation_deg, mirrored), camera)
    assert target.bearing_deg * side == pytest.approx(14.9, abs=2)
    assert target.elevation_deg * side == pytest.approx(7.3, abs=2)
    assert target.yaw_deg * side > 8
    assert target.pitch_deg * side > 4
    assert target.distance_m == pytest.approx(0.147 * 300 / 80, rel=0.15)


@given(st.sampled_from(MOUNTINGS), st.floats(-0.8, 0.8), st.floats(-0.55, 0.55), st.booleans())
def test_a_calibration_undoes_what_opencv_projects(mounting, right, down, halved):
    rotation_deg, mirrored = mounting
    camera = Camera(rotation_deg=rotation_deg, mirrored=mirrored, lens=WIDE)
    still, lens = np.zeros(3), (np.array(WIDE.matrix), np.array(WIDE.distortion))
    x, y = cv2.projectPoints(np.array([[right, down, 1]]), still, still, *lens)[0].ravel()
    scale = 2 if halved else 1
    image = np.zeros((480 // scale, 640 // scale), np.uint8)
    image[int((y + 0.5) / scale), int((x + 0.5) / scale)] = 255
    upright = camera.upright(image)
    ((row, column),) = np.argwhere(upright)
    (slope,) = camera.slopes(np.array([column + 1j * row]), *upright.shape[::-1])
    for _ in range(rotation_deg // 90):
        right, down = -down, right
    assert slope == pytest.approx(complex(-right if mirrored else right, down), abs=0.008)


def test_the_edges_are_half_the_field_of_view_away():
    slopes = Camera(field_of_view_deg=90).slopes(np.array([-0.5, 639.5]) + 239.5j, 640, 480)
    assert slopes == pytest.approx([-1, 1])


def test_half_the_width_is_twice_as_far(tmp_path):
    near, far = (target_in(tmp_path, frame(Figure(ADA, width=w)), Camera()) for w in (100, 50))
    assert far.distance_m / near.distance_m == pytest.approx(2, rel=0.1)


def test_a_calibration_of_other_proportions_is_refused(tmp_path):
    with pytest.raises(FrameError, match=r"640x480.*320x180"):
        target_in(tmp_path, frame(ADA)[:180], Camera(lens=WIDE))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Camera(rotation_deg=45), "rotation"),
        (lambda: Camera(mirrored="no"), "mirrored"),
        (lambda: Camera(field_of_view_deg=1.08), "degrees"),
        (lambda: Camera(field_of_view_deg=math.nan), "degrees"),
        (lambda: Camera(zone=(0, 0, 640, 480)), "shares"),
        (lambda: Camera(lens=np.eye(3)), "Lens"),
        (lambda: Lens(640, WIDE.matrix), "size"),
        (lambda: Lens((640, 480), np.transpose(WIDE.matrix)), "matrix"),
        (lambda: Lens((640, 480), [[1, 2], [3]]), "matrix"),
        (lambda: Lens((640, 480), WIDE.matrix, [0.1, 0.2]), "coefficients"),
        (lambda: Lens((640, 480), WIDE.matrix, [math.inf] * 4), "finite"),
    ],
)
def test_a_wrong_camera_is_refused_with_the_cause(make, cause):
    with pytest.raises(UsageError, match=cause):
        make()


def test_age_counts_from_capture_on_the_callers_clock(box):
    assert box.head(clock=lambda: 7.25).see(frame(ADA), 7.0).age_ms == 250


def test_real_heads_read_the_way_they_point(shared):
    poses = [(pan, tilt) for pan in (-30, 0, 30) for tilt in (-30, 30)]
    asked, read = np.hsplit(pose_readings(people_of(shared / "data/pointing04")[4:], poses), 2)
    assert abs(read - asked)[:, 0].mean() < 10
    assert (np.sign(read) == np.sign(asked))[:, 1].mean() > 0.9
