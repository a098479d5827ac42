"""Dates as people and spreadsheets write them. One that could mean two days is refused."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from edge.door.schedule import weekday_named
from edge.errors import RightsError

ORDERS = ("dmy", "mdy")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_TIME = re.compile(r"(?:,? |t)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.0+)?)? ?([ap]m)?$")
_FIELDS = re.compile(r"(\w+)[-/., ]+(\w+)[-/., ]+(\w+)\.?")
_YEARS = range(1971, 10_000)
_LAST_DAY = date(9999, 12, 1)  # Other systems export 9999-12-31 for "never", which has no next day.


def parse_date(text: str, order: str | None = None) -> date:
    """A `datetime` if it has a time of day. `order` settles 01/02/2027 and two-digit years."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:80]).lower().split())
    clock = _TIME.search(plain)
    days = _readings(plain[: clock.start()] if clock else plain, order)
    if len(days) > 1:
        raise RightsError(
            f"{text!r} could be {' or '.join(map(str, sorted(days)))}; write it like that"
            + ("" if order else ", or give --date-order dmy or mdy")
        )
    with suppress(ValueError, KeyError):
        return datetime.combine(days.pop(), _time_of(clock)) if clock else days.pop()
    raise RightsError(
        f"{text[:80]!r} is no date{f' in the order {order}' if order else ''}; "
        "write it like 2027-03-31 or 2027-03-31 17:00"
    )


def recent_date(text: str, today: date) -> date:
    """As `parse_date`, or `today`, `yesterday`, or the latest day with a weekday's name."""
    word = text.strip().lower()
    days_ago = {"today": 0, "yesterday": 1}.get(word)
    if (weekday := weekday_named(word.removeprefix("last "))) is not None:
        days_ago = (today.weekday() - weekday) % 7 or (7 if word.startswith("last ") else 0)
    return parse_date(text) if days_ago is None else today - timedelta(days_ago)


def start_of(when: date) -> datetime:
    return when if isinstance(when, datetime) else datetime.combine(when, time())


def end_of(when: date) -> datetime:
    """The first moment past it: a date with no time includes its whole day."""
    return when if isinstance(when, datetime) else start_of(min(when, _LAST_DAY)) + timedelta(1)


def day_of(when: date) -> date:
    return start_of(when).date()


def _readings(text: str, order: str | None) -> set[date]:
    if not (found := _FIELDS.fullmatch(text)):
        return set()
    first, second, third = found.groups()
    if len(first) == 4 and first.isdecimal():
        layouts: tuple[str, ...] = ("ymd",)
    elif first.isalpha() or second.isalpha():
        layouts = ("mdy",) if first.isalpha() else ("dmy",)
    else:
        layouts = (order,) if order else ORDERS if len(third) == 4 else (*ORDERS, "ymd")
    days = set()
    for layout in layouts:
        field = dict(zip(layout, found.groups(), strict=True))
        with suppress(ValueError):
            year = int(field["y"]) + (2000 if len(field["y"]) == 2 else 0)
            if year in _YEARS:
                days.add(date(year, _month(field["m"]), int(field["d"])))
    return days


def _month(word: str) -> int:
    named = (n for n, name in enumerate(_MONTHS, 1) if len(word) >= 3 and name.startswith(word))
    return next(named, 0) or int(word)


def _time_of(clock: re.Match[str]) -> time:
    hour, minute, second = (int(digits or 0) for digits in clock.groups()[:3])
    if clock[4]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if clock[4] == "pm" else 0)
    return time(hour, minute, second)
