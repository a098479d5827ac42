import random
import re
import subprocess
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import limits
from edge.errors import LinkError
from firmware_host.links.codec import SEQUENCES, Decoder, Message, encode

# The rest of the page is checked in links/test_session.py.
PAGE = (Path(__file__).parents[2] / "docs/serial.md").read_text().partition("## Robot protocol")[0]
LARGEST = Message("FACE", 65535, ("x" * (limits.MAX_LINE_BYTES - len("$FACE,65535,*0000\r\n")),))
NOISE = random.Random(19).randbytes(4096)

messages = st.builds(
    Message,
    st.sampled_from(["FACE", "SYNC"]),
    st.integers(0, SEQUENCES - 1),
    st.lists(st.text(max_size=10) | st.text("$%*,\r\n\x1b2A", max_size=9), max_size=5).map(tuple),
)


def face(name, track=7, kind="FACE"):
    return encode(Message(kind, 1, ("1", str(track), "match", "0.900", name)))


def test_the_documented_lines_and_bytes_are_what_the_codec_makes():
    lines = [f"{line}\r\n".encode() for line in re.findall(r"(?m)^\$[A-Z]+,\d.*", PAGE)]
    assert len(lines) == 6
    assert [encode(message) for message in Decoder().feed(b"".join(lines))] == lines
    dumps = re.findall(r"(?m)(?:^[0-9A-F]{2}(?: [0-9A-F]{2})*\n)+", PAGE)
    assert [bytes.fromhex(dump) for dump in dumps] == lines[-2:]
    assert f"At most {limits.MAX_LINE_BYTES} bytes" in PAGE


@given(st.lists(st.tuples(st.binary(max_size=30), messages), max_size=4), st.integers(1, 99))
def test_fc19_messages_survive_any_noise_and_any_split(pairs, step):
    data, decoder = b"".join(noise + encode(message) for noise, message in pairs), Decoder()
    found = [m for at in range(0, len(data), step) for m in decoder.feed(data[at : at + step])]
    assert found == [message for _, message in pairs]


@given(messages)
def test_fc04_a_line_holds_no_control_character(message):
    assert not re.search(r"[\x00-\x1f\x7f-\x9f]", encode(message).decode().removesuffix("\r\n"))


@pytest.mark.parametrize(
    "name", ["Zoë", "李明", "A.B. O'Neil", "a/b+#", "*" * limits.MAX_NAME_BYTES]
)
def test_fc04_fc06_any_name_fits_beside_the_largest_numbers(name):
    message = Message("FACE", 65535, ("8", str(2**63), "liveness_unproven", "-1.000", name))
    assert Decoder().feed(encode(message)) == [message]


@pytest.mark.parametrize(
    "message",
    [
        LARGEST._replace(fields=(LARGEST.fields[0] + "x",)),
        Message("FACE", SEQUENCES),
        Message("FACE", -1),
        Message("A,1", 0),
        Message("FACE", 0, ("\udcff",)),
    ],
)
def test_fc04_fc06_what_does_not_fit_is_refused_not_cut_or_wrapped(message):
    with pytest.raises(LinkError):
        encode(message)


def test_fc19_the_largest_line_arrives_a_byte_at_a_time():
    line, decoder = encode(LARGEST), Decoder()
    assert len(line) == limits.MAX_LINE_BYTES
    assert [m for byte in NOISE + line + line for m in decoder.feed(bytes([byte]))] == [LARGEST] * 2


def damaged_copies(line):
    for at in range(len(line) - 2):
        yield line[:at]
        yield from (line[:at] + bytes([line[at] ^ 1 << bit]) + line[at + 1 :] for bit in range(8))


def test_fc19_no_flipped_bit_or_half_line_passes_or_spoils_the_next():
    for damaged in damaged_copies(face("Ada")):
        assert [m.fields[4] for m in Decoder().feed(damaged + face("Bob"))] == ["Bob"]


def test_fc19_an_endless_line_takes_no_memory():
    decoder = Decoder()
    tracemalloc.start()
    for chunk in [b"$", *[b"x" * 4096] * 1000]:
        decoder.feed(chunk)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 100_000
    assert len(decoder.feed(face("Ada"))) == 1


ARDUINO_SHIM = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { LOW, HIGH, OUTPUT, LED_BUILTIN };
struct {
  void begin(long) {}
  bool available() { return ungetc(getchar(), stdin) != EOF; }
  int read() { return getchar(); }
} Serial;
void pinMode(int, int) {}
void digitalWrite(int, int level) { printf("%d", level); }
void setup();
void loop();
int main() { setup(); loop(); }
"""


def test_fc19_the_documented_sketch_follows_one_person_through_noise(tmp_path):
    sketch = re.search(r"(?s)```cpp\n(.*?)```", PAGE)[1].replace("Ada Lovelace", "Roe, Zoë 5%")
    flags = ["-std=gnu++11", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
    build = ["g++", *flags, "-fno-sanitize-recover", "-x", "c++", "-", "-o", tmp_path / "uno"]
    subprocess.run(build, input=(ARDUINO_SHIM + sketch).encode(), check=True)
    her = face("Roe, Zoë 5%")
    bytes_and_led = [
        (NOISE + b"$" + b"x" * 4096 + b"\n" + b"".join(damaged_copies(her)), ""),
        (face("Roe") + encode(LARGEST), "00"),
        (her + face("Bob", 8) + face("Bob", 8, "GONE") + face("", 7, "LATER"), "1111"),
        (face("Roe, Zoë 5%", kind="GONE"), "0"),
        (her + face(""), "10"),
        (her + encode(Message("SYNC", 0)), "10"),
    ]
    data = b"".join(data for data, _ in bytes_and_led)
    led = subprocess.run([tmp_path / "uno"], input=data, capture_output=True, check=True).stdout
    assert led.decode() == "".join(levels for _, levels in bytes_and_led)
