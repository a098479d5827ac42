"""Both ends' parsers against lines that pass the checksum and are otherwise anything at all.

FUZZ_EXAMPLES=20000 makes a longer run.
"""

import os
import random
import subprocess
from binascii import crc_hqx
from pathlib import Path

import pytest
import serial
from hypothesis import example, given, settings
from hypothesis import strategies as st

from edge import limits
from firmware_host.links.codec import Decoder, Message, body_of, encode
from tests.tools.system import wait_for
from tests.tools.uno import BAUD, ROOT, Pin

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 100))
PIECES = [
    *b"POS SYNC REPLY SHOW GRANT HELLO KEY PAIR ENROLL FORGET LIST RATE".split(),
    *b", , , ,1 ,1,1,1,1,30, - % %2 %2C %00 %0A %FF %c3 %C3%AB * $ 0 65535 65536".split(),
    *b"2147483647 -2147483648 4294967295 99999999999999999999 1e9 nan".split(),
    *(b" ", b"\0", b"\r", b"\n", b"\xff", b"\xc2\x85", "李٣".encode(), b"A0" * 16, b"x" * 120),
]
bodies = st.builds(
    bytes.__add__,
    st.sampled_from([b"", b"A,1,", b"POS,1,1,1,1,30,"]),
    st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=14).map(b"".join),
)


def framed(body, ending=b"\r\n"):
    return b"$%b*%04X%b" % (body, crc_hqx(body, 0xFFFF), ending)


def junk_lines(count, starts):
    rng = random.Random(9)
    return [
        framed(b"".join([rng.choice(starts), *rng.choices(PIECES, k=rng.randrange(8))]))
        for _ in range(count)
    ]


@settings(max_examples=EXAMPLES)
@given(bodies, st.sampled_from([b"\r\n", b"\n"]))
@example(b"A,1," + b"\xc2\x85" * 100, b"\r\n")
@example(b"A,1," + b"x" * (limits.MAX_LINE_BYTES - len("$A,1,*0000\n")), b"\n")
def test_fc19_what_the_host_accepts_it_can_send_and_the_next_line_is_unharmed(body, ending):
    after = Message("NEXT", 7)
    *found, last = Decoder().feed(framed(body, ending) + encode(after))
    assert last == after
    assert Decoder().feed(b"".join(map(encode, found))) == found


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """Runs the sketch's parser on some bytes. A sanitizer's finding fails the test."""
    program, stubs = tmp_path_factory.mktemp("native") / "uno", Path(__file__).parent / "native"
    checks = "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover"
    folders = f"-I{stubs}", f"-I{ROOT / 'examples/pan_tilt'}"
    build = ["g++", "-std=gnu++11", *checks, *folders, stubs / "main.cpp", "-o", program]
    subprocess.run(build, check=True)

    def run(data, *words):
        done = subprocess.run([program, *words], input=data, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return Decoder().feed(done.stdout)

    return run


@settings(max_examples=EXAMPLES // 4)
@given(st.lists(st.lists(st.text(max_size=5) | st.text("$%*,\r\n2C"), max_size=3), max_size=20))
@example([["Roe, Zoë", "李明", "a/b+#", "5%", "%41", ""]])
@example([["Ada\0 or not"]])
def test_fc04_text_crosses_the_sketch_whole_or_not_at_all(native, lines):
    sent = [Message("ECHO", number, tuple(fields)) for number, fields in enumerate(lines)]
    sent = [message for message in sent if len(body_of(message)) < 120]
    # A C string cannot hold a NUL, so such a field must come out empty and not cut short.
    due = [m._replace(fields=tuple("" if "\0" in f else f for f in m.fields)) for m in sent]
    assert native(b"".join(map(encode, sent)), "echo") == due


def test_fc04_the_sketch_takes_the_longest_line_and_leaves_out_what_it_cannot_send(native):
    longest = "x" * (limits.MAX_LINE_BYTES - len("$ECHO,1,,ok*0000\r\n"))
    assert native(encode(Message("ECHO", 1, (longest, "ok"))), "echo") == [("ECHO", 1, ("ok",))]


def test_empty_fields_cannot_overrun_the_sketchs_outgoing_line(native):
    (echo,) = native(encode(Message("ECHO", 1, ("",) * 300)), "echo")
    assert set(echo.fields) == {""}


def test_fc19_no_line_hurts_the_sketch_or_drives_a_servo_past_its_reach(native):
    starts = [b"", b"A,1,", b"POS,1,1,1,1,30,", b"POS,1,1,1,1,", b"x" * 370]
    data = b"".join(junk_lines(100 * EXAMPLES, starts)) + random.Random(1).randbytes(20_000)
    last = Message("ECHO", 5, ("alive",))
    assert native(data + encode(last), "echo")[-1] == last
    assert {message.kind for message in native(data)} == {"RATE"}


def test_fc19_no_line_crashes_or_opens_the_door_controller(uno):
    starts = [b"%b,%d," % (kind, n) for n, kind in enumerate(PIECES[3:8])] + [b"", b"GRANT,"]
    decoder, heard = Decoder(), []

    def has_answered(sequence):
        port.write(encode(Message("PAIR", sequence)))
        heard.extend(decoder.feed(port.read(4096)))
        return ("PAIRING", sequence, ("waiting",)) in heard

    key_before = uno.eeprom()[:32]
    with serial.Serial(uno.path, BAUD, timeout=0.02) as port:
        for junk in junk_lines(2 * EXAMPLES, starts):
            port.write(encode(Message("HELLO", 1, ("A0" * 16,))) + junk)  # inside a session
        wait_for(lambda: has_answered(4242), 60 + EXAMPLES)
    nonces = [message.fields[0] for message in heard if message.kind == "READY"]
    assert len(nonces) > 10
    assert len({nonce[:8] for nonce in nonces}) == 1, "a new epoch means that it was reset"
    assert "ACK" not in {message.kind for message in heard}
    assert not uno.rises(Pin.STRIKE)
    assert uno.eeprom()[:32] == key_before
