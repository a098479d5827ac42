import gc
import threading

import numpy as np
import pytest

import facespan
from benchmarks.data import frames_of, people_of
from edge import limits
from edge.door.cards import Card
from edge.door.rights import NO_RIGHTS
from edge.door.schedule import ALWAYS
from edge.enrolling.enrol import VIEWS_A_TAKE
from edge.errors import DoorRightsError, GalleryError, PersonNameError, UnknownPersonError
from edge.gallery.gallery import Gallery
from edge.gallery.records import Crop
from edge.synthetic.scene import Figure
from edge.tracking.visit import Visit
from tests.head.tools import EMPTY, events_in, kinds, turning
from tests.tools.people import ADA, BEN, frame, take, visit


def outcome(events):
    (event,) = [each for each in events if each.kind in ("enrolled", "not_enrolled")]
    assert event.enrolment.enrolled == (event.kind == "enrolled")
    return event.enrolment


def learn(head, frames, name, start_s=0.0):
    """The name is given once the face has gone."""
    entered = [event for event in events_in(head, frames, start_s) if event.kind == "entered"]
    head.enroll(entered[-1].track_id, name)
    return outcome(head.events(start_s + 30))


def name_of(box, image):
    box.end_tracks()
    return box.process(image, 0)[0].name


def give_rights(home, name, **rights):
    with Gallery(home) as gallery:
        gallery.set_rights({name: rights or {"schedule": ALWAYS}})


def crops_in_memory():
    gc.collect()
    return sum(type(each) is Crop for each in gc.get_objects())


def test_a_track_in_view_is_enrolled_with_progress_and_then_named(head, tmp_path):
    first, *rest = turning(ADA)
    head.enroll(head.see(first, 0).primary.id, "Ada")
    assert head.see(first, 0.05).primary.hint in ("turn_left", "face_camera")
    events = events_in(head, rest + rest[::-1] * 4, 0.1)
    *progress, enrolled, identified = events
    assert [event.views for event in progress] == list(range(2, len(progress) + 2)) != []
    assert (enrolled.kind, identified.kind, identified.track_id) == ("enrolled", "identified", 1)
    with Gallery(tmp_path) as gallery:
        assert [gallery.rights(person.id) for person in head.people()] == [NO_RIGHTS]


def test_fc25_someone_who_keeps_still_is_enrolled_after_a_wait(head):
    head.enroll(head.see(frame(ADA), 0).primary.id, "Ada")
    enrolment = outcome(events_in(head, [frame(ADA)] * 45, 0.1))
    assert (enrolment.enrolled, enrolment.views) == (True, 1)
    assert "more views" in enrolment.advice[0]


def test_a_track_can_be_enrolled_for_a_minute_and_then_its_crops_go(head, box):
    before = crops_in_memory()
    left = events_in(head, turning(ADA) + [EMPTY] * 21)[-1]
    head.see(EMPTY, left.at_s + 59.5)
    head.enroll(left.track_id, "Ada")
    assert outcome(head.events(left.at_s + 59.6)).enrolled
    head.see(EMPTY, left.at_s + 60.5)
    assert crops_in_memory() == before
    head.enroll(left.track_id, "Eve")
    assert outcome(head.events(left.at_s + 61)).reason == "no_track"
    assert name_of(box, frame(ADA)) == "Ada"


def test_memory_is_bounded(head, box, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENROLLABLE_TRACKS", 3)
    before, places = crops_in_memory(), np.random.default_rng(0).uniform(-1, 1, (24, 3))
    for number, (turn, nod, light) in enumerate(places.tolist()):
        head.see(
            frame(Figure(ADA, turn_deg=20 * turn, nod_deg=15 * nod, light=light)), number * 1.1
        )
    assert crops_in_memory() - before == VIEWS_A_TAKE
    for number in range(6):
        box.end_tracks()
        head.see(frame(BEN), 30 + number)
    assert crops_in_memory() - before == 3


def test_fc03_a_bystander_is_left_out(head, box):
    pair = [frame(Figure(ADA, 75, width=64, turn_deg=t), Figure(BEN, 225)) for t in (-9, 0, 9)]
    targets = [head.see(image, n / 4) for n, image in enumerate(pair)][-1].targets
    head.enroll(min(targets, key=lambda target: target.bearing_deg).id, "Ada")
    assert outcome(head.events(9)).enrolled
    assert (name_of(box, frame(ADA)), name_of(box, frame(BEN))) == ("Ada", None)


@pytest.mark.parametrize("later_frames", [1, 3, 20])
@pytest.mark.parametrize("first", [0, 5, 10])
def test_fc26_two_people_are_not_mixed_even_if_the_tracker_joins_them(
    head, box, shared, monkeypatch, first, later_frames
):
    people = people_of(shared / "data/essex")[first : first + 2]
    earlier, later = (frames_of(p / "first") + frames_of(p / "second") for p in people)
    with monkeypatch.context() as careless:
        careless.setattr(Visit, "admits", lambda *_: True)
        enrolment = learn(head, earlier[:8] + later[:later_frames], "Later")
    assert enrolment.reason in ("enrolled", "different_person")
    assert name_of(box, earlier[0]) is None
    assert (name_of(box, later[0]) == "Later") == enrolment.enrolled


@pytest.mark.parametrize("returns", [False, True])
def test_a_name_given_to_a_face_in_doubt_waits_for_the_doubt_to_lift(head, monkeypatch, returns):
    events_in(head, turning(ADA))
    with monkeypatch.context() as doubting:
        doubting.setattr(Visit, "doubted", property(lambda _: True, lambda *_: None), False)
        head.enroll(head.see(turning(ADA)[-1], 1.1).primary.id, "Ada")
        assert kinds(head.see(turning(ADA)[-1], 1.2).events) == ["enrolling"]
    events = events_in(head, turning(ADA)[::-1] * returns, 1.3) + head.events(9)
    assert outcome(events).reason == ("enrolled" if returns else "different_person")


@pytest.mark.parametrize(
    ("figure", "reason", "hint"),
    [
        (Figure(ADA, width=36), "too_small", "come_closer"),
        (Figure(ADA, brightness=0.08), "too_dark", "more_light"),
    ],
)
def test_fc05_poor_views_fail_with_their_reason(head, figure, reason, hint):
    head.enroll(head.see(frame(figure), 0).primary.id, "Ada")
    assert head.see(frame(figure), 0.1).primary.hint == hint
    assert outcome(events_in(head, [frame(figure)] * 45, 0.2)).reason == reason
    assert head.people() == []


def test_a_second_name_is_warned_of_and_anothers_name_refused(head):
    assert learn(head, turning(ADA), "Ada").resembles is None
    assert learn(head, turning(BEN), "Ada", 40).reason == "different_person"
    assert learn(head, turning(ADA), "Ada", 80).enrolled
    assert learn(head, turning(ADA), "Eve", 120).resembles == "Ada"


@pytest.mark.parametrize("rights", [{"schedule": ALWAYS}, {"card": Card(26, 1, 2)}])
def test_someone_with_door_rights_gains_no_face_or_double_and_is_not_forgotten(
    head, box, tmp_path, rights
):
    box.enroll("Ada", take(ADA))
    give_rights(tmp_path, "Ada", **rights)
    before = box.people()
    for number, (seed, name) in enumerate([(BEN, "Ada"), (ADA, " Ada "), (ADA, "Eve")]):
        assert learn(head, turning(seed), name, 40 * number).reason == "door_rights"
    with pytest.raises(DoorRightsError, match="Ada has door rights"):
        head.forget("Ada")
    assert box.people() == before


def test_rights_given_at_the_last_moment_still_protect(head, box, tmp_path, monkeypatch):
    box.enroll("Ada", take(ADA))
    before, add_take = box.people(), Gallery.add_take

    def late(*arguments, **keywords):
        give_rights(tmp_path, "Ada")
        return add_take(*arguments, **keywords)

    monkeypatch.setattr(Gallery, "add_take", late)
    assert learn(head, turning(ADA), "Ada").reason == "door_rights"
    assert box.people() == before


def test_fc21_a_failed_write_is_an_event(head, monkeypatch):
    def full(*_, **__):
        raise GalleryError("the disk is full")

    monkeypatch.setattr(Gallery, "add_take", full)
    enrolment = learn(head, turning(ADA), "Ada")
    assert (enrolment.reason, enrolment.message) == ("not_stored", "the disk is full")


def test_frames_go_on_while_a_face_is_stored(box, monkeypatch):
    head, disk, add_take = box.head(), threading.Event(), Gallery.add_take

    def slow(*arguments, **keywords):
        assert disk.wait(60)
        return add_take(*arguments, **keywords)

    monkeypatch.setattr(Gallery, "add_take", slow)
    events_in(head, turning(ADA))
    head.enroll(1, "Ada")
    assert "enrolled" not in kinds(events_in(head, turning(ADA) * 4, 1.1))
    head.enroll(1, "Eve")
    assert outcome(head.events(5.5)).reason == "busy"
    disk.set()
    head.wait()
    assert sorted(kinds(events_in(head, visit(ADA), 5.5))) == ["enrolled", "identified"]


def test_fc07_forgetting_cancels_an_enrolment_under_way(head, box):
    box.enroll("Ada", take(ADA))
    head.enroll(head.see(frame(ADA), 0).primary.id, "Ada")
    head.forget("Ada")
    assert outcome(head.events(10)).reason == "cancelled"
    assert head.people() == []
    with pytest.raises(UnknownPersonError):
        head.forget("Ada")


def test_fc04_bad_arguments_raise_at_once(head):
    with pytest.raises(PersonNameError):
        head.enroll(1, "Ada\n")
    with pytest.raises(facespan.FacespanError, match="by its id"):
        head.enroll(head.see(frame(ADA), 0).primary, "Ada")
