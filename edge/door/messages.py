"""What the door's rules and its links say to each other."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.door.cards import Card


class Signal(StrEnum):
    """What the person at the door is shown. Left and right are their own."""

    IDLE = "idle"
    LOOK = "look"
    TURN_LEFT = "left"
    TURN_RIGHT = "right"
    SHOW_CARD = "card"
    GRANTED = "granted"
    REFUSED = "refused"
    LOCKED_OUT = "locked_out"


@dataclass(frozen=True)
class Grant:
    """Worth nothing after `expires_s`, on the clock of the frames."""

    person_id: int
    card: "Card | None"
    expires_s: float


class Happening(StrEnum):
    """What a link reports."""

    LINK_UP = "link_up"
    LINK_DOWN = "link_down"
    UNLOCKED = "unlocked"  # The controller or relay acted on a grant.
    CARD_SENT = "card_sent"  # A panel got the card, and decides for itself.
    GRANT_DROPPED = "grant_dropped"
    EXIT_BUTTON = "exit_button"
    DOOR_OPENED = "door_opened"
    DOOR_CLOSED = "door_closed"
    DOOR_FORCED = "door_forced"
    DOOR_HELD_OPEN = "door_held_open"
    TAMPER = "tamper"
    CARD_READ = "card_read"
    PIN_ENTERED = "pin_entered"


@dataclass(frozen=True)
class LinkEvent:
    link: str
    happening: Happening
    at_s: float
    detail: str = ""  # Safe to log: never a PIN or a key.
    grant: Grant | None = None
    card: "Card | None" = None
    pin: str | None = field(default=None, repr=False)
