"""Locks in the home that tell other processes what is running there. A crash releases them."""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from edge import limits
from edge.errors import GalleryError
from edge.gallery.folder import LOCK_FILE

# A byte each of the home's lock file. Linux keeps such locks apart from the gallery's `flock`.
_SERVICE, _DOOR, _SOCKET = 0, 1, 2
_RANGE = struct.Struct("hhqqi4x")  # struct flock: type, whence, start, length and pid
_LINK_SLACK_S = 0.2  # for a link's thread to notice that a grant has expired


@contextmanager
def only_service(home: Path) -> Iterator[None]:
    """Two would share one MQTT id, and one without [admin] would erase the other's kept visits."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_holding(home, _SERVICE, fcntl.F_WRLCK))
        except BlockingIOError:
            raise GalleryError(
                f"`facespan run --config` is running on {home} already; "
                "stop it, or give another --home"
            ) from None
        yield


def only_answerer(home: Path) -> AbstractContextManager[None]:
    """Entering raises `BlockingIOError` while another run has the home's socket."""
    return _holding(home, _SOCKET, fcntl.F_WRLCK)


def keeping_door(home: Path) -> AbstractContextManager[None]:
    return _holding(home, _DOOR, fcntl.F_RDLCK)


def outwait_grants(home: Path) -> None:
    """Return once no grant is left that was decided before this call.

    The door reads a person's rights after the frame is captured, and the grant expires
    `GRANT_LIFE_S` after that capture. So this needs no answer, and holds for a frozen service too.
    """
    with (home / LOCK_FILE).open("rb") as lock:
        alone = _range(_DOOR, fcntl.F_WRLCK)
        held, *_ = _RANGE.unpack(fcntl.fcntl(lock, fcntl.F_OFD_GETLK, alone))
    if held != fcntl.F_UNLCK:
        time.sleep(limits.GRANT_LIFE_S + _LINK_SLACK_S)


@contextmanager
def _holding(home: Path, byte: int, kind: int) -> Iterator[None]:
    with (home / LOCK_FILE).open("r+b") as lock:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, _range(byte, kind))
        yield


def _range(byte: int, kind: int) -> bytes:
    return _RANGE.pack(kind, os.SEEK_SET, byte, 1, 0)
