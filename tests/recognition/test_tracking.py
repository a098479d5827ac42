import cv2
import numpy as np
import pytest

import facespan
from edge.errors import FrameError, UsageError
from edge.synthetic.scene import Figure
from tests.tools.people import ADA, BEN, CY, DEE, STRANGERS, frame, names, play, take, visit


@pytest.fixture
def box(tmp_path):
    with facespan.Recognizer(tmp_path) as recognizer:
        assert recognizer.enroll("Ada", take(ADA)).enrolled
        assert recognizer.enroll("Ben", take(BEN)).enrolled
        yield recognizer


def test_one_track_follows_a_face_and_names_it_from_the_first_frame(box):
    played = play(box, visit(ADA))
    assert names(played) == [["Ada"]] * 6
    assert [(t.id, t.frames, t.reason) for (t,) in played] == [(1, n, "match") for n in range(1, 7)]


def test_grey_and_colour_frames_give_one_result(box):
    (colour,) = box.process(frame(ADA), 0, camera="colour")
    (grey,) = box.process(cv2.cvtColor(frame(ADA), cv2.COLOR_BGR2GRAY), 0, camera="grey")
    assert (grey.name, grey.score, grey.box) == ("Ada", colour.score, colour.box)
    assert (grey.camera, grey.id != colour.id) == ("grey", True)


def test_several_faces_from_40_pixels(box):
    row = [
        Figure(seed, x=110 + 140 * n, y=200, width=40 + 12 * n)
        for n, seed in enumerate([ADA, CY, BEN, DEE])
    ]
    tracks = sorted(box.process(frame(*row, size=(640, 480)), 0), key=lambda track: track.box)
    assert [track.name for track in tracks] == ["Ada", None, "Ben", None]


def test_a_newcomer_is_found_while_another_is_followed(box):
    ada, ben = Figure(ADA, x=80, width=70), Figure(BEN, x=240, width=70)
    assert names(play(box, [frame(ada)] * 2 + [frame(ada, ben)] * 5))[-1] == ["Ada", "Ben"]


def test_a_short_absence_keeps_the_track_and_a_long_one_ends_it(box):
    played = play(box, [frame(ADA), frame(), frame(), frame(Figure(ADA, x=90))])
    assert [[track.id for track in tracks] for tracks in played] == [[1], [], [], [1]]
    assert box.process(frame(ADA), 5)[0].id == 2
    assert box.process(frame(ADA), 0)[0].id == 3


@pytest.mark.parametrize("enrolled", range(4))
def test_fc09_being_nearest_is_never_enough(tmp_path, enrolled):
    with facespan.Recognizer(tmp_path) as box:
        for seed in [ADA, BEN, CY][:enrolled]:
            box.enroll(str(seed), take(seed))
        for number, stranger in enumerate(STRANGERS):
            played = play(box, visit(stranger), 10 * number)
            assert names(played) == [[None]] * 6
            assert played[-1][0].reason == "unknown"


def test_fc09_a_near_tie_is_ambiguous(box):
    assert box.enroll("Ada's twin", visit(ADA)).resembles == "Ada"
    assert {(t.name, t.reason) for (t,) in play(box, take(ADA) + visit(ADA))} == {
        (None, "ambiguous")
    }


@pytest.mark.parametrize(("second", "name"), [(STRANGERS[0], None), (BEN, "Ben")])
def test_fc26_another_person_in_the_same_spot_gets_another_track(box, second, name):
    played = play(box, visit(ADA, 3) + visit(second, 15)[3:])
    assert names(played) == [["Ada"]] * 3 + [[name]] * 12
    assert played[2][0].id != played[3][0].id


def test_fc26_a_name_does_not_pass_to_a_face_too_poor_to_check(box):
    dark = frame(STRANGERS[0]) // 14
    assert names(play(box, [frame(ADA), dark, dark])) == [["Ada"], [None], [None]]


def test_fc10_a_gradual_change_of_person_loses_the_name_and_changes_no_template(box):
    ada, stranger = frame(ADA), frame(STRANGERS[0])
    before = box.people(), box.process(ada, -10)[0].score
    blends = [
        cv2.addWeighted(ada, 1 - share, stranger, share, 0) for share in np.linspace(0, 1, 50)
    ]
    assert names(play(box, blends + [stranger] * 5))[-5:] == [[None]] * 5
    assert (box.people(), box.process(ada, 100)[0].score) == before


def test_fc13_black_frames_do_not_lose_the_track(box):
    played = play(box, [frame(ADA), frame(ADA) * 0] * 3)
    assert [[(t.id, t.name) for t in tracks] for tracks in played] == [[(1, "Ada")], []] * 3


def test_fc13_exposure_is_judged_on_the_face(box):
    on_black = np.zeros_like(frame(ADA))
    on_black[40:180, 100:220] = frame(ADA)[40:180, 100:220]
    assert box.process(on_black, 0)[0].name == "Ada"
    (track,) = box.process(frame(Figure(ADA, brightness=0.08)), 10)
    assert (track.name, track.reason, track.prompt) == (
        None,
        "too_dark",
        "Put more light on the face.",
    )


def test_fc25_identical_frames_add_no_evidence(box):
    scores = [track.score for (track,) in play(box, [frame(STRANGERS[1])] * 15)]
    assert 0 <= scores[0] <= 1
    assert scores == pytest.approx([scores[0]] * 15, abs=0.02)


def test_fc07_removal_and_renaming_reach_a_face_in_view(box, tmp_path):
    assert box.process(frame(ADA), 0)[0].name == "Ada"
    with facespan.Recognizer(tmp_path) as other:
        other.rename("Ada", "Ada L.")
        assert box.process(frame(ADA), 0.1)[0].name == "Ada L."
        other.remove("Ada L.")
    assert box.process(frame(ADA), 0.2)[0].name is None


def test_an_enrolment_and_a_removal_apply_from_the_next_frame(box):
    box.warm_up()
    box.enroll("Cy", take(CY))
    box.remove("Ben")
    assert names(play(box, visit(CY) + visit(BEN))) == [["Cy"]] * 6 + [[None]] * 6


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (None, "not NoneType"),
        (np.zeros((9, 9), np.float32), "not float32"),
        (np.zeros((3, 9, 9), np.uint8), r"\(3, 9, 9\)"),
        (np.zeros((0, 9), np.uint8), "9x0"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "20000x20000"),
    ],
)
def test_an_array_that_is_no_frame_is_refused_with_the_cause(box, bad, cause):
    with pytest.raises(FrameError, match=cause):
        box.process(bad, 0)


def test_odd_but_valid_frames(box):
    for shape in (2, 2), (3, 500), (41, 43, 4), (64, 64, 1):
        assert box.process(np.zeros(shape, np.uint8), 0) == []
    locked = frame(ADA)[:, ::-1]
    locked.flags.writeable = False
    assert box.process(locked, 0)[0].name == "Ada"


@pytest.mark.parametrize("time", [float("nan"), None, "now"])
def test_a_time_must_be_a_number(box, time):
    with pytest.raises(UsageError, match="captured_s"):
        box.process(frame(), time)


@pytest.mark.parametrize("rate", [0, 0.5, float("nan")])
def test_a_senseless_rate_is_refused(tmp_path, rate):
    with pytest.raises(UsageError, match="stranger rate"):
        facespan.Recognizer(tmp_path, stranger_rate=rate)
