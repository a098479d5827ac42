"""What an installer chooses about a door."""

from dataclasses import dataclass
from enum import StrEnum

from edge.errors import UsageError


class Proof(StrEnum):
    """What a recognised, live-looking face must add. A card or PIN does at every level."""

    CARD = "card"
    CHALLENGE = "challenge"
    PASSIVE = "passive"


@dataclass(frozen=True)
class DoorSettings:
    proof: Proof = Proof.CHALLENGE
    # Left, top, right and bottom of where a face's centre must be, as shares of the picture.
    zone: tuple[float, float, float, float] = (0.15, 0.05, 0.85, 0.95)
    least_width: float = 0.2  # Of a face, as a share of the picture's shorter side.
    mirrored: bool = False

    def __post_init__(self) -> None:
        left, top, right, bottom = self.zone
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise UsageError(
                f"a zone is left, top, right and bottom, as shares from 0 to 1, not {self.zone}"
            )
        if not 0 < self.least_width < 1:
            raise UsageError(f"the least face width is a share of 1, not {self.least_width}")
