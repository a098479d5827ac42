"""Keys, and what the controller keeps in its EEPROM."""

import secrets
import subprocess
from contextlib import closing

import pytest

from edge.door.messages import Happening
from edge.errors import LinkError, UsageError
from facespan.cli.main import parse
from facespan.cli.running import run_options
from firmware_host.links.keys import key_path, read_key
from firmware_host.links.pairing import Asker
from firmware_host.links.port import Port
from tests.links.tools import opened
from tests.tools.command import command, facespan
from tests.tools.uno import BAUD, Pin

RING, RECORD_BYTES = 64, 16  # in the EEPROM


@pytest.fixture
def asker(uno):
    with closing(Port(uno.path, BAUD)) as port:
        yield Asker(port)


def nonce(asker):
    """None from a controller that says it is unpaired."""
    while not (answer := asker.ask("HELLO", "0" * 32)):
        pass
    return int(answer.fields[0], 16) if answer.kind == "READY" else None


def cut_short(before, after):
    """Each EEPROM that a power cut could leave. The byte being written is left erased."""
    changed = [at for at in range(len(after)) if before[at] != after[at]]
    return [after[:at] + b"\xff" + before[at + 1 :] for at in changed]


def test_pair_installs_a_private_key_once_the_button_is_pressed(blank_uno):
    words = command(blank_uno.home, "pair", "--serial", blank_uno.path)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as pair:
        assert "button" in pair.stderr.readline()
        blank_uno.press(Pin.PAIR)
        printed = "".join(pair.communicate())
    assert blank_uno.key.hex() not in printed.lower()
    assert pair.returncode == 0
    assert key_path(blank_uno.home, "serial").stat().st_mode & 0o777 == 0o600
    assert "paired: serial" in facespan(blank_uno.home, "log").out
    blank_uno.reset()
    with opened(blank_uno.home, serial=blank_uno.path) as door:
        assert door.grant().happening == Happening.UNLOCKED


def test_a_new_key_is_logged_but_not_lost_to_a_damaged_gallery(tmp_path):
    key = facespan(tmp_path, "pair", "--osdp").out.strip()
    logged = facespan(tmp_path, "log").out
    assert "paired: osdp" in logged and key not in logged
    (tmp_path / "gallery.db").write_bytes(b"")
    again = facespan(tmp_path, "pair", "--osdp", "--replace")
    assert (again.status, bytes.fromhex(again.out)) == (0, read_key(tmp_path, "osdp"))
    assert "not in the log" in again.err


def test_without_the_button_both_ends_keep_their_key(uno):
    key, eeprom = uno.key, uno.eeprom()
    outcome = facespan(uno.home, "pair", "--serial", uno.path, "--seconds", 2)
    assert outcome.status == 1
    assert "not pressed" in outcome.err
    assert (uno.key, uno.eeprom()) == (key, eeprom)
    assert [path.name for path in uno.home.rglob("*")] == ["keys", "serial.key"]


def test_a_key_needs_a_fresh_press_of_its_own(uno, asker):
    def taken():
        key = secrets.token_bytes(32)
        assert asker.ask("KEY", key.hex().upper())
        return key in uno.eeprom()

    assert not taken()
    uno.switch(Pin.PAIR, closed=True)  # jammed
    uno.reset()
    assert not taken()
    uno.switch(Pin.PAIR, closed=False)
    uno.press(Pin.PAIR)
    uno.skip(11)
    assert not taken()
    uno.press(Pin.PAIR)
    assert [taken(), taken()] == [True, False]


def test_pairing_with_the_lid_open_says_so(blank_uno):
    blank_uno.switch(Pin.TAMPER, closed=False)
    assert blank_uno.pair() is True


def test_nonces_rise_round_the_ring_with_one_record_written_for_each_reset(uno, asker):
    nonces, written = [], []
    for _ in range(62):
        before = uno.eeprom()
        uno.reset()
        nonces.append(nonce(asker))
        after = uno.eeprom()
        written += {at // RECORD_BYTES for at in range(1024) if before[at] != after[at]}
    nonces += [nonce(asker), nonce(asker)]
    assert uno.eeprom() == after
    assert nonces == sorted(set(nonces))
    assert (len(written), len(set(written))) == (62, 60)


def test_fc21_neither_a_power_cut_nor_a_failed_cell_repeats_a_nonce(uno, asker):
    used, before = nonce(asker), uno.eeprom()
    uno.reset()
    newest, after = nonce(asker), uno.eeprom()
    for eeprom in cut_short(before, after):
        uno.reset(eeprom)
        assert nonce(asker) > used
    for at in [at for at in range(1024) if before[at] != after[at]]:
        uno.reset(after[:at] + bytes([after[at] ^ 1]) + after[at + 1 :])
        assert nonce(asker) > newest


def test_fc21_a_damaged_key_or_lost_epochs_leave_it_unpaired(uno, asker):
    good = uno.eeprom()
    for eeprom in (bytes([good[0] ^ 1]) + good[1:], good[:RING].ljust(1024, b"\xff"), bytes(1024)):
        uno.reset(eeprom)
        assert nonce(asker) is None


def test_an_osdp_key_is_random_and_replaced_only_on_request(tmp_path):
    first = facespan(tmp_path, "pair", "--osdp").out
    assert facespan(tmp_path, "pair", "--osdp").status == 2
    assert read_key(tmp_path, "osdp") == bytes.fromhex(first)
    second = facespan(tmp_path, "pair", "--osdp", "--replace", "--json").records[0]["key"]
    assert read_key(tmp_path, "osdp") == bytes.fromhex(second) != bytes.fromhex(first)


@pytest.mark.parametrize("link", ["serial", "osdp"])
@pytest.mark.parametrize("content", [None, b"", b"AB12", b"\xff" * 64, b"0" * 32, b"F" * 64])
def test_no_link_opens_on_a_missing_or_damaged_key(tmp_path, controller, link, content):
    if content is not None:
        key_path(tmp_path, link).parent.mkdir()
        key_path(tmp_path, link).write_bytes(content)
    refused = pytest.raises(LinkError, match="facespan pair")
    with refused, opened(tmp_path, **{link: controller.path}):
        pass


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--gpio left=17", "needs a link"),
        ("--gpio relay", "not like"),
        ("--gpio relay=17 --gpio relay=18", "twice"),
        ("--gpio relay=17 --gpio left=17", "one pin"),
        ("--gpio relay=17 --gpio bell=18", "not a GPIO part"),
        ("--gpio relay=40", "not on the header"),
        ("--gpio relay=4", "boots"),
        ("--gpio relay=17 --unlock-seconds nan", "must be a number"),
        ("--gpio relay=17 --unlock-seconds 31", "lasts up to"),
        ("--gpio relay=17 --osdp bus", "overrule"),
        ("--osdp bus --osdp-address 127", "address"),
        ("--osdp bus --osdp-baud 9601", "speed"),
    ],
)
def test_senseless_options_are_refused_with_the_cause(words, cause):
    with pytest.raises(UsageError, match=cause):
        run_options.settings(parse(f"run --mode door --source clip {words}".split()))
