import numpy as np
import pytest

import facespan
from firmware_host.links.codec import Message, encode
from tests.robot_mode.pan_tilt import Board, Servo, follow, rendered_face, response, still_face

FACE_DEG = np.array([25.0, -12.0])


@pytest.mark.parametrize(
    ("servo", "look"),
    [
        (Servo(delay_s=0.1), {}),
        (Servo(delay_s=0, easing_s=0.1), {}),
        (Servo(delay_s=0.1, easing_s=0.05), {}),
        (Servo(delay_s=0), {}),
        (Servo(delay_s=0.1), {"gain": 1.3}),
        (Servo(delay_s=0.1), {"others": 7}),
    ],
    ids=["late", "sluggish", "both", "prompt", "wrong lens", "crowd"],
)
def test_the_head_settles_on_the_primary_face_without_oscillating(sketch, servo, look):
    result = response(follow(sketch, still_face(FACE_DEG, **look), servo), FACE_DEG)
    assert result.settling_s < 1.5
    assert result.overshoot_deg < 1
    assert result.swings == 0


def test_the_loop_closes_through_the_real_recogniser_on_a_rendered_scene(sketch, tmp_path):
    face_deg = np.array([20.0, -10.0])
    with facespan.Recognizer(tmp_path) as recognizer:
        path = follow(sketch, rendered_face(recognizer, face_deg), Servo(), seconds=2.5)
    result = response(path, face_deg)
    assert result.settling_s < 2
    assert result.swings == 0


def test_it_is_the_frames_age_that_keeps_slow_vision_from_swinging(sketch):
    def swings(told_age):
        look = still_face(FACE_DEG, told_age=told_age, latency_s=0.25)
        return response(follow(sketch, look, Servo(), fps=5, latency_s=0.25), FACE_DEG).swings

    assert swings(told_age=True) == 0 < swings(told_age=False)


def test_the_head_stops_at_its_reach(sketch):
    path = follow(sketch, still_face(np.array([-120.0, 70.0])), Servo())
    assert path[-1] == pytest.approx([-80, 45], abs=1.5)
    assert (np.abs(path).max(axis=0) < [80.5, 45.5]).all()


def test_the_sketch_repeats_its_command_until_answered_and_again_for_a_new_host(sketch):
    with Board(sketch) as board:
        board.step(1.2)
        board.step(2, encode(Message("REPLY", 0, ("0", "RATE", "ok", "20"))))
        assert board.said == [("RATE", 0, ("20",))] * 2
        board.step(0.1, encode(Message("SYNC", 0)))
        assert board.said[2:] == [("RATE", 1, ("20",))]
