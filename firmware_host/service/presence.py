"""Locks in the home that tell other processes what is running there. A crash releases them."""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge import limits
from edge.errors import GalleryError
from edge.gallery.folder import LOCK_FILE

# A byte each of the home's lock file. Linux keeps such locks apart from the gallery's `flock`.
_SERVICE, _DOOR = 0, 1
_RANGE = struct.Struct("hhqqi4x")  # struct flock: type, whence, start, length and pid
_LINK_SLACK_S = 0.2  # for a link's thread to notice that a grant has expired


@contextmanager
def only_service(home: Path) -> Iterator[None]:
    with (home / LOCK_FILE).open("r+b") as lock:
        try:
            fcntl.fcntl(lock, fcntl.F_OFD_SETLK, _alone(_SERVICE))
        except BlockingIOError:
            raise GalleryError(
                f"`facespan run` is running on {home} already; stop it, or give another --home"
            ) from None
        yield


@contextmanager
def keeping_door(home: Path) -> Iterator[None]:
    with (home / LOCK_FILE).open("r+b") as lock:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, _alone(_DOOR))
        yield


def outwait_grants(home: Path) -> None:
    """Return once no grant is left that was decided before this call.

    The door reads a person's rights after the frame is captured, and the grant expires
    `GRANT_LIFE_S` after that capture. So this needs no answer, and holds for a frozen service too.
    """
    with (home / LOCK_FILE).open("rb") as lock:
        held, *_ = _RANGE.unpack(fcntl.fcntl(lock, fcntl.F_OFD_GETLK, _alone(_DOOR)))
    if held != fcntl.F_UNLCK:
        time.sleep(limits.GRANT_LIFE_S + _LINK_SLACK_S)


def _alone(byte: int) -> bytes:
    return _RANGE.pack(fcntl.F_WRLCK, os.SEEK_SET, byte, 1, 0)
