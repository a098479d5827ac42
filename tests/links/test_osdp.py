"""The OSDP reader against a panel that shares no code with it."""

from edge.door.messages import Happening
from tests.controller import wait_until
from tests.links.tools import CARDS, opened


def test_each_format_reaches_the_panel_and_nothing_without_a_card(panel):
    with opened(panel.home, osdp=panel.path) as door:
        assert "no card number" in door.grant().detail
        assert {door.grant(card=card).happening for card in CARDS} == {Happening.CARD_SENT}
        wait_until(lambda: len(panel.cards()) >= len(CARDS))
    assert panel.cards() == CARDS
