"""The service's end of a socket in the home, for commands that need its health or its cameras."""

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict

from edge import limits
from edge.errors import SourceError
from firmware_host.service.client import SOCKET_FILE, socket_address
from firmware_host.service.locks import only_answerer
from firmware_host.service.service import Service
from firmware_host.sources import wire
from firmware_host.sources.cameras import is_same_camera


@contextmanager
def answering(service: Service) -> Iterator[None]:
    """Raises `BlockingIOError` while another run on this home answers."""
    path = service.home / SOCKET_FILE
    with only_answerer(service.home), socket.socket(socket.AF_UNIX) as listener:
        path.unlink(missing_ok=True)  # left by a crash
        with socket_address(service.home) as address:
            listener.bind(address)
        path.chmod(0o600)  # nobody can connect before `listen`
        listener.listen()
        thread = threading.Thread(target=_accept, args=(listener, service), daemon=True)
        thread.start()
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def _accept(listener: socket.socket, service: Service) -> None:
    room = threading.Semaphore(limits.MAX_SERVICE_CALLERS)

    def serve(caller: socket.socket) -> None:
        with caller, suppress(OSError):
            try:
                caller.settimeout(limits.CAMERA_START_S)
                _answer(caller, service)
            finally:
                room.release()

    with suppress(OSError):  # which is how a shutdown shows
        while True:
            caller, _ = listener.accept()
            if room.acquire(blocking=False):
                threading.Thread(target=serve, args=(caller,), daemon=True).start()
            else:
                caller.close()


def _answer(caller: socket.socket, service: Service) -> None:
    match wire.receive(caller):
        case {"ask": "health"}:
            wire.send(caller, asdict(service.health()))
        case {"ask": "camera", "source": str(source)}:
            wire.send(caller, {"camera": _camera_for(source, service)})
        case {"ask": "frames", "camera": str(camera), "seconds": int(seconds) | float(seconds)}:
            try:
                with closing(service.frames(camera, seconds)) as frames:
                    for frame in frames:
                        wire.send_frame(caller, frame)
                wire.send(caller, {"done": True})
            except SourceError as error:
                wire.send(caller, {"fault": str(error)})


def _camera_for(source: str, service: Service) -> str | None:
    cameras = service.settings.cameras
    if source in cameras:
        return source
    held = (name for name, c in cameras.items() if c.live and is_same_camera(source, c.source))
    return next(held, None)
