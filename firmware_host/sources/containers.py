"""Telling a cut-off video from a short one.

OpenCV just stops where the data does, and its frame count is only an estimate. But a container is
a row of chunks that state their lengths, and in a cut-off file the last one reaches past the end.
"""

import os
from collections.abc import Callable
from typing import BinaryIO

_HEADER_BYTES = 16
_SHORTEST_CHUNK_BYTES = 6
_MPEG_END = b"\0\0\1\xb9"
_EBML_HEADER, _EBML_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"sidx", b"uuid")
_TRANSPORT_PACKETS = (188, 0), (192, 4)  # of TS and M2TS: the length, and where the sync byte is
_TRANSPORT_SYNC = 0x47
_FLV_TAGS = 8, 9, 18  # sound, picture and script


def is_cut_off(stream: BinaryIO) -> bool:
    """False for a format that states no lengths, such as raw H.264."""
    size = stream.seek(0, os.SEEK_END)
    for packet_bytes, sync_at in _TRANSPORT_PACKETS:
        if all(_header_at(stream, n * packet_bytes)[sync_at] == _TRANSPORT_SYNC for n in range(4)):
            return size % packet_bytes != 0
    start = _header_at(stream, 0)
    for chunk_bytes in _CONTAINERS:
        if chunk_bytes(start):
            at = 0
            while at < size and (length := chunk_bytes(_header_at(stream, at))):
                at += length
            stump = 0 < size - at < _SHORTEST_CHUNK_BYTES
            return at > size or (stump and not _header_at(stream, at).startswith(_MPEG_END))
    return False


def _header_at(stream: BinaryIO, at: int) -> bytes:
    stream.seek(at)
    return stream.read(_HEADER_BYTES).ljust(_HEADER_BYTES, b"\0")


# Each gives the length of the chunk that starts with `header`, or 0 if it is unstated or foreign.


def _mp4_box(header: bytes) -> int:
    if header[4:8] not in _MP4_BOXES:
        return 0
    length = int.from_bytes(header[:4])
    return int.from_bytes(header[8:16]) if length == 1 else length


def _avi_chunk(header: bytes) -> int:
    length = int.from_bytes(header[4:8], "little")
    return 8 + length if header.startswith(b"RIFF") and length != 0xFFFFFFFF else 0


def _matroska_element(header: bytes) -> int:
    if header[:4] not in (_EBML_HEADER, _EBML_SEGMENT):
        return 0
    width = 9 - header[4].bit_length()  # leading zeros give the width of the length
    unstated = (1 << 7 * width) - 1
    length = int.from_bytes(header[4 : 4 + width]) & unstated
    return 0 if length == unstated else 4 + width + length


def _mpeg_packet(header: bytes) -> int:
    if not header.startswith(b"\0\0\1") or header[3] < 0xBA:
        return 0
    if header[3] == 0xBA:  # a pack header, of MPEG-2 or else MPEG-1
        return 14 + (header[13] & 7) if header[4] >> 6 == 1 else 12
    return 6 + int.from_bytes(header[4:6])


def _flv_tag(header: bytes) -> int:
    """With the four bytes after it that repeat its length."""
    if header.startswith(b"FLV"):
        return int.from_bytes(header[5:9]) + 4
    is_tag = header[0] in _FLV_TAGS and not any(header[8:11])
    return 11 + int.from_bytes(header[1:4]) + 4 if is_tag else 0


_CONTAINERS: tuple[Callable[[bytes], int], ...] = (
    _mp4_box,
    _avi_chunk,
    _matroska_element,
    _mpeg_packet,
    _flv_tag,
)
