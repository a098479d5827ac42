"""What may change while someone is at the door: their rights, their track, and other cameras."""

import cv2
import numpy as np
import pytest

import facespan
from edge.door.cards import Card
from edge.door.door import Decision
from edge.door.messages import Happening, LinkEvent, Signal
from edge.door.schedule import ALWAYS
from edge.door.settings import DoorSettings, Proof
from edge.gallery.gallery import Gallery
from firmware_host.audit.log import AuditLog
from firmware_host.door.keeper import Doorkeeper
from tests.tools.visitors import FPS, SWEEP, Person, Recording, enrol, row

CARD, PIN = Card(26, 12, 3456), "135790"


class Entrance:
    """A doorkeeper on a simulated clock, and its links. p01 has rights, and p02 has none."""

    tampered = False

    def __init__(self, box, gallery, log):
        self.box, self.gallery, self._log = box, gallery, log
        self.grants, self.signal, self.now_s, self._news = [], Signal.IDLE, 0.0, []
        self.keep(Proof.CHALLENGE)

    def keep(self, proof):
        rules, tell = DoorSettings(proof), self._news.append
        self.keeper = Doorkeeper(rules, self.gallery, self._log, tell, lambda: self.now_s)

    def grant(self, grant):
        self.grants.append(grant)

    def show(self, signal):
        self.signal = signal

    def reasons(self):
        return [news.reason for news in self._news if isinstance(news, Decision)]

    def give(self, token):
        kind = Happening.PIN_ENTERED if token == PIN else Happening.CARD_READ
        field = "pin" if token == PIN else "card"
        self.keeper.hear(LinkEvent("serial", kind, self.now_s, **{field: token}))
        self.keeper.wait(self)

    def film(self, visitor, seconds, beside=None):
        """`beside` is whom the rig's other camera sees."""
        for _ in range(round(seconds * FPS)):
            self.now_s += 1 / FPS
            if beside:
                self.box.observe(beside.frame(self.signal, self.now_s), self.now_s, camera="side")
            image = visitor.frame(self.signal, self.now_s)
            self.keeper.see(self.box.observe(image, self.now_s, camera="door"), self.now_s, self)


@pytest.fixture
def entrance(shared, tmp_path):
    with (
        facespan.Recognizer(tmp_path, liveness=True, rigs=[["door", "side"]]) as box,
        Gallery(tmp_path) as gallery,
        AuditLog(tmp_path) as log,
    ):
        for name in "p01", "p02":
            enrol(box, shared / "data", name)
        rights = {"schedule": ALWAYS, "card": CARD, "pin": gallery.pin_digest(PIN)}
        gallery.set_rights({"p01": rights})
        yield Entrance(box, gallery, log)


@pytest.fixture
def staff(shared):
    return row(shared / "data", "p01")


@pytest.mark.parametrize(
    ("token", "change", "reason"),
    [
        (CARD, {}, "card"),
        (PIN, {"p01": {"card": None}}, "card"),
        (CARD, {"p01": {"card": None}}, "unknown_card"),
        (CARD, {"p01": {"card": None}, "p02": {"card": CARD}}, "unknown_card"),
        (PIN, {"p01": {"pin": None}}, "unknown_card"),
        (CARD, {"p01": {"schedule": None}}, "no_rights"),
    ],
)
def test_fc07_a_card_or_pin_counts_only_while_it_is_still_its_holders(
    entrance, staff, token, change, reason
):
    entrance.keep(Proof.CARD)
    entrance.give(token)
    entrance.gallery.set_rights(change)
    entrance.film(Recording(staff, SWEEP), 4)
    assert (entrance.reasons(), len(entrance.grants)) == ([reason], reason == "card")


@pytest.mark.parametrize("change", ["withdrawn", "held", "enrolled afresh"])
def test_fc07_rights_that_end_during_a_challenge_give_no_grant(entrance, shared, staff, change):
    entrance.film(visitor := Person(staff), 0.8)
    assert entrance.reasons() == []
    if change == "withdrawn":
        entrance.gallery.set_rights({"p01": {"schedule": None}})
    elif change == "held":
        entrance.gallery.hold_grants("restore")
    else:
        entrance.gallery.remove("p01")
        enrol(entrance.box, shared / "data", "p01")
    entrance.film(visitor, 6)
    assert entrance.reasons() and entrance.grants == []


@pytest.mark.parametrize("delay_s", [1.3, 3, 30])
def test_fc11_no_challenge_is_passed_through_a_stream_that_has_always_lagged(
    entrance, staff, delay_s
):
    class Late(Person):
        def frame(self, signal, now_s):
            super().frame(signal, now_s)
            return self.images[self.pans[max(len(self.pans) - 1 - round(delay_s * FPS), 0)]]

    visitor = Late(staff)
    for _ in range(12):  # To the first decision, which is later if the challenge opens with holds.
        if not entrance.reasons():
            entrance.film(visitor, 0.5)
    assert (entrance.reasons(), entrance.grants) == (["too_slow"], [])


@pytest.mark.parametrize("cover", ["dark", "smeared", "half"])
@pytest.mark.parametrize("proof", [Proof.CHALLENGE, Proof.PASSIVE])
def test_fc26_a_stranger_who_takes_over_a_covered_face_gets_no_grant(
    entrance, shared, staff, proof, cover
):
    def covered(image):
        if cover == "half":
            return cv2.rectangle(image.copy(), (0, 165), (384, 288), (90, 90, 90), -1)
        return image // 16 if cover == "dark" else cv2.blur(image, (21, 21))

    entrance.keep(proof)
    entrance.film(Recording(staff, [0]), 0.3)
    visitor = Person({pan: covered(image) for pan, image in staff.items()})
    entrance.film(visitor, 0.3)
    visitor.images = row(shared / "data", "p08")
    entrance.film(visitor, 8)
    assert entrance.reasons() and entrance.grants == []


@pytest.mark.parametrize("at_door", ["a photo", "a stranger"])
def test_fc08_someone_live_at_a_rigs_other_camera_proves_nothing_at_the_door(
    entrance, shared, staff, at_door
):
    entrance.keep(Proof.PASSIVE)
    stranger = Recording(row(shared / "data", "p08"), SWEEP)
    visitor = Recording(staff, [0]) if at_door == "a photo" else stranger
    entrance.film(visitor, 7, beside=Recording(staff, SWEEP))
    assert entrance.reasons() and entrance.grants == []


@pytest.mark.parametrize("proof", [Proof.CHALLENGE, Proof.PASSIVE])
def test_fc09_a_near_tie_is_ambiguous_and_no_grant(entrance, shared, staff, proof):
    poses = (row(shared / "data", "p01", 1, tilt) for tilt in ("-15", "+0", "+15"))
    twin = entrance.box.enroll(
        "twin", [np.fliplr(each) for pans in poses for each in pans.values()]
    )
    assert twin.resembles == "p01"
    entrance.keep(proof)
    entrance.film(Person(staff), 4)
    assert (entrance.reasons(), entrance.grants) == (["ambiguous"], [])
