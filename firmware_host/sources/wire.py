"""Messages between our own processes: a length, a JSON object, and then any pixels."""

import json
import socket
from typing import Any

import numpy as np

from edge import limits
from edge.errors import SourceError
from firmware_host.sources.frame import Frame

_LENGTH_BYTES = 4


def send(peer: socket.socket, record: dict[str, Any]) -> None:
    text = json.dumps(record).encode()
    peer.sendall(len(text).to_bytes(_LENGTH_BYTES) + text)


def receive(peer: socket.socket) -> dict[str, Any]:
    """Raises `OSError` if the peer leaves, makes no sense, or outlasts the socket's timeout."""
    length = int.from_bytes(_read(peer, _LENGTH_BYTES))
    try:
        record = json.loads(_read(peer, length)) if length <= limits.MAX_RECORD_BYTES else None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise ConnectionError("the message makes no sense")
    return record


def send_frame(peer: socket.socket, frame: Frame) -> None:
    send(peer, {"shape": frame.image.shape, "captured_s": frame.captured_s})
    peer.sendall(np.ascontiguousarray(frame.image).data.cast("B"))


def receive_frame(peer: socket.socket) -> Frame:
    return frame_after(receive(peer), peer)


def frame_after(record: dict[str, Any], peer: socket.socket) -> Frame:
    """The frame that `record` announces, or the `SourceError` that was sent in its place."""
    if "fault" in record:
        raise SourceError(record["fault"])
    image = np.empty(record["shape"], np.uint8)
    _fill(peer, image.data.cast("B"))
    return Frame(image, record["captured_s"])


def _read(peer: socket.socket, count: int) -> bytearray:
    _fill(peer, memoryview(data := bytearray(count)))
    return data


def _fill(peer: socket.socket, space: memoryview) -> None:
    while space:
        if not (count := peer.recv_into(space)):
            raise ConnectionError("the other end has left")
        space = space[count:]
