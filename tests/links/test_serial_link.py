import time
from itertools import pairwise
from pathlib import Path

import pytest
import serial

from edge import limits
from edge.errors import LinkError
from firmware_host.links.codec import Message
from firmware_host.links.port import Port
from firmware_host.links.serial_link import SerialLink
from tests.tools.system import wait_for


@pytest.fixture
def link(controller):
    with SerialLink(controller.path, 115200) as link:
        yield link


def say(link, word, age_s=0.0):
    link.send("SAY", [word], time.monotonic() - age_s)


def open_files():
    return len(list(Path("/dev/fd").iterdir()))


def heard(controller):
    return [message.fields[0] for message in controller.messages()]


def test_closing_sends_what_is_queued_in_order_and_the_sequence_wraps(controller, link):
    link._sequence = 65534
    for word in "abc":
        say(link, word)
    link.close()
    expected = zip([65534, 65535, 0], "abc", strict=True)
    assert controller.messages() == [Message("SAY", n, (word,)) for n, word in expected]
    assert link.lapses == 0


def test_a_port_that_will_not_open_gives_its_cause(tmp_path, controller, link):
    (tmp_path / "file").touch()
    causes = {
        tmp_path / "absent": "no such device",
        tmp_path / "file": "not a serial port",
        tmp_path: "Is a directory",
        controller.path: "another program is using it",
    }
    for path, cause in causes.items():
        with pytest.raises(LinkError, match=f"cannot open serial port {path}: .*{cause}"):
            SerialLink(str(path), 115200)


def test_fc11_a_result_from_an_old_frame_is_dropped_and_logged(controller, link, caplog):
    say(link, "old", age_s=30)
    say(link, "new")
    link.close()
    assert (heard(controller), link.lapses) == (["new"], 1)
    assert "dropping results" in caplog.text


def test_fc11_a_stalled_port_never_holds_up_the_sender(controller, link):
    controller.stall()
    for _ in range(500):
        say(link, "waiting", age_s=-60)  # so that none makes room by expiring
    assert link.lapses >= 500 - limits.MAX_QUEUED_LINES - 1
    controller.stall(False)


def test_fc11_a_stalled_port_delivers_nothing_late(controller, link, caplog):
    controller.stall()
    for _ in range(500):
        say(link, "stale")
    assert link._queue.qsize() <= limits.MAX_QUEUED_LINES
    time.sleep(limits.MAX_RESULT_AGE_S + 0.05)
    controller.stall(False)
    wait_for(link._queue.empty)
    say(link, "fresh")
    link.close()
    assert heard(controller) == ["fresh"]
    assert caplog.text.count("dropping results") == 1


def test_fc11_bytes_stuck_in_the_kernel_are_flushed_at_their_deadline(controller, monkeypatch):
    flushes = []  # a pseudo-terminal has no output queue, so a real port's is simulated
    monkeypatch.setattr(serial.Serial, "out_waiting", 5)
    monkeypatch.setattr(serial.Serial, "reset_output_buffer", lambda _: flushes.append(1))
    port = Port(controller.path, 115200)
    assert not port.write(b"stuck", time.monotonic() + 0.05)
    assert flushes == [1]
    port.close()


def test_fc18_a_replugged_port_is_reopened_with_backoff_and_no_replay(
    controller, link, caplog, monkeypatch
):
    def timed_port(*arguments):
        tries_s.append(time.monotonic())
        return Port(*arguments)

    tries_s, descriptors = [], open_files()
    monkeypatch.setattr("firmware_host.links.port.Port", timed_port)
    controller.stall()
    say(link, "half-way")
    controller.unplug()
    wait_for(lambda: len(tries_s) >= 3)
    assert not link.connected and "is down" in caplog.text
    assert all(
        b - a >= wait_s for (a, b), wait_s in zip(pairwise(tries_s), (0.2, 0.4), strict=False)
    )
    say(link, "while down")
    controller.plug_in()
    wait_for(lambda: "is back" in caplog.text)
    assert link.lapses > 0 and open_files() == descriptors
    say(link, "after")
    link.close()
    assert heard(controller) == ["after"]
