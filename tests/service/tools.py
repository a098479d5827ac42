"""A service on a thread of the test, and a stand-in for systemd's socket."""

import socket
import threading
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from facespan.cli.run import warm_recognizer
from firmware_host.service.config import read_settings
from firmware_host.service.runner import Runner
from firmware_host.watch.reporting import Sighting
from tests.tools.system import wait_for

FRONT = '[cameras.front]\nsource = "picamera2:0"\n'


class Box:
    def __init__(self, runner, config):
        self.runner, self.service, self.config = runner, runner.service, config
        self.news, self.failure = [], None

    def names(self, camera="front"):
        """Of the faces in view."""
        view = self.service.view(camera)
        return [track.name for track in view.tracks] if view else []

    def sightings(self):
        return [(n.event, n.track.name) for n in self.news if isinstance(n, Sighting)]

    def reload(self, text):
        """Returns once the loop has dealt with it."""
        self.config.write_text(text)
        done = self.runner.reloads + 1
        self.runner.reload()
        wait_for(lambda: self.failure or self.runner.reloads == done)
        assert not self.failure


@contextmanager
def running(home, text):
    (config := home.parent / "facespan.toml").write_text(text)
    read = partial(read_settings, config)
    with Runner(home, read(), partial(warm_recognizer, home), read) as runner:
        box = Box(runner, config)

        def run():
            try:
                runner.run()
            except Exception as error:
                box.failure = error

        with runner.service.news.subscribe(box.news.append):
            (thread := threading.Thread(target=run)).start()
            try:
                wait_for(lambda: box.failure or len(box.service.stations) == len(read().cameras))
                yield box
            finally:
                runner.stop()
                thread.join()
                if box.failure:
                    raise box.failure


class Manager:
    """Hears what systemd would."""

    def __init__(self, folder, watchdog_s=0.4):
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(path := str(folder / "notify"))
        self.environment = {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": str(round(watchdog_s * 1e6))}
        self.heard, self.ready = [], threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def close(self):
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _listen(self):
        with suppress(OSError):
            while message := self._socket.recv(4096):
                self.heard += message.decode().split("\n")
                if "READY=1" in self.heard:
                    self.ready.set()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(word) for file in lists for word in file.read_text().split()]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False
