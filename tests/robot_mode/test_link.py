"""What reaches a controller when the link is slow, stalled or unplugged."""

import time
from collections import Counter

import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

from edge import limits
from firmware_host.links.codec import Decoder
from firmware_host.robot.link import RobotLink
from firmware_host.robot.outbox import Outbox, Position, line
from tests.robot_mode.tools import drained
from tests.tools.system import wait_for

WIDEST = (-900, -900, 9999, -90, -90)


def crowd(at_s, first_track=1):
    return [Position("8", first_track + n, n == 5, at_s, WIDEST) for n in range(8)]


@pytest.fixture
def outbox():
    outbox = Outbox()
    outbox.start_afresh([])
    return outbox


def carried(outbox, baud, each_frame, seconds=5):
    """The messages that a wire of that speed carries, with 20 frames a second."""
    data, wire_free_s = b"", 0.0
    for number in range(20 * seconds):
        each_frame(number, now_s := number / 20)
        wire_free_s = max(wire_free_s, now_s)
        while wire_free_s < now_s + 0.05 and (sent := outbox.next_line(wire_free_s)):
            data, wire_free_s = data + sent, wire_free_s + 10 * len(sent) / (0.95 * baud)
    return Decoder().feed(data)


def test_eight_faces_fit_115200_baud_and_each_line_an_unos_buffer(outbox):
    outbox._sequence = 60_000
    messages = carried(outbox, 115200, lambda _, now_s: outbox.place(crowd(now_s, 4_000_000_000)))
    assert len(messages) == 8 * 20 * 5
    outbox.place(crowd(0, 4_000_000_000))
    assert len(outbox.next_line(limits.MAX_RESULT_AGE_S)) < 64


def test_a_slow_link_carries_every_event_and_only_fresh_positions(outbox):
    def each_frame(number, now_s):
        outbox.tell([line("LEFT", number)] if number % 5 == 0 else [])
        outbox.place(crowd(now_s))

    messages = carried(outbox, 9600, each_frame)
    assert [m.sequence for m in messages] == list(range(len(messages)))
    assert [int(m.fields[0]) for m in messages if m.kind == "LEFT"] == list(range(0, 100, 5))
    positions = [m.fields for m in messages if m.kind == "POS"]
    assert max(int(fields[3]) for fields in positions) <= 50
    turns = Counter(fields[1] for fields in positions)
    assert turns.pop("6") >= len(positions) // 2
    assert len(turns) == 7 and max(turns.values()) - min(turns.values()) <= 1


def test_fc06_a_listing_shares_the_link_and_a_retry_does_not_restart_it(outbox):
    listing = [line("PERSON", n, "Ada Lovelace") for n in range(431)] + [line("REPLY", 3)]

    def each_frame(number, now_s):
        outbox.place(crowd(now_s))
        if number in (0, 10, 20):
            outbox.answer_at_length(listing)

    messages = carried(outbox, 115200, each_frame)
    assert [(m.kind, m.fields) for m in messages if m.kind != "POS"] == listing
    assert "POS" in {m.kind for m in messages[100:110]}


@given(st.lists(st.sampled_from(["event", "frame", "send", "send"]), max_size=60))
def test_events_keep_their_order_whatever_comes_between(steps):
    outbox, data = Outbox(), b""
    outbox.start_afresh([])
    for number, step in enumerate(steps):
        outbox.tell([line("LEFT", number)] * (step == "event"))
        outbox.place(crowd(0) * (step == "frame"))
        data += outbox.next_line(0) if step == "send" else b""
    told = [int(m.fields[0]) for m in Decoder().feed(data) + drained(outbox) if m.kind == "LEFT"]
    assert told == [number for number, step in enumerate(steps) if step == "event"]


def test_fc11_no_position_leaves_late_or_after_its_track(outbox):
    outbox.place(crowd(0)[:1] + crowd(1)[1:3])
    outbox.unplace(2)
    assert [m.fields[1:4] for m in drained(outbox, 1.25)] == [("3", "0", "250")]


def test_past_its_bound_the_backlog_gives_way_to_a_fresh_start(outbox):
    outbox.tell(line("LEFT", n) for n in range(limits.MAX_QUEUED_EVENTS))
    assert not outbox.lapsed
    outbox.tell([line("LEFT", "one too many")])
    outbox.tell([line("LEFT", "and another")])
    assert outbox.lapsed and not drained(outbox)
    outbox.start_afresh([line("SYNC")])
    assert drained(outbox) == [("SYNC", 0, ())]


@pytest.mark.parametrize("holder", ["adapter", "kernel"])
def test_fc11_a_stalled_port_gets_every_event_and_the_newest_position(
    controller, monkeypatch, holder
):
    def stall(stalled):  # A pseudo-terminal has no output queue, so a real port's is simulated.
        if holder == "kernel":
            monkeypatch.setattr(serial.Serial, "out_waiting", 4096 * stalled)
        else:
            controller.stall(stalled)

    with RobotLink(controller.path, 115200) as link:
        stall(True)
        for number in range(50):
            with link.outbox() as outbox:
                outbox.start_afresh([line("LEFT", number)])
                outbox.place([Position("1", 99, True, time.monotonic() + 60, (number,))])
            time.sleep(0.001)
        stall(False)
    *events, position = controller.messages()
    assert [int(event.fields[0]) for event in events] == list(range(50))
    assert position.fields[-1] == "49"


def test_no_more_is_written_than_the_wire_can_have_carried(controller):
    started_s = time.monotonic()
    with RobotLink(controller.path, 9600) as link:
        with link.outbox() as outbox:
            outbox.start_afresh([line("PERSON", "x" * 80)] * 6)
        wait_for(lambda: len(controller.messages()) == 6)
        assert time.monotonic() - started_s > 5 * 96 / 960 - 0.01


def test_fc18_a_port_may_come_late_and_go_and_its_old_events_are_not_replayed(controller):
    def has_lapsed():
        with link.outbox() as outbox:
            return outbox.lapsed and link.connected

    controller.unplug()
    with RobotLink(controller.path, 115200, patient=True) as link:
        for last in False, True:
            wait_for(lambda: not link.connected)
            with link.outbox() as outbox:
                outbox.start_afresh([line("ENTERED", 1)])
            controller.plug_in()
            wait_for(has_lapsed)
            controller.say("STATE", 4)
            wait_for(lambda: link.heard() == [("STATE", 4, ())])
            assert controller.messages() == []
            if not last:
                controller.unplug()
