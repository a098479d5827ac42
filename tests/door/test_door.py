"""The door's rules in a closed loop on real faces, on a simulated clock."""

from random import Random

import cv2
import numpy as np
import pytest

import facespan
from edge.door.door import TRIES_A_VISIT, Door
from edge.door.lockout import REFUSALS
from edge.door.messages import Signal
from edge.door.settings import DoorSettings, Proof
from edge.errors import UsageError
from tests.tools.visitors import SWEEP, Person, Recording, approach, enrol, people_in, row


@pytest.fixture(scope="module")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="module")
def site(data, tmp_path_factory):
    with facespan.Recognizer(tmp_path_factory.mktemp("site"), liveness=True) as recognizer:
        for person in people_in(data)[:3]:
            enrol(recognizer, data, person)
        yield recognizer


@pytest.fixture
def box(site):
    site.end_tracks()
    return site


@pytest.fixture
def staff(data):
    return row(data, "p01")


@pytest.fixture
def stranger(data):
    return row(data, "p08")


def door(seed=0, objection=None, **settings):
    return Door(DoorSettings(**settings), lambda _: objection, Random(seed))


def told(decisions):
    return [(d.allowed, d.reason, d.person and d.person.name) for d in decisions]


def watch(box, door, visitor, seconds=8, start_s=0):
    return approach(box, door, visitor, start_s, seconds, until_decided=False)


def changed(images, change):
    return {pan: change(image) for pan, image in images.items()}


def moved(image, scale, x):
    matrix = np.array([[scale, 0, x - 192 * scale], [0, scale, 144 * (1 - scale)]])
    return cv2.warpAffine(image, matrix, (384, 288), borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("seed", range(4))
def test_one_grant_a_visit_for_someone_who_follows_the_prompts(box, staff, seed):
    decisions = watch(box, door(seed), Person(staff, seed))
    assert told(decisions) == [(True, "challenge", "p01")]
    assert decisions[0].at_s <= 3


def test_coming_back_is_another_visit(box, staff):
    one = door()
    assert all(approach(box, one, Person(staff), start_s)[0].allowed for start_s in (0, 10))


def test_a_mirrored_camera_must_be_declared(box, staff):
    mirrored = changed(staff, np.fliplr)
    assert told(approach(box, door(), Person(mirrored))) == [(False, "wrong_turn", "p01")]
    assert approach(box, door(mirrored=True), Person(mirrored), 10)[0].allowed


def test_wrong_way_turns_never_grant(box, staff):
    decisions = watch(box, door(), Person(staff, wrong_way=True), 12)
    assert decisions
    assert not any(decision.allowed for decision in decisions)


@pytest.mark.parametrize("other", ["p02", "p08"])
@pytest.mark.parametrize("swap_at", [4, 9, 16])
def test_a_swap_of_person_never_finishes_a_challenge(box, data, staff, other, swap_at):
    class Swapping(Person):
        def frame(self, signal, now_s):
            self.images = staff if len(self.pans) < swap_at else row(data, other)
            return super().frame(signal, now_s)

    assert told(approach(box, door(), Swapping(staff))) == [(False, "changed_person", "p01")]


@pytest.mark.parametrize("proof", [Proof.CHALLENGE, Proof.PASSIVE])
def test_fc08_a_photo_never_grants(box, staff, proof):
    def tilted(pan):
        corners = np.float32([[0, 0], [384, 0], [384, 288], [0, 288]])
        lean = np.float32([[1, 1], [-1, -1], [-1, 1], [1, -1]]) * [abs(pan), pan] * 0.8
        matrix = cv2.getPerspectiveTransform(corners, (corners + lean).astype(np.float32))
        return cv2.warpPerspective(staff[0], matrix, (384, 288), borderMode=cv2.BORDER_REPLICATE)

    held = {pan: tilted(pan) for pan in staff}
    for start_s, visitor in enumerate(
        [Recording(staff, [0]), Recording(held, SWEEP), Person(held)]
    ):
        decisions = watch(box, door(proof=proof), visitor, start_s=20 * start_s)
        assert decisions
        assert not any(decision.allowed for decision in decisions)
        if proof == Proof.PASSIVE:
            assert {decision.reason for decision in decisions} <= {"spoof", "liveness_unproven"}


@pytest.mark.xfail(strict=True, reason="one camera cannot tell a good video from a person")
def test_fc08_a_video_does_not_pass_the_passive_level(box, staff):
    assert not approach(box, door(proof=Proof.PASSIVE), Recording(staff, SWEEP))[0].allowed


def test_a_stranger_in_front_of_staff_opens_nothing(box, staff, stranger):
    front = moved(stranger[0], 1.0, 120)

    def behind(image):
        return np.hstack([front[:, :230], moved(image, 0.65, 300)[:, 230:]])

    queue = changed(staff, behind)
    assert {track.name for track in box.process(queue[0], -10)} == {None, "p01"}
    decisions = watch(box, door(proof=Proof.PASSIVE), Recording(queue, SWEEP))
    assert set(told(decisions)) == {(False, "unknown", None)}


def test_repeated_refusals_lock_the_door_for_a_while(box, staff, stranger):
    one = door()
    lingering = watch(box, one, Person(stranger), 17)
    assert told(lingering) == [(False, "unknown", None)] * TRIES_A_VISIT
    reasons = [decision.reason for decision in watch(box, one, Person(stranger), 10, 20)]
    assert reasons == ["unknown"] * (REFUSALS - TRIES_A_VISIT) + ["locked_out"]
    assert one.signal(30) == Signal.LOCKED_OUT
    assert approach(box, one, Person(staff), 33) == []
    assert told(one.present(box.people()[0], 42)) == [(False, "locked_out", "p01")]
    assert approach(box, one, Person(staff), 60)[0].allowed


@pytest.mark.parametrize("place", ["far", "aside", "turned"])
def test_passers_by_are_left_alone(box, staff, place):
    image = {"far": moved(staff[0], 0.38, 192), "aside": staff[0], "turned": staff[-45]}[place]
    assert box.process(image, -10)
    zone = (0.7, 0, 1, 1) if place == "aside" else DoorSettings.zone
    one = door(zone=zone)
    assert watch(box, one, Recording({0: image}, [0]), 5) == []
    assert one.signal(5) == Signal.IDLE


def test_someone_without_rights_is_told_once_and_locks_nobody_out(box, staff):
    decisions = watch(box, door(objection="not_allowed_now"), Person(staff), 20)
    assert told(decisions) == [(False, "not_allowed_now", "p01")]


def test_a_card_replaces_the_challenge_for_its_holder_alone(box, data, staff):
    holder, one = box.people()[0], door(proof=Proof.CARD)
    assert told(approach(box, one, Recording(staff, SWEEP), 0, 10)) == [
        (False, "card_needed", "p01")
    ]
    assert one.present(holder, 20) == []
    colleague = Recording(row(data, "p02"), SWEEP)
    assert told(approach(box, one, colleague, 20)) == [(False, "not_card_holder", "p01")]
    assert one.present(holder, 40) == []
    assert told(approach(box, one, Recording(staff, SWEEP), 40)) == [(True, "card", "p01")]
    assert told(one.present(None, 50)) == [(False, "unknown_card", None)]


def test_a_card_lapses_and_does_not_help_a_photo(box, staff):
    holder, one = box.people()[0], door(proof=Proof.CARD)
    one.present(holder, 0)
    assert not approach(box, one, Recording(staff, [0]))[0].allowed
    one.present(holder, 20)
    assert told(approach(box, one, Recording(staff, SWEEP), 31, 5)) == [(False, "no_face", "p01")]


def test_fc12_one_frame_repeated_with_its_time_decides_nothing(box, staff):
    one = door(proof=Proof.PASSIVE)
    scenes = (box.observe(staff[pan], 5.0) for pan in SWEEP * 5)
    assert [decision for scene in scenes for decision in one.see(scene, 5.0)] == []


def test_fc07_someone_removed_during_a_challenge_gets_no_grant(data, staff, tmp_path):
    with facespan.Recognizer(tmp_path, liveness=True) as box:
        enrol(box, data, "p01")
        one, visitor = door(), Person(staff)
        assert approach(box, one, visitor, 0, 1) == []
        box.remove("p01")
        assert not any(decision.allowed for decision in watch(box, one, visitor, 5, start_s=1))


@pytest.mark.parametrize("bad", [{"zone": (0.8, 0, 0.2, 1)}, {"least_width": float("nan")}])
def test_senseless_settings_are_refused(bad):
    with pytest.raises(UsageError):
        DoorSettings(**bad)


@pytest.mark.parametrize("pan", [-45, 45])
def test_someone_who_arrives_turning_gets_through(box, staff, pan):
    visitor = Person(staff)
    visitor.pan = pan
    assert told(approach(box, door(), visitor)) == [(True, "challenge", "p01")]


def test_a_missed_frame_does_not_end_a_challenge(box, staff):
    class Blinking(Person):
        def frame(self, signal, now_s):
            image = super().frame(signal, now_s)
            return image * 0 if 3 <= len(self.pans) - 1 <= 5 else image

    assert told(approach(box, door(), Blinking(staff))) == [(True, "challenge", "p01")]


def test_rights_that_begin_while_someone_waits_let_them_in(box, staff):
    objections = ["not_allowed_now"]
    one = Door(DoorSettings(), lambda _: objections[-1], Random(0))
    assert not approach(box, one, Person(staff))[0].allowed
    objections.append(None)
    assert approach(box, one, Person(staff), 0.1)[0].allowed


def test_dropping_a_challenge_by_showing_a_second_face_counts_as_a_refusal(box, staff, monkeypatch):
    one, reasons = door(), []
    crowded = lambda *_: one.signal(one._captured_s) in (Signal.TURN_LEFT, Signal.TURN_RIGHT)  # noqa: E731
    monkeypatch.setattr("edge.door.attempt.is_crowded", crowded)
    for start_s in range(0, 10 * REFUSALS, 10):
        reasons += [decision.reason for decision in approach(box, one, Person(staff), start_s)]
    assert reasons == ["several_faces"] * REFUSALS + ["locked_out"]


def test_a_card_holder_who_keeps_still_is_asked_to_turn(box, staff):
    one = door(proof=Proof.CARD)
    one.present(box.people()[0], 0)
    assert told(approach(box, one, Person(staff))) == [(True, "card", "p01")]
