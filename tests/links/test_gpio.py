import threading
import time

import pytest
from gpiozero import OutputDevice
from gpiozero.pins.mock import MockPin

from edge import limits
from edge.door.messages import Grant, Happening, Signal
from edge.errors import LinkError, UsageError
from firmware_host.links.blinking import STEP_S, lit_by
from firmware_host.links.keys import new_key
from firmware_host.links.opening import LinkSettings, open_links
from firmware_host.service.config import read_settings
from tests.links.tools import opened
from tests.tools.system import wait_for
from tests.tools.uno import Pin

RELAY = {"relay": 17}


class Loop(MockPin):
    """A switch to ground, which wins over the pull-up."""

    closed = True

    def _get_state(self):
        return not self.closed


def pulses(pin):
    return sum(bool(state.state) for state in pin.states)


def test_fc15_no_pulse_at_start_or_stop_and_one_for_a_grant(pins, tmp_path):
    relay = pins.pin(17)
    with opened(tmp_path, gpio=RELAY, unlock_s=0.1) as door:
        assert "expired" in door.grant(-1).detail
        assert pulses(relay) == 0
        assert door.grant().happening == Happening.UNLOCKED
        wait_for(lambda: not relay.state)
    with opened(tmp_path, gpio=RELAY):
        pass
    assert pulses(relay) == 1


def test_stopping_locks_the_door(pins, tmp_path):
    with opened(tmp_path, gpio=RELAY, unlock_s=30) as door:
        door.grant()
        assert pins.pin(17).state
    assert not pins.pin(17).state


def test_a_stuck_or_failing_listener_does_not_keep_the_relay_on(pins, tmp_path, caplog):
    released = threading.Event()

    def report(event):
        released.wait()
        raise ValueError("no")

    with open_links(tmp_path, LinkSettings(gpio=RELAY, unlock_s=0.1), report) as links:
        wait_for(lambda: links.up)
        links.grant(Grant(1, None, time.monotonic() + 5))
        wait_for(lambda: pulses(pins.pin(17)) and not pins.pin(17).state)
        released.set()
    assert "unlocked was not handled" in caplog.text


def test_grants_cannot_keep_the_relay_on(pins, tmp_path):
    with opened(tmp_path, gpio=RELAY, unlock_s=limits.MAX_UNLOCK_S) as door:
        assert door.grant().happening == Happening.UNLOCKED
        assert "too long" in door.grant().detail


def test_tamper_outlasts_the_lid_and_a_restart(pins, tmp_path):
    loop, parts = pins.pin(27, pin_class=Loop), {**RELAY, "tamper": 27}
    with opened(tmp_path, gpio=parts) as door:
        loop.closed = False
        assert "tamper" in door.grant().detail
        door.expect(Happening.TAMPER)
        loop.closed = True
        assert "tamper" in door.grant().detail
    with opened(tmp_path, gpio=parts) as door:
        assert "tamper" in door.grant().detail
    assert pulses(pins.pin(17)) == 0
    (tmp_path / "tampered").unlink()
    with opened(tmp_path, gpio=parts) as door:
        assert door.grant().happening == Happening.UNLOCKED


def test_the_relay_waits_for_a_controller_whose_tamper_input_is_unknown(pins, controller, tmp_path):
    with new_key(tmp_path, "serial"):
        pass
    with opened(tmp_path, gpio=RELAY, serial=controller.path, wait=False) as door:
        door.expect(Happening.LINK_UP)
        assert door.grant().detail == "the serial link is down"
    assert pulses(pins.pin(17)) == 0


def test_a_pin_in_use_is_named_and_the_others_are_let_go(pins, tmp_path):
    with opened(tmp_path, gpio=RELAY):
        busy = pytest.raises(LinkError, match=r"GPIO17 \(left\)")
        with busy, opened(tmp_path, gpio={"relay": 18, "left": 17}):
            pass
        with opened(tmp_path, gpio={"relay": 18}) as door:
            assert door.grant().happening == Happening.UNLOCKED


def test_the_controller_shows_each_signal_as_the_boxs_own_pins_do(uno):
    lamps = Pin.LEFT, Pin.RIGHT, Pin.GREEN, Pin.RED, Pin.BUZZER
    for signal in set(Signal) - {Signal.IDLE}:
        uno.reset()
        uno.edges.clear()
        with opened(uno.home, serial=uno.path) as door:
            door.links.show(signal)
            wait_for(lambda: uno.edges)
        uno.skip(1.3)
        for after_s in [(step + 0.5) * STEP_S for step in range(12)]:
            levels = {e.pin: e.level for e in uno.edges if e.at_s < uno.edges[0].at_s + after_s}
            lit = {pin.name.lower() for pin in lamps if levels.get(pin)}
            assert lit == lit_by(signal, after_s), (signal, after_s)


def test_fc15_an_active_low_relay_would_pulse_and_so_cannot_be_set(pins, tmp_path):
    # The stand-in, like the lgpio backend, makes a pin an output before it sets the level.
    with OutputDevice(17, active_high=False, initial_value=False):
        assert [bool(state.state) for state in pins.pin(17).states] == [False, True]
    (config := tmp_path / "door.toml").write_text("[gpio]\nrelay = 17\nactive_low = true")
    with pytest.raises(UsageError, match="no setting `active_low`"):
        read_settings(config)


@pytest.mark.parametrize("step_s", [-1e9, 1e9])
def test_fc22_a_step_of_the_wall_clock_leaves_an_unlock_its_length(
    pins, tmp_path, monkeypatch, step_s
):
    relay, wall_s = pins.pin(17), time.time
    with opened(tmp_path, gpio=RELAY, unlock_s=0.5) as door:
        granted_s = time.monotonic()
        door.grant()
        monkeypatch.setattr(time, "time", lambda: wall_s() + step_s)
        wait_for(lambda: not relay.state)
        assert (time.monotonic() - granted_s >= 0.5, pulses(relay)) == (True, 1)
