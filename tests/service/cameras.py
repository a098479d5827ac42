"""Cameras for the service: a real RTSP server, and a stand-in for picamera2 that can misbehave."""

import itertools
import select
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import cv2

HERE = Path(__file__).parent
SCRIPTED = HERE / "scripted"  # on the path, it gives `import picamera2` the stand-in
USER, PASSWORD = "viewer", "hunt@er2"
RTSP_PLUGINS = "/usr/lib/*/gstreamer-1.0/libgstx264.so", "/usr/lib/*/girepository-1.0/GstRtspS*"


def has_rtsp_server():
    return all(any(Path("/").glob(pattern[1:])) for pattern in RTSP_PLUGINS)


class Stage:
    """What a camera has before it. `now` is a link to a folder of JPEG files."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.now, self._numbers = folder, folder / "now", itertools.count()

    def show(self, images):
        (scene := self.folder / str(next(self._numbers))).mkdir()
        for number, image in enumerate(images):
            cv2.imwrite(str(scene / f"{number:03}.jpg"), image)
        (self.folder / "next").symlink_to(scene)
        (self.folder / "next").replace(self.now)

    def misbehave(self, how):
        """For the stand-in: "hang", "repeat", "late", "early", "unplugged", "crash", or ""."""
        (self.folder / "next").write_text(how)
        (self.folder / "next").replace(self.folder / "fault")

    def holders(self):
        """The ids of the processes that have opened the stand-in."""
        return [int(word) for word in (self.folder / "holders").read_text().split()]


@contextmanager
def rtsp_server(stage, fps=10, password=PASSWORD):
    """Yields its port."""
    words = "/usr/bin/python3", "-I", HERE / "rtsp_server.py", stage.now, str(fps), USER, password
    with subprocess.Popen(words, stdout=subprocess.PIPE) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.kill()


class Network:
    """A TCP relay that delays the server's bytes by `delay_s`, and loses none."""

    def __init__(self, server_port):
        self.delay_s = 0.0
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                viewer, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(viewer,), daemon=True).start()

    def _relay(self, viewer):
        with suppress(OSError), viewer, ExitStack() as stack:
            server = stack.enter_context(socket.create_connection(("127.0.0.1", self._server_port)))
            held = []
            while True:
                for end in select.select([viewer, server], [], [], 0.02)[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    if end is viewer:
                        server.sendall(data)
                    else:
                        held.append((time.monotonic(), data))
                while held and time.monotonic() - held[0][0] >= self.delay_s:
                    viewer.sendall(held.pop(0)[1])
