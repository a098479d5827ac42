from importlib.util import find_spec

import pytest

from firmware_host.links.gpio import GpioLink
from firmware_host.links.relay_guard import switch_off
from tests.tools.system import require


@pytest.fixture
def pins(tmp_path, monkeypatch):
    require(find_spec("gpiozero"), "gpiozero")
    from gpiozero import Device
    from gpiozero.pins.mock import MockFactory

    monkeypatch.setattr(Device, "pin_factory", factory := MockFactory())
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    yield factory
    factory.reset()


@pytest.mark.parametrize("part", ["relay", "green"])
def test_fc15_a_relay_that_a_crash_left_on_is_switched_off(pins, tmp_path, part):
    with GpioLink({part: 17}, 3.0, tmp_path / "tampered", lambda event: None):
        pass
    pin = pins.pin(17)
    pin.output_with_state(True)
    pin.clear_states()
    assert switch_off() == 0
    assert [each.state for each in pin.states] == ([True, False] if part == "relay" else [True])
