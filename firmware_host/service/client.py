"""Asking the running service, from another process."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edge import limits
from edge.errors import FacespanError, SourceError, cause_of
from edge.files import folder_descriptor
from firmware_host.sources import wire
from firmware_host.sources.frame import Frames

SOCKET_FILE = "service.sock"


def health(home: Path) -> dict[str, Any] | None:
    """The fields of `Health`, or None if no service runs on this home."""
    return _ask(home, {"ask": "health"})


def camera_frames(home: Path, source: str, seconds: float) -> Frames | None:
    """Upright frames of the camera with this name or source, or None if no service holds it."""
    answer = _ask(home, {"ask": "camera", "source": source})
    return _frames(home, answer["camera"], seconds) if answer and answer["camera"] else None


@contextmanager
def socket_address(home: Path) -> Iterator[str]:
    """By way of a descriptor, since a home's path may not fit an address's 107 bytes."""
    with folder_descriptor(home) as folder:
        yield f"/proc/self/fd/{folder}/{SOCKET_FILE}"


def _ask(home: Path, question: dict[str, Any]) -> dict[str, Any] | None:
    try:
        with _asking(home, question) as service:
            return wire.receive(service)
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        return None
    except OSError as error:
        raise FacespanError(f"the service on {home} does not answer: {cause_of(error)}") from error


def _frames(home: Path, camera: str, seconds: float) -> Frames:
    try:
        with _asking(home, {"ask": "frames", "camera": camera, "seconds": seconds}) as service:
            while "done" not in (record := wire.receive(service)):
                yield wire.frame_after(record, service)
    except OSError as error:
        raise SourceError(f"the service stopped sending frames: {cause_of(error)}") from error


@contextmanager
def _asking(home: Path, question: dict[str, Any]) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as service:
        service.settimeout(2 * limits.CAMERA_TIMEOUT_S)
        with socket_address(home) as address:
            service.connect(address)
        wire.send(service, question)
        yield service
