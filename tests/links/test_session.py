"""The door protocol's page, against the host's code and the controller's firmware."""

import hashlib
import re
from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from firmware_host.links.codec import SEQUENCES, Decoder, encode
from firmware_host.links.pairing import Asker
from firmware_host.links.port import Port
from firmware_host.links.session import Answer, Session, pin_in
from tests.tools.uno import BAUD, Pin

PAGE = (Path(__file__).parents[2] / "docs/serial.md").read_text().partition("## Door protocol")[2]
LINES = [f"{line}\r\n".encode() for line in re.findall(r"(?m)^\$[A-Z]+,\d.*", PAGE)]
HELLO, READY, SHOW, PIN_ACK, GRANT, _ = MESSAGES = Decoder().feed(b"".join(LINES))
KEY = bytes(range(32))
SESSION = Session(KEY, HELLO.fields[0], READY.fields[0])


def test_the_documented_bytes_follow_from_the_documented_rules():
    dumps = re.findall(r"(?m)(?:^[0-9A-F]{2}(?: [0-9A-F]{2})*\n)+", PAGE)
    session_key, signed, line = map(bytes.fromhex, dumps)
    nonces = (HELLO.fields[0] + READY.fields[0]).encode()
    assert session_key == hashlib.blake2s(nonces, key=KEY).digest()
    mac = hashlib.blake2s(signed, key=session_key, digest_size=16).hexdigest().upper()
    assert line.startswith(b"$%b,%b*" % (signed[4:], mac.encode()))
    assert line == encode(GRANT)
    assert list(map(encode, MESSAGES)) == LINES
    assert all(SESSION.verifies(message, message.sequence) for message in MESSAGES[1:])
    assert pin_in(SESSION.mask(1, Answer.parse(PIN_ACK.fields).data)) == "0042"


@given(st.lists(st.text("1,%", max_size=3), max_size=4), st.integers(0, 2**31), st.data())
def test_any_change_to_a_sealed_line_is_noticed(fields, count, data):
    line = SESSION.seal("GRANT", count, *fields)
    other = data.draw(st.lists(st.text("1,%", max_size=3), max_size=4))
    assert SESSION.verifies(line, count)
    assert not SESSION.verifies(line, count + SEQUENCES)
    assert not SESSION.verifies(line._replace(kind="ACK"), count)
    for changed in (other, [",".join(fields)]):
        forged = line._replace(fields=(*changed, line.fields[-1]))
        assert SESSION.verifies(forged, count) == (changed == fields)


def test_the_firmware_follows_the_example_and_outlasts_the_sequence_numbers(blank_uno):
    def state(request, count):
        ack = asker.exchange(request)
        assert SESSION.verifies(ack, count)
        return Answer.parse(ack.fields)

    with closing(Port(blank_uno.path, BAUD)) as port:
        asker = Asker(port)
        blank_uno.press(Pin.PAIR)
        asker.ask("KEY", KEY.hex().upper())
        assert asker.exchange(HELLO) == READY
        blank_uno.key_in("0042#")
        assert state(SHOW, 2).data == Answer.parse(PIN_ACK.fields).data
        assert state(GRANT, 3).verdict == "unlocked"

        # Bodies of every length about the end of BLAKE2s's block, over many laps.
        for lap in range(1, 25):
            count = lap * 40_000
            answer = state(SESSION.seal("SHOW", count, 1, "x" * (30 + lap)), count)
        deadline_ms = answer.clock_ms + 5000
        old_lap = SESSION.seal("GRANT", count + 1 - SEQUENCES, deadline_ms, 7, "")
        wrong_key = Session(KEY[::-1], HELLO.fields[0], READY.fields[0])
        port.offer(encode(old_lap) + encode(wrong_key.seal("GRANT", count + 1, deadline_ms, 7, "")))
        assert state(SESSION.seal("SHOW", count + 2, 1, "idle"), count + 2).grant_count == 3

        # The controller's own latch, with a host that pays it no heed.
        blank_uno.switch(Pin.TAMPER, closed=False)
        blank_uno.switch(Pin.TAMPER, closed=True)
        grant = SESSION.seal("GRANT", count + 3, deadline_ms, 7, "")
        assert state(grant, count + 3).verdict == "tamper"
    assert len(blank_uno.rises(Pin.STRIKE)) == 1
