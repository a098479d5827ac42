"""The reference controller's real firmware, running under simavr. The fixture is `uno`."""

import queue
import shutil
import subprocess
import threading
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import pytest

from firmware_host.links.keys import new_key, read_key
from firmware_host.links.pairing import install_key
from tests.tools.system import require

ROOT = Path(__file__).parents[2]
BAUD = 115200
_SETTLE_US = 50_000  # longer than the sketch's debouncing, and than the gap after a Wiegand frame


class Pin(IntEnum):
    READER_D0 = 2
    READER_D1 = 3
    PANEL_D0 = 4
    PANEL_D1 = 5
    BUZZER = 6
    STRIKE = 7
    LEFT = 8
    RIGHT = 9
    GREEN = 10
    RED = 11
    EXIT = 14
    CONTACT = 15
    TAMPER = 16
    PAIR = 17
    PANEL_JUMPER = 18


class Edge(NamedTuple):
    pin: int
    level: int
    at_s: float  # on time.monotonic(), plus whatever has been skipped


def build(folder, sketch="deploy/door_controller"):
    """The command that runs the firmware."""
    subprocess.run(["make", "-s", f"OBJDIR={folder}", "TARGET=uno"], cwd=ROOT / sketch, check=True)
    source, libraries = ROOT / "tests/tools/uno_simulator.c", ["-lsimavr", "-lelf", "-lutil"]
    subprocess.run(["gcc", "-O2", "-o", folder / "simulator", source, *libraries], check=True)
    return [folder / "simulator", folder / "uno.elf"]


class Uno:
    """Open `path` as its serial port. It starts with its door and its lid closed."""

    def __init__(self, command, home):
        self.home, self.edges, self._answers = home, [], queue.Queue()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, text=True, **pipes)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self.path = self._answers.get(timeout=30)
        self._obey(f"set {Pin.CONTACT} 0", f"set {Pin.TAMPER} 0", "reset")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.stdin.close()
        self._listener.join(30)
        self._process.stdout.close()
        assert self._process.wait(30) == 0, "the firmware crashed"

    @property
    def key(self):
        return read_key(self.home, "serial")

    def pair(self):
        with new_key(self.home, "serial") as key:
            return install_key(self.path, BAUD, key, 30, lambda: self.press(Pin.PAIR))

    def reset(self, eeprom=b""):
        """As a power cut does. The EEPROM is kept unless another is given."""
        self._obey(f"reset {eeprom.hex()}")

    def eeprom(self):
        return bytes.fromhex(self._obey("eeprom"))

    def skip(self, seconds):
        """Let that much of the controller's time pass at once, with nothing from the host."""
        self._obey(f"skip {round(seconds * 1e6)}")

    def switch(self, pin, closed):
        """The door contact and the tamper loop are closed while the door and the lid are."""
        self._obey(f"set {pin} {int(not closed)}", f"wait {_SETTLE_US}")

    def press(self, pin):
        self.switch(pin, closed=True)
        self.switch(pin, closed=False)

    def use_panel(self):
        """Fit the jumper that makes it send Wiegand instead of driving the strike."""
        self.switch(Pin.PANEL_JUMPER, closed=True)
        self.reset()

    def swipe(self, card):
        self.send_wiegand(card.bits, card.wiegand())

    def key_in(self, keys, bits=4):
        """A PIN counts once it ends in "#". "*" clears."""
        for key in map("0123456789*#".index, keys):
            self.send_wiegand(bits, key if bits == 4 else (key ^ 15) << 4 | key)

    def send_wiegand(self, bits, value):
        commands = []
        for bit in f"{value:0{bits}b}":
            pin = Pin.READER_D0 + int(bit)
            commands += [f"set {pin} 0", "wait 50", f"set {pin} 1", "wait 1000"]
        self._obey(*commands, f"wait {_SETTLE_US}")

    def level(self, pin):
        return next((edge.level for edge in self.edges[::-1] if edge.pin == pin), 0)

    def rises(self, pin):
        """The times at which an output went high."""
        return [edge.at_s for edge in list(self.edges) if edge.pin == pin and edge.level]

    def pulses_s(self, pin):
        """How long it stayed high each time."""
        falls = [edge.at_s for edge in list(self.edges) if edge.pin == pin and not edge.level]
        return [fall - rise for rise, fall in zip(self.rises(pin), falls, strict=False)]

    def sent_to_panel(self):
        """Every Wiegand bit so far, as text."""
        lines = {Pin.PANEL_D0: "0", Pin.PANEL_D1: "1"}
        return "".join(lines.get(edge.pin, "") for edge in list(self.edges) if edge.level)

    def _obey(self, *commands):
        self._process.stdin.write("".join(f"{command}\n" for command in commands))
        self._process.stdin.flush()
        return [self._answers.get(timeout=30) for _ in commands][-1]

    def _listen(self):
        for word, *rest in map(str.split, self._process.stdout):
            if word == "edge":
                self.edges.append(Edge(int(rest[0]), int(rest[1]), float(rest[2])))
            elif word in ("port", "done"):
                self._answers.put("".join(rest))


def require_toolchain():
    tools = Path("/usr/share/arduino/Arduino.mk"), Path("/usr/include/simavr")
    require(all(path.exists() for path in tools), "arduino-mk and libsimavr-dev")


@pytest.fixture(scope="session")
def uno_build(tmp_path_factory):
    require_toolchain()
    return build(tmp_path_factory.mktemp("uno"))


@pytest.fixture(scope="session")
def uno_pairing(uno_build, tmp_path_factory):
    with Uno(uno_build, tmp_path_factory.mktemp("paired")) as uno:
        uno.pair()
        return uno.home, uno.eeprom()


@pytest.fixture
def blank_uno(uno_build, tmp_path):
    """Freshly flashed. Its `home` is tmp_path / "home", which does not exist yet."""
    with Uno(uno_build, tmp_path / "home") as uno:
        yield uno


@pytest.fixture
def uno(blank_uno, uno_pairing):
    """Paired with its `home`."""
    home, eeprom = uno_pairing
    shutil.copytree(home, blank_uno.home, dirs_exist_ok=True)
    blank_uno.reset(eeprom)
    return blank_uno
