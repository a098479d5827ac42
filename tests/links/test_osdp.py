"""The OSDP reader against a panel that shares no code with it."""

import os
import select
import termios
import time
from binascii import crc_hqx

import pytest

from edge.door.messages import Happening, Signal
from firmware_host.links import osdp_reader
from tests.links.tools import CARDS, opened
from tests.tools.system import wait_for
from tests.tools.uno import Pin

POLL, LOCAL_STATUS, LED, BUZZER, NEW_KEY, RAW_CARD = 0x60, 0x64, 0x69, 0x6A, 0x75, 0x50
RED, GREEN, UNABLE = 1, 2, 9
NAK = 0x41


def plain_poll(far_end, sequence, gave_up=lambda: False):
    """The code of the reply."""

    def readable():
        return select.select([far_end._near], [], [], 0)[0]

    packet = bytes([0x53, 0, 8, 0, 4 | sequence, POLL])
    os.write(far_end._near, packet + crc_hqx(packet, 0x1D0F).to_bytes(2, "little"))
    wait_for(lambda: gave_up() or readable())
    if not readable():
        return None
    reply = os.read(far_end._near, 99).lstrip(b"\xff")
    return reply[5 + reply[5]] if reply[4] & 8 else reply[5]  # after any security block


def silence(panel, door):
    """Stop the panel, and let its last poll be answered."""
    panel.stop()
    (link,) = door.links.links
    wait_for(lambda: not select.select([link._port], [], [], 0.1)[0])
    with link._lock:  # which it holds from reading a poll to answering it
        pass


def test_each_format_reaches_the_panel_and_nothing_without_a_card(panel):
    with opened(panel.home, osdp=panel.path) as door:
        assert "no card number" in door.grant().detail
        assert {door.grant(card=card).happening for card in CARDS} == {Happening.CARD_SENT}
        wait_for(lambda: len(panel.cards()) >= len(CARDS))
    assert panel.cards() == CARDS


@pytest.mark.parametrize("key", [None, bytes(range(16)), b"0123456789:;<=>?"])
def test_a_panel_with_no_key_a_wrong_one_or_the_default_gets_no_card(panel, monkeypatch, key):
    monkeypatch.setattr(osdp_reader, "_SILENCE_S", 1.0)
    panel.start(key)
    with opened(panel.home, osdp=panel.path, wait=False) as door:
        wait_for(lambda: len(panel.heard("reply_s")) >= 5)
        door.expect(Happening.LINK_DOWN, "no secure channel")
        assert door.grant(card=CARDS[0]).happening == Happening.GRANT_DROPPED
    assert not door.of(Happening.LINK_UP)
    assert not panel.cards()


def test_fc11_a_card_does_not_wait_for_a_panel_that_is_away(panel):
    with opened(panel.home, osdp=panel.path) as door:
        silence(panel, door)
        assert "in time" in door.grant(0.2, CARDS[0]).detail
        replies = len(panel.heard("reply_s"))
        panel.start(panel.key)
        wait_for(lambda: len(panel.heard("reply_s")) > replies + 5 and door.links.up)
        door.grant(card=CARDS[1])
        wait_for(panel.cards)
    assert panel.cards() == [CARDS[1]]


def test_a_plain_poll_in_the_middle_of_a_secure_session_gets_no_card(panel):
    with opened(panel.home, osdp=panel.path) as door:
        silence(panel, door)
        termios.tcflush(panel._near, termios.TCIFLUSH)
        door.send_grant(1.0, CARDS[0])
        assert {plain_poll(panel, sequence) for sequence in (1, 2, 3, 0, 1)} == {NAK}
        assert door.outcome().happening == Happening.GRANT_DROPPED


def test_fc18_a_lost_port_is_reported_and_reopened(panel):
    with opened(panel.home, osdp=panel.path) as door:
        panel.stop()
        panel.unplug()
        door.expect(Happening.LINK_DOWN)
        assert "down" in door.grant(card=CARDS[0]).detail
        panel.plug_in()
        panel.start(panel.key)
        door.expect(Happening.LINK_UP, count=2)
        door.grant(card=CARDS[1])
        wait_for(panel.cards)
    assert panel.cards() == [CARDS[1]]


def test_fc20_a_repeated_poll_gets_the_card_again_only_while_it_is_fresh(controller, tmp_path):
    def poll(sequence):
        return plain_poll(controller, sequence, lambda: door.of(Happening.LINK_DOWN))

    with opened(tmp_path, osdp=controller.path, osdp_plain_text=True, wait=False) as door:
        poll(0), poll(1)
        door.expect(Happening.LINK_UP)
        door.send_grant(1.0, CARDS[0])
        assert poll(2) == RAW_CARD
        assert door.outcome().happening == Happening.CARD_SENT
        assert poll(2) == RAW_CARD
        time.sleep(1.0)
        assert poll(2) is None
        door.expect(Happening.LINK_DOWN, "expired")


def test_the_panels_lamps_and_buzzer_are_obeyed(panel, pins):
    parts = {"red": 22, "green": 23, "buzzer": 24, "left": 25}
    red, green, buzzer, left = map(pins.pin, parts.values())
    with opened(panel.home, osdp=panel.path, gpio=parts) as door:
        door.links.show(Signal.GRANTED)  # which only the panel may say
        panel.send(LED, bytes([0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, RED, 0]))
        wait_for(lambda: red.state)
        assert not any(state.state for state in green.states + buzzer.states)
        panel.send(LED, bytes([0, 0, 2, 1, 0, GREEN, 0, 5, 0, 0, 0, 0, 0, 0]))  # for 0.5 s
        wait_for(lambda: green.state and not red.state)
        wait_for(lambda: red.state and not green.state)
        panel.send(BUZZER, bytes([0, 2, 10, 0, 0]))  # until further notice
        wait_for(lambda: buzzer.state)
        panel.send(BUZZER, bytes([0, 1, 0, 0, 0]))
        wait_for(lambda: not buzzer.state)
        door.links.show(Signal.TURN_LEFT)
        wait_for(lambda: left.state)


def test_a_new_key_and_senseless_commands_are_refused_and_the_link_goes_on(panel):
    with opened(panel.home, osdp=panel.path) as door:
        panel.send(LED, bytes([0, 0, 2, *[0] * 11]))  # neither on nor off
        panel.send(LED, bytes([0, 0, *[99] * 12]))
        panel.send(LOCAL_STATUS)
        wait_for(lambda: panel.heard("tamper") == [False])
        assert panel.heard("nak").count(UNABLE) == 2
        panel.send(NEW_KEY, bytes([1, 16, *range(16)]))
        door.expect(Happening.LINK_DOWN)  # libosdp ends the session even when the key is refused
        panel.start(panel.key)
        door.expect(Happening.LINK_UP, count=2)


def test_the_controllers_tamper_input_stops_cards_and_reaches_the_panel(panel, uno):
    with opened(panel.home, osdp=panel.path, serial=uno.path) as door:
        assert door.grant(card=CARDS[0]).link == "osdp"
        uno.switch(Pin.TAMPER, closed=False)
        wait_for(lambda: panel.heard("tamper") == [True])
        assert "tamper" in door.grant(card=CARDS[1]).detail
    assert panel.cards() == [CARDS[0]]
    assert not uno.rises(Pin.STRIKE)
