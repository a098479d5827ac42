"""An independent OSDP panel, in a process of its own. The fixture is `panel`."""

import json
import subprocess
import threading
from pathlib import Path

import pytest

from edge.door.cards import Card
from firmware_host.links.keys import new_key
from tests.tools.controller import Controller
from tests.tools.system import require

PANEL_PYTHON = Path(__file__).parents[2] / ".venv-panel/bin/python"


class Panel(Controller):
    """Open `path` as the reader's port, at address 0. `home` gets the key, and the panel too."""

    def __init__(self, path, home):
        super().__init__(path)
        self.home, self._records, self._process = home, [], None
        with new_key(home, "osdp") as self.key:
            pass

    def start(self, key):
        """With None for a key, it asks for no secure channel."""
        self.stop()
        script, keys = Path(__file__).with_name("independent_panel.py"), [key.hex()] if key else []
        self._process = subprocess.Popen(
            [PANEL_PYTHON, "-I", script, str(self._near), "0", *keys],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._near],
            text=True,
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def stop(self):
        if self._process:
            self._process.stdin.close()
            self._listener.join(30)
            self._process.stdout.close()
            self._process.wait(30)
            self._process = None

    def send(self, code, data=b""):
        print(f"{code:x} {data.hex()}", file=self._process.stdin, flush=True)

    def heard(self, kind):
        """Every `card`, `nak`, `tamper`, `reply_s` or `unanswered` so far."""
        return [record[kind] for record in list(self._records) if kind in record]

    def cards(self):
        raw = self.heard("card")
        return [Card.from_wiegand(bits, int(data, 16) >> -bits % 8) for bits, data in raw]

    def _listen(self):
        for line in self._process.stdout:
            self._records.append(json.loads(line))


@pytest.fixture(scope="session")
def panel_python():
    require(PANEL_PYTHON.exists(), "the `osdp` package in .venv-panel")


@pytest.fixture
def panel(panel_python, tmp_path):
    """Already polling over the secure channel. Its `home` is tmp_path / "home"."""
    panel = Panel(tmp_path / "rs485", tmp_path / "home")
    panel.start(panel.key)
    yield panel
    panel.stop()
    panel.unplug()
