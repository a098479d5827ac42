"""The host's link against the reference controller's firmware."""

import random
import time
from contextlib import closing

import pytest

from edge import limits
from edge.door.messages import Happening, Signal
from firmware_host.links import serial_door
from firmware_host.links.codec import Message, encode
from firmware_host.links.keys import new_key
from firmware_host.links.port import Port
from tests.links.tools import CARDS, Wire, opened
from tests.tools.system import wait_for
from tests.tools.uno import Pin


@pytest.fixture
def wire(uno, tmp_path):
    with closing(Wire(tmp_path / "usb", uno.path)) as wire:
        yield wire


@pytest.fixture
def door(uno, wire):
    with opened(uno.home, serial=wire.path) as door:
        yield door


def test_fc15_one_pulse_which_ends_without_the_host_and_none_from_a_restart(uno):
    with opened(uno.home, serial=uno.path) as door:
        door.links.show(Signal.GRANTED)
        assert door.grant().happening == Happening.UNLOCKED
        wait_for(lambda: uno.level(Pin.GREEN))
    assert "stopped" in door.grant().detail
    uno.skip(3.2)
    assert not uno.level(Pin.GREEN)
    uno.reset()
    with opened(uno.home, serial=uno.path):
        pass
    assert uno.pulses_s(Pin.STRIKE) == [pytest.approx(3, abs=0.05)]
    assert uno.sent_to_panel() == ""


def test_fc06_ids_reach_the_wire_whole_or_are_refused(door, wire):
    ids = [0, 254, 255, 256, 257, 65535, 65536, limits.MAX_PERSON_ID]
    assert {door.grant(person_id=id_).happening for id_ in ids} == {Happening.UNLOCKED}
    for id_ in (-1, limits.MAX_PERSON_ID + 1):
        assert "out of range" in door.grant(person_id=id_).detail
    assert [int(grant.fields[1]) for grant in dict.fromkeys(wire.of("GRANT"))] == ids


@pytest.mark.parametrize("life_s", [-30, float("nan")])
def test_fc11_a_stale_grant_is_not_sent(door, wire, life_s):
    assert "expired" in door.grant(life_s).detail
    wire.exchanges()
    assert not wire.of("GRANT")


def test_fc11_a_grant_held_up_on_the_wire_expires_at_the_controller(uno, door, wire):
    def hold_back(message):  # until the host gives up on it
        if message.kind == "SHOW" and (held := wire.of("GRANT")):
            return [held[0], message]
        return [] if message.kind == "GRANT" else [message]

    wire.rule = hold_back
    assert door.grant(0.4).detail == "it expired before it reached the controller"
    assert not uno.rises(Pin.STRIKE)


def test_fc11_a_stalled_port_drops_the_grant_and_recovers(uno, door, wire):
    wire.stall()
    assert door.grant(0.3).happening == Happening.GRANT_DROPPED
    assert "link is down" in door.grant().detail
    wire.stall(False)
    door.expect(Happening.LINK_UP, count=2)
    assert not wire.of("GRANT")
    assert not uno.rises(Pin.STRIKE)


def test_a_replayed_grant_moves_nothing_even_across_a_reset(uno, wire):
    with opened(uno.home, serial=wire.path) as door:
        door.grant()
    recording = [m for m in wire.seen if m.kind in ("HELLO", "SHOW", "GRANT")]
    for resets in (1, 2):
        # The reset ends the first pulse, and winds the clock back to before the grant's deadline.
        uno.reset()
        greeted, answered = len(wire.of("READY")), len(wire.of("ACK"))
        for message in recording:
            wire.to_controller(encode(message))
            time.sleep(0.02)
        wire.to_controller(encode(Message("PAIR", 9)))
        wait_for(lambda n=resets: len(wire.of("PAIRING")) == n)  # so it has read them all
        assert len(wire.of("READY")) > greeted
        assert len(wire.of("ACK")) <= answered + 1  # one may have been on its way
    assert len(uno.rises(Pin.STRIKE)) == 1
    nonces = [ready.fields[0] for ready in wire.of("READY")]
    assert len(set(nonces)) == len(nonces)


def test_a_grant_replayed_in_its_own_session_or_altered_moves_nothing(uno, wire):
    uno.use_panel()
    with opened(uno.home, serial=wire.path) as door:
        door.grant(card=CARDS[0])
        wire.exchanges()
        wire.to_controller(encode(wire.of("GRANT")[0]))

        def lengthen(message):
            fields = (str(int(message.fields[0]) + 1), *message.fields[1:])
            return [message._replace(fields=fields)]

        wire.rule = lambda m: lengthen(m) if m.kind == "GRANT" else [m]
        assert "did not reach" in door.grant(0.4, CARDS[0]).detail
    assert len(uno.sent_to_panel()) == 26


def test_a_wrong_key_opens_nothing(uno, tmp_path):
    with new_key(tmp_path / "other", "serial"):
        pass
    with opened(tmp_path / "other", serial=uno.path, wait=False) as door:
        door.expect(Happening.LINK_DOWN, "another key")
        assert "another key" in door.grant().detail
    assert not uno.edges


def test_an_unpaired_controller_opens_nothing_but_lets_people_out(uno):
    uno.reset(b"\xff" * 1024)
    with opened(uno.home, serial=uno.path, wait=False) as door:
        door.expect(Happening.LINK_DOWN, "not paired")
        assert door.grant().happening == Happening.GRANT_DROPPED
    assert not uno.edges
    uno.press(Pin.EXIT)
    assert uno.level(Pin.STRIKE)


def test_fc17_boot_text_and_a_deaf_controller_are_outlasted(uno, wire):
    wire.lose(lambda _: True)
    with opened(uno.home, serial=wire.path, wait=False) as door:
        wire.to_host(b"\x00\xf8Bootloader 4.4 $ ready\r\n$READY,1")
        assert "starting" in door.grant().detail
        wait_for(lambda: len(wire.of("HELLO")) >= 5)  # 2 s
        wire.lose(lambda _: False)
        door.expect(Happening.LINK_UP)
        assert not wire.of("GRANT")
        assert door.grant().happening == Happening.UNLOCKED


def test_fc18_a_new_device_behind_the_same_name_gets_no_old_grant(uno, tmp_path):
    old = Wire(tmp_path / "usb", uno.path)
    with opened(uno.home, serial=old.path) as door:
        old.lose(lambda message: message.kind == "GRANT")
        door.send_grant()
        wait_for(lambda: old.of("GRANT"))
        old.to_controller(encode(old.of("GRANT")[0])[:30])
        old.close()
        assert "may have opened" in door.outcome().detail
        door.expect(Happening.LINK_DOWN, "no such device")
        with closing(Wire(tmp_path / "usb", uno.path)) as new:
            door.expect(Happening.LINK_UP, count=2)
            assert not new.of("GRANT")
            assert not uno.rises(Pin.STRIKE)
            assert door.grant().happening == Happening.UNLOCKED


def test_fc18_the_old_handle_closes_and_retries_back_off(uno, controller, monkeypatch):
    def port(*args):
        tries_s.append(time.monotonic())
        ports.append(Port(*args))
        return ports[-1]

    tries_s, ports = [], []
    monkeypatch.setattr(serial_door, "Port", port)
    with opened(uno.home, serial=controller.path, wait=False) as door:
        controller.unplug()
        wait_for(lambda: len(tries_s) >= 4)
        with pytest.raises(OSError, match="not open"):
            ports[0].fileno()
        assert tries_s[3] - tries_s[2] >= 0.4
        assert sum("no such device" in event.detail for event in door.events) == 1
        controller.plug_in()


def test_fc19_noise_and_watch_lines_disturb_neither_end(uno, door, wire):
    noise = random.Random(19).randbytes(4096) + b"$" + b"x" * 500
    watch_line = encode(Message("FACE", 1, ("1", "7", "match", "0.9", "*" * limits.MAX_NAME_BYTES)))
    odd = [Message(kind, 1, f) for kind in ("GRANT", "SHOW", "HELLO", "KEY") for f in [(), ("",)]]
    wire.to_host(noise + b"".join(encode(Message(k, 1)) for k in ("ACK", "READY", "UNPAIRED")))
    wire.to_controller(noise + watch_line + b"".join(map(encode, odd)))
    wire.exchanges(3)
    assert not uno.edges
    wait_for(lambda: door.links.up)
    assert door.grant().happening == Happening.UNLOCKED


def test_fc20_a_retry_is_the_same_line_and_the_door_acts_once(uno, wire):
    uno.use_panel()  # where acting twice would show
    with opened(uno.home, serial=wire.path) as door:
        # The first grant, and then the answer to the second.
        wire.lose(lambda m: (m.kind, len(wire.of("GRANT"))) in [("GRANT", 0), ("ACK", 2)])
        assert door.grant(card=CARDS[0]).happening == Happening.CARD_SENT
    assert len(wire.of("GRANT")) >= 3
    assert len(set(wire.of("GRANT"))) == 1
    assert len(uno.sent_to_panel()) == 26


def test_fc20_an_unlock_is_reported_though_every_answer_to_it_is_lost(door, wire):
    wire.lose(lambda m: m.kind == "ACK" and m.sequence in [g.sequence for g in wire.of("GRANT")])
    assert door.grant(0.8).happening == Happening.UNLOCKED


def test_fc17_fc20_a_reset_mid_exchange_loses_the_grant_and_not_the_link(uno, door, wire):
    uno.press(Pin.EXIT)
    door.expect(Happening.EXIT_BUTTON)
    wire.lose(lambda message: message.kind == "GRANT")
    door.send_grant()
    door.send_grant()
    door.expect(Happening.GRANT_DROPPED, "under way")
    uno.reset()
    wire.lose(lambda _: False)
    door.expect(Happening.LINK_UP, count=2)
    assert door.outcome().happening == Happening.GRANT_DROPPED
    assert len(uno.rises(Pin.STRIKE)) == 1
    uno.press(Pin.EXIT)  # its events are numbered from 1 again
    door.expect(Happening.EXIT_BUTTON, count=2)


def test_closing_waits_for_a_grants_outcome(uno):
    with opened(uno.home, serial=uno.path) as door:
        door.send_grant()
    assert door.of(Happening.UNLOCKED)


def test_a_panel_gets_each_format_and_nothing_without_a_card(uno, wire):
    uno.use_panel()
    with opened(uno.home, serial=wire.path) as door:
        assert "no card number" in door.grant().detail
        assert not wire.of("GRANT")
        assert {door.grant(card=card).happening for card in CARDS} == {Happening.CARD_SENT}
    uno.press(Pin.EXIT)
    assert uno.sent_to_panel() == "".join(f"{card.wiegand():0{card.bits}b}" for card in CARDS)
    assert all(40e-6 < width_s < 100e-6 for width_s in uno.pulses_s(Pin.PANEL_D0))
    assert not uno.rises(Pin.STRIKE)


def test_cards_and_pins_arrive_once_and_hidden(uno, door, wire):
    uno.send_wiegand(26, CARDS[0].wiegand() ^ 1)  # bad parity
    uno.send_wiegand(70, CARDS[0].wiegand())
    for card in CARDS:
        uno.swipe(card)
    uno.key_in("1" * 17 + "##9*0042#")
    uno.key_in("90817263#", bits=8)
    door.expect(Happening.PIN_ENTERED, count=2)
    assert [event.card for event in door.of(Happening.CARD_READ)] == CARDS
    assert [event.pin for event in door.of(Happening.PIN_ENTERED)] == ["0042", "90817263"]
    assert "90817263" not in repr(wire.seen) + repr(door.events)


def test_reports_cannot_be_replayed_or_forged(uno, door, wire):
    uno.swipe(CARDS[0])
    door.expect(Happening.CARD_READ)
    old = next(ack for ack in wire.of("ACK") if "card" in ack.fields)

    def forge(message):
        if message.kind != "ACK":
            return [message]
        altered = (*message.fields[:5], "99", "forced", *old.fields[7:-1], message.fields[-1])
        renumbered = old._replace(sequence=message.sequence)
        return [old, renumbered, message._replace(fields=altered), message]

    wire.rule = forge
    wire.exchanges(3)
    assert [event.happening for event in door.events] == [Happening.LINK_UP, Happening.CARD_READ]


def test_a_card_from_before_a_reconnection_is_ignored_but_door_events_are_kept(uno, door, wire):
    wire.lose(lambda _: True)
    uno.swipe(CARDS[0])
    uno.switch(Pin.CONTACT, closed=False)
    down = door.expect(Happening.LINK_DOWN)
    wire.lose(lambda _: False)
    assert door.expect(Happening.DOOR_FORCED).at_s < down.at_s
    assert not door.of(Happening.CARD_READ)


def test_the_exit_button_and_the_contact_work_without_the_host(uno):
    uno.switch(Pin.EXIT, closed=True)  # and jammed
    uno.switch(Pin.CONTACT, closed=False)
    uno.skip(31)
    uno.switch(Pin.CONTACT, closed=True)
    uno.switch(Pin.CONTACT, closed=False)
    with opened(uno.home, serial=uno.path) as door:
        door.expect(Happening.DOOR_FORCED)
    names = "link_up exit_button door_opened door_held_open door_closed door_opened door_forced"
    assert [event.happening for event in door.events] == names.split()
    uno.reset()
    uno.skip(1)
    assert uno.pulses_s(Pin.STRIKE) == [pytest.approx(3, abs=0.05)]
    assert not uno.level(Pin.STRIKE)


def test_with_no_host_the_newest_sixteen_events_are_kept_and_no_card(uno):
    for closed in [False, True] * 6:
        uno.switch(Pin.CONTACT, closed)
    uno.swipe(CARDS[0])
    uno.press(Pin.EXIT)
    with opened(uno.home, serial=uno.path) as door:
        door.expect(Happening.EXIT_BUTTON)
    names = ["link_up", *["door_opened", "door_forced", "door_closed"] * 5, "exit_button"]
    assert [event.happening for event in door.events] == names


def test_grants_cannot_keep_the_strike_on(uno, door):
    for _ in range(20):
        if (outcome := door.grant()).happening != Happening.UNLOCKED:
            break
        uno.skip(2)
    uno.skip(4)
    assert "too long" in outcome.detail
    assert 27 < uno.pulses_s(Pin.STRIKE)[0] <= limits.MAX_UNLOCK_S + 0.05


def test_tamper_outlasts_the_lid_and_a_reset_until_it_is_paired_again(uno):
    with opened(uno.home, serial=uno.path) as door:
        uno.switch(Pin.TAMPER, closed=False)
        assert "tamper" in door.grant().detail  # perhaps before the host has heard
        door.expect(Happening.TAMPER)
    uno.switch(Pin.TAMPER, closed=True)
    uno.reset()
    with opened(uno.home, serial=uno.path) as door:
        assert "tamper" in door.grant().detail
    assert len(door.of(Happening.TAMPER)) == 1
    assert not uno.rises(Pin.STRIKE)
    uno.press(Pin.EXIT)
    assert uno.level(Pin.STRIKE)
    uno.pair()
    with opened(uno.home, serial=uno.path) as door:
        assert door.grant().happening == Happening.UNLOCKED
