"""From real frames to the simulated Uno's strike, and to a card at an independent OSDP panel."""

import subprocess
import time
from contextlib import contextmanager

import cv2
import pytest

import facespan
from edge.door.messages import Happening, Signal
from edge.door.settings import DoorSettings, Proof
from edge.gallery.gallery import Gallery
from firmware_host.audit.log import AuditLog
from firmware_host.door.keeper import Doorkeeper
from firmware_host.links.opening import LinkSettings, open_links
from tests.door.tools import CARD, staffed
from tests.tools import command
from tests.tools.uno import Pin
from tests.tools.visitors import FPS, SWEEP, Person, Recording, enrol, row


@contextmanager
def kept_door(uno, proof=Proof.CHALLENGE):
    """Yields a function that shows a visitor to the camera until the door has decided."""
    news = []
    with (
        facespan.Recognizer(uno.home, liveness=True) as box,
        Gallery(uno.home) as gallery,
        AuditLog(uno.home) as log,
    ):
        box.warm_up()
        keeper = Doorkeeper(DoorSettings(proof), gallery, log, news.append)
        with open_links(uno.home, LinkSettings(serial=uno.path), keeper.hear) as links:

            def show(visitor, done, seconds=40, age_s=0):
                end_s = time.monotonic() + seconds
                while (now_s := time.monotonic()) < end_s and not done(news):
                    lamps = uno.level(Pin.LEFT), uno.level(Pin.RIGHT)
                    signal = {(1, 0): Signal.TURN_LEFT, (0, 1): Signal.TURN_RIGHT}.get(
                        lamps, Signal.LOOK
                    )
                    if links.up:
                        scene = box.observe(visitor.frame(signal, now_s), now_s - age_s)
                        keeper.see(scene, now_s - age_s, links)
                    time.sleep(1 / FPS)
                assert done(news), news

            yield show


def heard(word):
    return lambda news: any(
        word in (getattr(n, "reason", ""), getattr(n, "happening", "")) for n in news
    )


def test_following_the_controllers_arrows_moves_its_strike(uno, shared):
    staff = staffed(uno.home, shared)
    with kept_door(uno) as show:
        show(Person(staff), heard(Happening.UNLOCKED))
    assert len(uno.rises(Pin.STRIKE)) == 1


def test_a_stranger_a_print_and_someone_without_rights_move_nothing(uno, shared):
    staff = staffed(uno.home, shared)
    with facespan.Recognizer(uno.home) as recognizer:
        enrol(recognizer, shared / "data", "p02")
    with kept_door(uno) as show:
        show(Person(row(shared / "data", "p08")), heard("unknown"))
        show(Recording(staff, [0]), heard("too_slow"))
        show(Person(row(shared / "data", "p02")), heard("no_rights"))
    assert uno.rises(Pin.STRIKE) == []


def test_fc11_old_frames_open_nothing(uno, shared):
    staff = staffed(uno.home, shared)
    with kept_door(uno, Proof.PASSIVE) as show:
        show(Recording(staff, SWEEP), heard(Happening.GRANT_DROPPED), age_s=30)
    assert uno.rises(Pin.STRIKE) == []


def test_tamper_holds_grants_across_a_restart(uno, shared):
    staff = staffed(uno.home, shared)
    uno.switch(Pin.TAMPER, closed=False)
    with kept_door(uno, Proof.PASSIVE) as show:
        show(Recording(staff, SWEEP), heard("tampered"))
    with Gallery(uno.home) as gallery:
        assert gallery.grants_held()
    assert uno.rises(Pin.STRIKE) == []


def clip(folder, images, rounds):
    folder.mkdir()
    for number, pan in enumerate(SWEEP * rounds):
        cv2.imwrite(str(folder / f"{number:03}.jpg"), images[pan])
    return folder


def test_the_command_grants_for_a_face_with_its_card_and_logs_it(uno, shared, tmp_path):
    source = clip(tmp_path / "clip", staffed(uno.home, shared), 5)
    words = "run", "--mode", "door", "--proof", "card", "--source", source, "--serial", uno.path
    with subprocess.Popen(
        command.command(uno.home, *words), stdout=subprocess.PIPE, text=True
    ) as service:
        next(line for line in service.stdout if "link up" in line)
        uno.swipe(CARD)
        assert "allowed: person 1 (card)" in (printed := service.stdout.read())
        assert "p01" not in printed
    assert (service.returncode, len(uno.rises(Pin.STRIKE))) == (0, 1)
    kinds = [record["kind"] for record in command.facespan(uno.home, "log", "--json").records]
    assert {"card_read", "allowed", "unlocked"} <= set(kinds)

    # FC-15: the next start repeats nothing, and watch mode can never grant.
    assert command.facespan(uno.home, *words).status == 0
    assert command.facespan(uno.home, "run", *words[5:]).status == 0
    assert len(uno.rises(Pin.STRIKE)) == 1


def test_the_command_sends_one_card_to_an_osdp_panel(panel, shared, tmp_path):
    source = clip(tmp_path / "clip", staffed(panel.home, shared), 5)
    words = "--mode", "door", "--proof", "passive", "--source", source, "--osdp", panel.path
    events = [r["event"] for r in command.facespan(panel.home, "run", *words, "--json").records]
    assert panel.cards() == [CARD]
    assert "card_sent" in events
    assert "unlocked" not in events


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--mode", "door"], "needs a link"),
        (["--proof", "passive"], "--mode door"),
        (["--mode", "door", "--serial", "x", "--source", "y"], "one camera"),
        (
            ["--mode", "door", "--serial", "x", "--zone", "0", "0", "640", "480"],
            "shares from 0 to 1",
        ),
    ],
)
def test_wrong_usage_names_its_cause(tmp_path, words, cause):
    outcome = command.facespan(tmp_path, "run", "--source", "clip", *words)
    assert (outcome.status, cause in outcome.err) == (2, True)
