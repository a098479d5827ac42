"""Access cards in the common Wiegand formats."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from edge.errors import RightsError

_EVEN, _ODD = 0, 1


class _Parity(NamedTuple):
    """Positions count from 1 at the first bit on the wire, as in the formats' descriptions."""

    position: int
    ones: int  # _EVEN or _ODD, itself included
    covers: Iterable[int]


class _Format(NamedTuple):
    """The facility code and then the number stand just before the last bit."""

    facility_bits: int
    number_bits: int
    parities: tuple[_Parity, ...]  # in the order they are computed: one may cover another


_FORMATS = {
    # H10301
    26: _Format(8, 16, (_Parity(1, _EVEN, range(2, 14)), _Parity(26, _ODD, range(14, 26)))),
    # H10306
    34: _Format(16, 16, (_Parity(1, _EVEN, range(2, 18)), _Parity(34, _ODD, range(18, 34)))),
    # Corporate 1000
    35: _Format(
        12,
        20,
        (
            _Parity(2, _EVEN, [p for p in range(3, 35) if p % 3 != 2]),
            _Parity(35, _ODD, [p for p in range(2, 34) if p % 3 != 1]),
            _Parity(1, _ODD, range(2, 36)),
        ),
    ),
    # H10304. Bit 19 is in both halves.
    37: _Format(16, 19, (_Parity(1, _EVEN, range(2, 20)), _Parity(37, _ODD, range(19, 37)))),
}
CARD_BITS = tuple(_FORMATS)


@dataclass(frozen=True)
class Card:
    bits: int
    facility: int
    number: int

    def __post_init__(self) -> None:
        if type(self.bits) is not int or self.bits not in _FORMATS:
            raise RightsError(f"a card has 26, 34, 35 or 37 bits, not {self.bits!r}")
        layout = _FORMATS[self.bits]
        for name, value, width in (
            ("facility code", self.facility, layout.facility_bits),
            ("number", self.number, layout.number_bits),
        ):
            if type(value) is not int or not 0 <= value < 1 << width:
                raise RightsError(
                    f"the {name} of a {self.bits}-bit card is from 0 to {(1 << width) - 1}, "
                    f"not {value!r}"
                )

    def __str__(self) -> str:
        return f"{self.bits}:{self.facility}:{self.number}"

    def wiegand(self) -> int:
        """All `bits` bits, parity included. The most significant goes first on the wire."""
        layout = _FORMATS[self.bits]
        value = (self.facility << layout.number_bits | self.number) << 1
        for parity in layout.parities:
            ones = sum(value >> (self.bits - position) & 1 for position in parity.covers)
            value |= (ones + parity.ones) % 2 << (self.bits - parity.position)
        return value

    @classmethod
    def from_wiegand(cls, bits: int, value: int) -> Card | None:
        """The card that a reader sent, or None if the length or parity is wrong."""
        if (layout := _FORMATS.get(bits)) is None:
            return None
        facility, number = divmod(value >> 1, 1 << layout.number_bits)
        card = cls(bits, facility % (1 << layout.facility_bits), number)
        return card if card.wiegand() == value else None
