"""Wiegand card formats."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.door.cards import Card
from edge.errors import RightsError

# Each format drawn as the wire carries it: the fields, then what each parity bit covers.
DRAWINGS = {
    26: [
        ".FFFFFFFFNNNNNNNNNNNNNNNN.",
        "Exxxxxxxxxxxx.............",
        ".............xxxxxxxxxxxxO",
    ],
    34: [
        ".FFFFFFFFFFFFFFFFNNNNNNNNNNNNNNNN.",
        "Exxxxxxxxxxxxxxxx.................",
        ".................xxxxxxxxxxxxxxxxO",
    ],
    35: [
        "..FFFFFFFFFFFFNNNNNNNNNNNNNNNNNNNN.",
        ".Exx.xx.xx.xx.xx.xx.xx.xx.xx.xx.xx.",
        ".xx.xx.xx.xx.xx.xx.xx.xx.xx.xx.xx.O",
        "Oxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    ],
    37: [
        ".FFFFFFFFFFFFFFFFNNNNNNNNNNNNNNNNNNN.",
        "Exxxxxxxxxxxxxxxxxx..................",
        "..................xxxxxxxxxxxxxxxxxxO",
    ],
}


def largest(bits, field):
    return 2 ** DRAWINGS[bits][0].count(field) - 1


cards = st.sampled_from(list(DRAWINGS)).flatmap(
    lambda bits: st.builds(
        Card, st.just(bits), st.integers(0, largest(bits, "F")), st.integers(0, largest(bits, "N"))
    )
)


@given(cards)
def test_a_card_goes_on_the_wire_as_drawn(card):
    wire = format(card.wiegand(), f"0{card.bits}b")
    fields, *parities = DRAWINGS[card.bits]

    def under(row, marks):
        return "".join(bit for bit, mark in zip(wire, row, strict=True) if mark in marks)

    assert int(under(fields, "F"), 2) == card.facility
    assert int(under(fields, "N"), 2) == card.number
    for row in parities:
        assert under(row, "EOx").count("1") % 2 == ("O" in row)


@given(cards)
def test_a_card_is_read_back_and_any_wrong_bit_is_noticed(card):
    assert Card.from_wiegand(card.bits, card.wiegand()) == card
    for bit in range(card.bits + 1):
        assert Card.from_wiegand(card.bits, card.wiegand() ^ 1 << bit) is None


@pytest.mark.parametrize(("bits", "value"), [(0, 0), (4, 5), (32, 1), (26, -1), (64, 2**63)])
def test_other_lengths_are_no_cards(bits, value):
    assert Card.from_wiegand(bits, value) is None


@pytest.mark.parametrize("bits", DRAWINGS)
def test_fc06_numbers_past_a_format_are_refused_and_never_wrap(bits):
    facility, number = largest(bits, "F"), largest(bits, "N")
    assert Card.from_wiegand(bits, Card(bits, facility, number).wiegand()).number == number
    for wrong in (facility + 1, -1, 1.0, "1", True):
        with pytest.raises(RightsError, match=f"facility code .* 0 to {facility},"):
            Card(bits, wrong, 1)
    with pytest.raises(RightsError, match=f"number .* 0 to {number}, not {number + 1}"):
        Card(bits, 1, number + 1)
    with pytest.raises(RightsError, match="26, 34, 35 or 37"):
        Card(bits + 10, 1, 1)
