"""When one person may enter. The time is always passed in."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from edge.door.cards import Card
from edge.door.schedule import ALWAYS, Schedule, Span
from edge.errors import RightsError, UsageError


class Refusal(StrEnum):
    NO_RIGHTS = "no_rights"
    GRANTS_HELD = "grants_held"
    CLOCK_UNTRUSTED = "clock_untrusted"
    NOT_YET_VALID = "not_yet_valid"
    EXPIRED = "expired"
    NOT_ALLOWED_NOW = "not_allowed_now"


@dataclass(frozen=True)
class Rights:
    """With no schedule, nothing else here opens a door."""

    schedule: Schedule | None = None
    valid_from: datetime | None = None  # Both as the site's clocks show them, with no zone.
    valid_until: datetime | None = None  # The first moment that is too late.
    card: Card | None = None
    pin: str | None = field(default=None, repr=False)  # From `Gallery.pin_digest`.
    consent: date | None = None
    # These two are the site's, and `Gallery.rights` fills them in.
    zone: ZoneInfo | None = None
    held: bool = False

    def __post_init__(self) -> None:
        if any(limit and limit.tzinfo for limit in (self.valid_from, self.valid_until)):
            raise RightsError("rights begin and end in the site's time, so give no zone or offset")
        if self.valid_from and self.valid_until and self.valid_until <= self.valid_from:
            raise RightsError(
                f"the rights would end ({self.valid_until:%Y-%m-%d %H:%M}) "
                f"before they begin ({self.valid_from:%Y-%m-%d %H:%M})"
            )

    @property
    def timed(self) -> bool:
        return bool(self.schedule not in (None, ALWAYS) or self.valid_from or self.valid_until)

    def refusal(self, now: datetime | None) -> str | None:
        """Why the door stays shut, or None. `now` is None when the clock cannot be trusted."""
        if self.schedule is None:
            return Refusal.NO_RIGHTS
        if self.held:
            return Refusal.GRANTS_HELD
        if not self.timed:
            return None
        if now is None or self.zone is None:
            return Refusal.CLOCK_UNTRUSTED
        if now.tzinfo is None:
            raise UsageError("the time must carry its zone")
        if self.valid_from and now.timestamp() < max(self._instants(self.valid_from)):
            return Refusal.NOT_YET_VALID
        if self.valid_until and now.timestamp() >= min(self._instants(self.valid_until)):
            return Refusal.EXPIRED
        local = now.astimezone(self.zone)
        inside = self.schedule.covers(local.weekday(), local.hour * 60 + local.minute)
        return None if inside else Refusal.NOT_ALLOWED_NOW

    def _instants(self, local: datetime) -> list[float]:
        """Where the clocks change, a time has two readings. The stricter one counts."""
        return [local.replace(tzinfo=self.zone, fold=fold).timestamp() for fold in (0, 1)]

    def times(self) -> str:
        """The schedule and validity in words."""
        limits = {"from": self.valid_from, "until": self.valid_until}
        words = [f"{word} {limit:%Y-%m-%d %H:%M}" for word, limit in limits.items() if limit]
        return ", ".join([str(self.schedule or "no rights"), *words])

    def plain(self) -> dict[str, Any]:
        """The person's own fields, for JSON."""
        return {
            "schedule": self.schedule and self.schedule.spans,
            "valid_from": self.valid_from and self.valid_from.isoformat(),
            "valid_until": self.valid_until and self.valid_until.isoformat(),
            "card": self.card and vars(self.card),
            "pin": self.pin,
            "consent": self.consent and self.consent.isoformat(),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Rights:
        spans = tuple(Span(tuple(days), *hours) for days, *hours in plain["schedule"] or ())
        return cls(
            Schedule(spans) if spans else None,
            plain["valid_from"] and datetime.fromisoformat(plain["valid_from"]),
            plain["valid_until"] and datetime.fromisoformat(plain["valid_until"]),
            plain["card"] and Card(**plain["card"]),
            plain["pin"],
            plain["consent"] and date.fromisoformat(plain["consent"]),
        )


NO_RIGHTS = Rights()


def zone_named(name: str) -> ZoneInfo:
    # Short names such as EST have no daylight saving, and Etc/GMT+2 lies west of Greenwich.
    if name == "UTC" or ("/" in name and not name.startswith("Etc/GMT")):
        try:
            return ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            pass
    raise RightsError(
        f"{name[:80]!r} is not a time zone; name a place, like Europe/Berlin or "
        "America/New_York (`timedatectl list-timezones` shows them all)"
    )
