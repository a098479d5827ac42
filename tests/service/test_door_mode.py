"""The service as a door, with the simulated Uno at the far end."""

import threading
import time

import pytest

from edge.door.lockout import REFUSALS
from edge.door.messages import Happening, LinkEvent
from edge.errors import LinkError
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.service.mode import DoorDecision
from tests.door.tools import CARD, staffed
from tests.service.cameras import Stage
from tests.service.tools import FRONT, is_running, running
from tests.tools import command
from tests.tools.people import frame
from tests.tools.system import wait_for
from tests.tools.uno import Pin
from tests.tools.visitors import SWEEP


def door(uno, more=""):
    return f'mode = "door"\n{FRONT}[serial]\nport = "{uno.path}"\n[door]\nproof = "card"\n{more}'


def events(box, happening):
    return [n for n in box.news if isinstance(n, LinkEvent) and n.happening == happening]


def decisions(box):
    return [news for news in box.news if isinstance(news, DoorDecision)]


def linked(box):
    return wait_for(lambda: box.service.health().links == {"serial": True})


def test_fc15_neither_a_reload_nor_a_stop_nor_a_start_repeats_a_grant(uno, shared, stage):
    images = staffed(uno.home, shared)
    stage.show([images[pan] for pan in SWEEP])
    with running(uno.home, door(uno)) as box:
        wait_for(lambda: linked(box) and box.names() == ["p01"])
        uno.swipe(CARD)
        wait_for(lambda: events(box, Happening.UNLOCKED))
        (told,) = [news for news in decisions(box) if news.decision.allowed]
        assert (told.camera, told.live) == ("front", True)
        for text in door(uno), door(uno, "least_width = 0.1"), "mode = 3", FRONT, door(uno):
            box.reload(text)
        linked(box)
    with running(uno.home, door(uno)) as box:
        wait_for(lambda: linked(box) and box.names() == ["p01"])
    assert len(uno.rises(Pin.STRIKE)) == 1


def test_fc07_a_removal_outlasts_a_grant_that_was_already_decided(uno, shared, stage):
    images = staffed(uno.home, shared)
    stage.show([images[pan] for pan in SWEEP])
    with running(uno.home, door(uno)) as box, AuditedGallery(uno.home) as gallery:
        wait_for(lambda: linked(box) and box.names() == ["p01"])
        links, decided, removed = box.service.mode._links, threading.Event(), threading.Event()
        send = links.grant

        def send_after_the_removal(grant):
            decided.set()
            removed.wait(60)
            send(grant)

        links.grant = send_after_the_removal
        uno.swipe(CARD)
        assert decided.wait(60)
        gallery.remove("p01")
        removed.set()
        assert "expired" in wait_for(lambda: events(box, Happening.GRANT_DROPPED))[0].detail
    assert uno.rises(Pin.STRIKE) == []


def test_fc12_with_no_camera_the_link_answers_and_the_output_can_be_tested(uno, stage):
    stage.misbehave("hang")
    with running(uno.home, door(uno)) as box:
        linked(box)
        uno.swipe(CARD)
        assert wait_for(lambda: decisions(box))[0].decision.reason == "unknown_card"
        box.service.test_output()
        wait_for(lambda: events(box, Happening.UNLOCKED))
        box.service.gallery.hold_grants("tamper")
        with pytest.raises(LinkError, match="held"):
            box.service.test_output()
        time.sleep(0.2)
    assert len(uno.rises(Pin.STRIKE)) == 1
    assert "unlocked: serial (a test of the output)" in command.facespan(uno.home, "log").out


def test_fc18_a_doors_missing_port_is_reported_and_not_fatal(uno, stage, tmp_path):
    port = tmp_path / "usb-uno"
    with running(uno.home, door(uno).replace(uno.path, str(port))) as box:
        assert "no such device" in wait_for(lambda: events(box, Happening.LINK_DOWN))[0].detail
        with pytest.raises(LinkError, match="down"):
            box.service.test_output()
        port.symlink_to(uno.path)
        linked(box)


def test_a_lockout_outlasts_any_reload(uno, stage, monkeypatch):
    monkeypatch.setattr("edge.door.lockout.LOCKOUT_S", 600)  # for a slow machine

    def swipe():
        linked(box)
        told = len(decisions(box))
        box.service.mode._keeper.hear(
            LinkEvent("serial", Happening.CARD_READ, time.monotonic(), card=CARD)
        )
        return wait_for(lambda: decisions(box)[told:])[0].decision.reason

    with running(uno.home, door(uno)) as box:
        assert [swipe() for _ in range(REFUSALS - 1)] == ["unknown_card"] * (REFUSALS - 1)
        box.reload(door(uno, "least_width = 0.1"))
        assert swipe() == "unknown_card"
        box.reload(FRONT)
        box.reload(door(uno))
        assert swipe() == "locked_out"


def test_a_fault_on_a_cameras_thread_ends_the_service_with_all_let_go(uno, stage):
    Stage(stage.folder.with_name("1")).show([frame()])
    text = door(uno, 'camera = "front"\n[cameras.yard]\nsource = "picamera2:1"')
    with pytest.raises(ZeroDivisionError), running(uno.home, text) as box:
        wait_for(lambda: linked(box) and box.service.view("front") and box.service.view("yard"))
        mode, look = box.service.mode, box.service.mode.look
        mode.look = lambda camera, frame: look(camera, frame) if camera == "front" else 1 / 0
        wait_for(lambda: box.failure)
    assert not (mode._links.up or any(map(is_running, stage.holders())))
    assert uno.rises(Pin.STRIKE) == []
    assert "stopped" in command.facespan(uno.home, "log").out
