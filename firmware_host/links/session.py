"""The door protocol's authentication and fields, as docs/serial.md specifies them. No I/O."""

import hashlib
import hmac
from typing import NamedTuple

from edge.door.cards import Card
from firmware_host.links.codec import SEQUENCES, Message, body_of

KEY_BYTES = 32
CHALLENGE_BYTES = 16
CLOCK_WRAP_MS = 1 << 32

_MAC_BYTES = 16
_DATA_BYTES = 8


class Session:
    """Seals and checks lines, under a key that both ends' nonces have made new."""

    def __init__(self, key: bytes, challenge: str, nonce: str) -> None:
        self.key = hashlib.blake2s((challenge + nonce).encode(), key=key).digest()

    def seal(self, kind: str, count: int, *fields: object) -> Message:
        """The whole count is under the MAC, so a sequence number that wraps revives nothing."""
        message = Message(kind, count % SEQUENCES, tuple(map(str, fields)))
        mac = self._mac(count, body_of(message)).hex().upper()
        return message._replace(fields=(*message.fields, mac))

    def verifies(self, message: Message, count: int) -> bool:
        genuine = self.seal(message.kind, count, *message.fields[:-1])
        return hmac.compare_digest(body_of(genuine), body_of(message))

    def mask(self, event_number: int, data: bytes) -> bytes:
        """Hides an event's card or PIN, or shows it again."""
        pad = self._mac(event_number, b"PAD")[:_DATA_BYTES]
        return bytes(a ^ b for a, b in zip(data, pad, strict=True))

    def _mac(self, count: int, text: bytes) -> bytes:
        data = count.to_bytes(4, "little") + text
        return hashlib.blake2s(data, key=self.key, digest_size=_MAC_BYTES).digest()


class Answer(NamedTuple):
    """The fields of an ACK."""

    clock_ms: int
    output: str
    tampered: bool
    grant_count: int
    verdict: str
    event_number: int
    event: str
    age_ms: int
    data: bytes

    @classmethod
    def parse(cls, fields: tuple[str, ...]) -> "Answer":
        clock, output, tamper, grant, verdict, number, event, age, data = fields[:9]
        state = int(clock), output, tamper != "0", int(grant), verdict
        return cls(*state, int(number), event, int(age), bytes.fromhex(data))


def card_field(card: Card) -> str:
    return f"{card.bits:02X}{card.wiegand():014X}"


def card_in(data: bytes) -> Card | None:
    return Card.from_wiegand(data[0], int.from_bytes(data[1:], "big"))


def pin_in(data: bytes) -> str:
    return data.hex().lstrip("f")
