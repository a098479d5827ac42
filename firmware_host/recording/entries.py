"""A recording's file: a signature, then entries that can each be read without the next.

An entry is its length and CRC-32, four bytes each with the least significant first, then a line of
JSON and any bytes that go with it.
"""

import json
import logging
import struct
import zlib
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from edge import limits
from edge.errors import RecordingError, cause_of
from firmware_host.formats.shapes import ShapeError, checked, parsed
from firmware_host.recording.disk import create_private, require_room
from firmware_host.sources.files import open_file

_log = logging.getLogger(__name__)

SIGNATURE = b"facespan recording 1\n"
_PREFIX = struct.Struct("<II")
_END = "end"
_MOST_WAITING = 6


class Entry(NamedTuple):
    kind: str
    facts: dict[str, Any]
    data: bytes


class EntryWriter:
    """Writes on a thread, a few entries behind its caller. A slow disk slows the caller down.

    When it cannot go on it says why, once, and leaves the run alone. What it wrote stays readable.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, create_private(path)
        self._file.write(SIGNATURE)
        self._worker = ThreadPoolExecutor(1, "record")
        self._writing: deque[Future[None]] = deque()
        self.stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.add(_END, {})
        self._worker.shutdown()
        with suppress(OSError):  # only what `_write` has already reported
            self._file.close()

    def add(self, kind: str, facts: dict[str, Any], data: Callable[[], bytes] = bytes) -> None:
        if len(self._writing) == _MOST_WAITING:
            self._writing.popleft().result()
        self._writing.append(self._worker.submit(self._write, json.dumps([kind, facts]), data))

    def _write(self, heading: str, data: Callable[[], bytes]) -> None:
        if self.stopped:
            return
        body = b"%b\n%b" % (heading.encode(), data())
        try:
            require_room(self._path)
            self._file.write(_PREFIX.pack(len(body), zlib.crc32(body)) + body)
            self._file.flush()
        except OSError as error:
            self.stopped = True
            _log.warning("stopped recording to %s: %s", self._path, cause_of(error))


def read_entries(path: Path) -> Generator[Entry, None, None]:
    """Those that are whole. A recording that was cut short gets a warning, and damage an error."""
    with open_file(path) as stream:
        if stream.read(len(SIGNATURE)) != SIGNATURE:
            raise RecordingError(f"{path} is not a recording from this release's `run --record`")
        while len(prefix := stream.read(_PREFIX.size)) == _PREFIX.size:
            damaged = RecordingError(f"{path} is damaged after byte {stream.tell() - _PREFIX.size}")
            length, checksum = _PREFIX.unpack(prefix)
            if not 0 < length <= limits.MAX_RECORDING_ENTRY_BYTES:
                raise damaged
            if len(body := stream.read(length)) < length:
                break
            if zlib.crc32(body) != checksum:
                raise damaged
            heading, _, data = body.partition(b"\n")
            try:
                kind, facts = checked(parsed(heading, "an entry"), [str, dict], "an entry")
            except ShapeError as error:
                raise damaged from error
            if kind == _END:
                return
            yield Entry(kind, facts, data)
    _log.warning("%s was cut short: its run was killed, or ran out of room", path)
