"""What the log holds."""

import secrets
from dataclasses import dataclass, field
from enum import StrEnum

from edge.door.messages import Happening
from edge.gallery.changes import Act

Place = tuple[int, float, str]  # in the log's order


class Kind(StrEnum):
    """A record's kind is one of these, a `Happening` or an `Act`."""

    ALLOWED = "allowed"
    REFUSED = "refused"
    STARTED = "started"
    STOPPED = "stopped"
    LOST = "lost"  # stands for records that came faster than they could be written
    DAMAGED = "damaged"  # stands for one that fails its authentication


class Pool(StrEnum):
    """Each has its own room, so that what anyone outside can cause pushes out nothing else."""

    GRANTS = "grants"
    REFUSALS = "refusals"
    DOOR = "door"
    ADMIN = "admin"


_GRANTS = (Kind.ALLOWED, Happening.UNLOCKED, Happening.CARD_SENT, Happening.GRANT_DROPPED)
_REFUSALS = (Kind.REFUSED, Kind.LOST, Happening.CARD_READ, Happening.PIN_ENTERED)
POOL_OF: dict[str, Pool] = {
    **dict.fromkeys((*Kind, *Happening), Pool.DOOR),
    **dict.fromkeys(_GRANTS, Pool.GRANTS),
    **dict.fromkeys(_REFUSALS, Pool.REFUSALS),
    **dict.fromkeys(Act, Pool.ADMIN),
}


@dataclass(frozen=True)
class Record:
    """It holds no name: that comes from the gallery, for as long as the person is in it."""

    kind: str
    reason: str
    uptime_s: float
    time_s: float
    doubt: str | None
    person_id: int | None = None
    camera: str = ""
    score: float | None = None
    detail: str = ""
    card: str = ""
    boot: int = 0  # counted by the log. With `uptime_s` it gives the order, whatever the clock does
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    via: str = ""

    @property
    def place(self) -> Place:
        return self.boot, self.uptime_s, self.token
