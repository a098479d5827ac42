"""Weekly schedules, written as `mon-fri 08:00-18:00; sat 22:00-06:00`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from edge import limits
from edge.errors import RightsError

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_MINUTES = 24 * 60
_GROUPS = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7)}
_TIME = r"\d{1,2}(?:[:.]\d\d)?(?: ?[ap]m)?"
_PIECE = re.compile(rf"[ ,]*(?:(?P<start>{_TIME})-(?P<end>{_TIME})|(?P<days>[a-z]+(?:-[a-z]+)?))")


class Span(NamedTuple):
    """From `start` on each of `days` up to `end`, which may lie in the next day. In minutes."""

    days: tuple[int, ...]  # Monday is 0
    start: int
    end: int

    def __str__(self) -> str:
        firsts = [WEEKDAYS[day][:3] for day in self.days if day - 1 not in self.days]
        lasts = [WEEKDAYS[day][:3] for day in self.days if day + 1 not in self.days]
        runs = [a if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]
        end = self.end if self.end <= _DAY_MINUTES else self.end - _DAY_MINUTES
        write = _with_am_or_pm if _could_end_that_day(self.start, end) else _in_24_hours
        hours = f"{write(self.start)}-{write(end)}"
        return f"{','.join(runs)} {hours}"


@dataclass(frozen=True)
class Schedule:
    spans: tuple[Span, ...]

    def __str__(self) -> str:
        return "always" if self == ALWAYS else "; ".join(map(str, self.spans))

    def covers(self, weekday: int, minute: int) -> bool:
        """Whether that minute of the day, as a clock on the wall shows it, is inside."""
        return any(
            (weekday in days and start <= minute < end)
            or ((weekday - 1) % 7 in days and minute + _DAY_MINUTES < end)
            for days, start, end in self.spans
        )


ALWAYS = Schedule((Span(tuple(range(7)), 0, _DAY_MINUTES),))


def weekday_named(word: str) -> int | None:
    """Monday is 0. Three letters or more of the English name will do."""
    found = (day for day, name in enumerate(WEEKDAYS) if name.startswith(word.lower()))
    return next(found, None) if len(word) >= 3 else None


def parse_schedule(text: str) -> Schedule:
    if len(text) > limits.MAX_SCHEDULE_CHARACTERS:
        raise RightsError(f"a schedule has at most {limits.MAX_SCHEDULE_CHARACTERS} characters")
    plain = re.sub(r"[^\S\n]+", " ", text.lower()).strip()
    plain = re.sub(r" ?[-\u2010-\u2015\u2212] ?| to ", "-", plain)
    if plain in ("always", "24/7"):
        return ALWAYS
    try:
        spans = [span for part in re.split("[;\n]", plain) for span in _spans(part.strip(" ,"))]
        if not spans:
            raise RightsError("it is empty")
    except RightsError as error:
        raise RightsError(
            f"cannot read the schedule {text[:80]!r}: {error}; "
            "write `always`, or like `mon-fri 08:00-18:00; sat 09:00-13:00`"
        ) from None
    return Schedule(tuple(spans))


def _spans(text: str) -> list[Span]:
    """Days, then their hours, any number of times. Days that stand alone are whole days."""
    spans: list[Span] = []
    days: set[int] = set()
    have_hours, at = False, 0
    while at < len(text):
        if not (piece := _PIECE.match(text, at)):
            raise RightsError(f"{text[at:].strip()[:20]!r} is neither days nor hours")
        at = piece.end()
        if piece["days"]:
            days = (set() if have_hours else days) | _days(piece["days"])
        elif not days:
            raise RightsError("hours need their days before them")
        else:
            spans.append(Span(tuple(sorted(days)), *_hours(piece["start"], piece["end"])))
        have_hours = not piece["days"]
    if days and not have_hours:
        if spans:
            raise RightsError("the last days have no hours")
        spans.append(Span(tuple(sorted(days)), 0, _DAY_MINUTES))
    return spans


def _days(text: str) -> set[int]:
    if text in _GROUPS:
        return set(_GROUPS[text])
    words = text.split("-")
    first, last = weekday_named(words[0]), weekday_named(words[-1])
    if first is None or last is None:
        raise RightsError(f"{text[:20]!r} names no days")
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}


def _hours(first: str, last: str) -> tuple[int, int]:
    start, end = _minute(first), _minute(last)
    if start in (end, _DAY_MINUTES):
        raise RightsError(f"{first}-{last} is no span; a whole day is 00:00-24:00")
    if first.endswith("m") != last.endswith("m"):
        raise RightsError(f"{first}-{last} needs am or pm on both times or on neither")
    if _could_end_that_day(start, end) and not last.endswith("m"):
        raise RightsError(f"{first}-{last} may end that afternoon or next morning: add am and pm")
    return start, end if end > start else end + _DAY_MINUTES


def _could_end_that_day(start: int, end: int) -> bool:
    """Read as a night, 9:00-5:00 would open the door for twenty hours instead of eight."""
    return 60 <= end < start < 13 * 60


def _in_24_hours(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def _with_am_or_pm(minute: int) -> str:
    return f"{minute // 60 % 12 or 12}:{minute % 60:02}{'am' if minute < 12 * 60 else 'pm'}"


def _minute(text: str) -> int:
    hour, minute, *_ = (*map(int, re.findall(r"\d+", text)), 0)
    if minute > 59 or hour * 60 + minute > _DAY_MINUTES or ("m" in text and not 1 <= hour <= 12):
        raise RightsError(f"{text} is no time of day")
    if "m" in text:
        hour = hour % 12 + (12 if "p" in text else 0)
    return hour * 60 + minute
