import cv2
import numpy as np
import pytest

import facespan
from benchmarks.data import frames_of
from edge.enrolling import enrol, subject
from edge.errors import FrameError, GalleryError
from edge.model import Model
from edge.packs.pack import Pack
from edge.synthetic.scene import Figure
from tests.tools.people import ADA, BEN, CY, DEE, frame, take, visit


@pytest.fixture
def box(tmp_path):
    with facespan.Recognizer(tmp_path) as recognizer:
        yield recognizer


def name_of(box, seed):
    box.end_tracks()
    return box.process(frame(seed), 0)[0].name


def beside(first, second, turn=0):
    return frame(Figure(first, x=75, width=64, turn_deg=turn), Figure(second, x=225, width=84))


def test_fc03_two_faces_are_refused_until_one_is_chosen(box):
    photos = [beside(ADA, BEN, turn) for turn in (-10, 0, 10)]
    for frames in photos, photos[:1]:
        refused = box.enroll("Ada", frames)
        assert (refused.enrolled, refused.reason) == (False, "several_faces")
        assert "2 faces" in refused.message
    assert box.people() == []
    assert box.enroll("Ada", photos, face=1).enrolled
    assert (name_of(box, ADA), name_of(box, BEN)) == ("Ada", None)


def test_fc03_the_face_that_recurs_is_taken(box):
    assert box.enroll("Ada", [beside(ADA, other) for other in (BEN, CY, DEE)]).enrolled
    assert [name_of(box, seed) for seed in (ADA, BEN, CY, DEE)] == ["Ada", None, None, None]


def test_fc03_a_clear_bystander_is_not_taken_for_a_poor_subject(box):
    photo = frame(Figure(ADA, x=75, width=36), Figure(BEN, x=225, width=56))
    assert box.enroll("Ada", [photo] * 3).reason == "several_faces"


def test_photos_of_different_people_are_refused(box):
    assert box.enroll("Ada", [frame(seed) for seed in (ADA, BEN, CY)]).reason == "different_person"


def test_a_stray_photo_is_left_out(box):
    assert box.enroll("Ada", [*take(ADA), frame(BEN)]).views == 3
    assert name_of(box, BEN) is None


@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        (
            "too_small",
            lambda photo: cv2.resize(photo, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA),
        ),
        ("blurred", lambda photo: cv2.GaussianBlur(photo, (0, 0), 3.5)),
        ("cut_off", lambda photo: photo[:136]),
        ("too_dark", lambda photo: photo // 14),
        ("no_face", lambda photo: cv2.resize(photo[112:128, 128:144], (200, 200))),
    ],
)
def test_fc05_poor_material_is_refused_with_its_reason(box, reason, spoil):
    result = box.enroll("Ada", map(spoil, take(ADA)))
    assert (result.enrolled, result.reason, box.people()) == (False, reason, [])


def test_advice_says_what_is_missing(box):
    advice = " ".join(box.enroll("Ada", [frame(ADA)] * 9).advice)
    assert all(word in advice for word in ("more views", "left", "right"))
    assert box.people()[0].crops == 1


def test_a_later_take_adds_to_the_person_within_a_bound(box, monkeypatch):
    monkeypatch.setattr(enrol, "VIEWS_A_PERSON", 7)
    for count, crops in enumerate([3, 6, 7, 7], 1):
        assert box.enroll("Ada", take(ADA)).resembles is None
        assert [(person.takes, person.crops) for person in box.people()] == [(count, crops)]
    assert name_of(box, ADA) == "Ada"


def test_a_slip_of_case_does_not_make_a_second_person(box):
    box.enroll("Ada", take(ADA))
    slip = box.enroll("ada", take(ADA))
    assert (slip.enrolled, slip.reason) == (False, "ambiguous") and "as Ada" in slip.message
    assert name_of(box, ADA) == "Ada"
    assert box.enroll("ADA", take(BEN)).enrolled


def test_another_face_cannot_join_an_enrolled_name(box):
    box.enroll("Ada", take(ADA))
    assert box.enroll("Ada", take(BEN)).reason == "different_person"
    assert name_of(box, BEN) is None


def test_a_long_video_is_thinned_not_held(box, monkeypatch):
    monkeypatch.setattr(subject, "MOST_CANDIDATES", 10)
    result = box.enroll("Ada", iter(visit(ADA, 60)))
    assert result.enrolled
    assert result.message.endswith("of 8 views")


def test_one_frame_is_not_mistaken_for_its_rows(box):
    with pytest.raises(FrameError, match="in a list"):
        box.enroll("Ada", frame(ADA))
    assert box.enroll("Ada", np.array(take(ADA))).enrolled


def test_fc03_a_chosen_face_is_not_outvoted_by_someone_seen_alone(box):
    together = [beside(ADA, BEN, turn) for turn in (-10, 0, 10)]
    assert box.enroll("Ada", together + visit(BEN, 7), face=1).reason == "different_person"
    assert box.enroll("Ada", [*together, *take(ADA), frame(BEN)], face=1).enrolled
    assert (name_of(box, ADA), name_of(box, BEN)) == ("Ada", None)


def test_a_look_alike_joins_neither_a_take_nor_a_name(box, shared):
    """Pairs before one camera who pass for one person by the tracker's loose level."""
    model, people = Model(Pack.load()), sorted((shared / "data/essex").iterdir())[:60]
    takes = [frames_of(person / "first") for person in people]
    signatures = np.array(
        [subject.candidates_in(model, t[:1], None)[0].view.signature for t in takes]
    )
    cosines = np.triu(signatures @ signatures.T, 1)
    pairs = np.argwhere((cosines > model.alike + 0.02) & (cosines < model.alike + 0.1))[:6]
    assert len(pairs) == 6
    for one, other in ((takes[first], takes[second]) for first, second in pairs):
        assert box.enroll("Ada", one[:7] + other[:3]).message.endswith("of 7 views")
        assert box.enroll("Ada", other).reason == "different_person"
        box.remove("Ada")


@pytest.mark.parametrize("meanwhile", ["taken", "removed", "handed on"])
def test_fc07_a_name_that_changes_hands_during_an_enrolment_gets_no_face(
    box, tmp_path, monkeypatch, meanwhile
):
    def interfere(crops):
        enrol.poses_in = poses_in
        with facespan.Recognizer(tmp_path) as other:
            if meanwhile != "taken":
                other.remove("Ada")
            if meanwhile != "removed":
                other.enroll("Ada", take(BEN))
        return poses_in(crops)

    if meanwhile != "taken":
        box.enroll("Ada", take(ADA))
    poses_in = enrol.poses_in
    monkeypatch.setattr(enrol, "poses_in", interfere)
    with pytest.raises(GalleryError, match="meanwhile"):
        box.enroll("Ada", visit(ADA))
    assert name_of(box, ADA) is None
