"""The serial link's lines, to and from bytes. No I/O.

$KIND,sequence,field,...*CRC<CR><LF>
"""

import re
from binascii import crc_hqx
from typing import NamedTuple
from urllib.parse import unquote

from edge import limits
from edge.errors import LinkError

SEQUENCES = 1 << 16  # a sender counts its messages, and wraps to 0 here

_RESERVED = re.compile(r"[\x00-\x1f\x7f-\x9f$%*,]")
_FIELD = rb"(?:[^\x00-\x1f\x7f$%*,]|%[0-9A-F]{2})*"
_LINE = re.compile(rb"\$(([A-Z]{1,8}),([0-9]{1,5})((?:,%b)*))\*([0-9A-F]{4})\r?" % _FIELD)


class Message(NamedTuple):
    kind: str
    sequence: int
    fields: tuple[str, ...] = ()


def body_of(message: Message) -> bytes:
    """What stands between the "$" and the "*"."""
    fields = [_RESERVED.sub(_escape, field) for field in message.fields]
    return ",".join([message.kind, str(message.sequence), *fields]).encode(errors="surrogatepass")


def encode(message: Message) -> bytes:
    """One whole line. A message that does not fit is refused, never shortened."""
    body = body_of(message)
    line = b"$%b*%04X\r\n" % (body, _checksum(body))
    if len(line) > limits.MAX_LINE_BYTES:
        raise LinkError(f"a line of {len(line)} bytes is over the limit of {limits.MAX_LINE_BYTES}")
    if _parse(line[:-1]) != message:
        raise LinkError(f"{message!r} cannot be sent as a line")
    return line


class Decoder:
    """Finds the good messages in bytes that arrive in any pieces, with any noise between them."""

    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> list[Message]:
        *lines, rest = map(_from_last_start, (self._pending + data).split(b"\n"))
        self._pending = rest
        return [message for line in lines if (message := _parse(line))]


def _from_last_start(line: bytes) -> bytes:
    """A "$" always starts afresh, so that half a line cannot spoil the next one."""
    start = line.rfind(b"$")
    return line[start:] if start >= 0 and len(line) - start < limits.MAX_LINE_BYTES else b""


def _parse(line: bytes) -> Message | None:
    if not (match := _LINE.fullmatch(line)):
        return None
    body, kind, sequence, fields, checksum = match.groups()
    if int(checksum, 16) != _checksum(body) or int(sequence) >= SEQUENCES:
        return None
    try:
        texts = [unquote(field, errors="strict") for field in fields.decode().split(",")[1:]]
    except UnicodeDecodeError:
        return None
    message = Message(kind.decode(), int(sequence), tuple(texts))
    # A sender may have saved bytes on escapes or the line ending, and passing it on must not fail.
    return message if len(body_of(message)) + len("$*0000\r\n") <= limits.MAX_LINE_BYTES else None


def _escape(character: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in character[0].encode())


def _checksum(body: bytes) -> int:
    return crc_hqx(body, 0xFFFF)  # CRC-16/CCITT-FALSE
