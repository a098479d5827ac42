"""A backup's parts, checked so that a restore can never leave a home that will not open."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from edge import limits
from edge.door.rights import zone_named
from edge.gallery.roster import Roster
from firmware_host.audit.records import POOL_OF, Record
from firmware_host.backup.archive import Reader
from firmware_host.formats.shapes import (
    COUNT,
    NAME,
    PERSON_ID,
    WORD,
    Either,
    Many,
    ShapeError,
    Table,
    checked,
    number,
    one_of,
    parsed,
    text,
    whole,
)


def _are_days(days: object) -> bool:
    return isinstance(days, list) and all(map(whole(0, 6), days)) and days == sorted(set(days))


_KEY = text("[0-9a-f]{64}")
_TIME_S = number(-6e10, 2.5e11)  # within the years that a date can show
_DOUBT = Either(WORD, None)
_MOMENT = Either(None, text(r"\d{4}-\d\d-\d\dT[\d:.]+"))
_RIGHTS = {
    "schedule": Either(None, Many([_are_days, whole(0, 1440), whole(0, 2880)])),
    "valid_from": _MOMENT,
    "valid_until": _MOMENT,
    "card": Either(None, {"bits": COUNT, "facility": COUNT, "number": COUNT}),
    "pin": Either(None, WORD),
    "consent": Either(None, WORD),
}
_ENTRY = {
    "id": PERSON_ID,
    "name": NAME,
    "key": _KEY,
    "takes": whole(1, 1 << 31),
    "crop_ids": Many(COUNT, 1, limits.MAX_CROPS_PER_PERSON),
    "rights": Either(None, _RIGHTS),
    "versions": Many(WORD, 1),
}
_CONTENTS = {
    "made_s": _TIME_S,
    "doubt": _DOUBT,
    "keys": Table(text(r"[^/\0\ud800-\udfff]*\.key"), text("(?:[0-9a-f]{2})*+")),
    "roster": {
        "revision": COUNT,
        "last_person_id": whole(0, limits.MAX_PERSON_ID),
        "last_crop_id": COUNT,
        "entries": Many(_ENTRY, 0, limits.MAX_PEOPLE),
        "removed": Table(WORD, PERSON_ID),
        "zone": Either(None, WORD),
        "held": str,
        "secret": _KEY,
    },
}
_RECORD = {
    **dict.fromkeys(("reason", "camera", "detail", "via"), str),
    "card": text("(?:[0-9]{1,20}:[0-9]{1,20}:[0-9]{1,20})?"),
    "kind": one_of(*POOL_OF),
    "uptime_s": _TIME_S,
    "time_s": _TIME_S,
    "doubt": _DOUBT,
    "person_id": Either(COUNT, None),
    "score": Either(number(-1e9, 1e9), None),
    "boot": COUNT,
    "token": WORD,
}


class Contents(NamedTuple):
    made: datetime
    doubt: str | None
    roster: Roster
    keys: dict[str, bytes]


def read_contents(reader: Reader) -> Contents:
    plain = checked(parsed(reader.next(), "contents"), _CONTENTS, "contents")
    try:
        roster = Roster.from_plain(plain["roster"])
        if roster.zone:
            zone_named(roster.zone)
    except ValueError as error:
        raise ShapeError(str(error)) from error
    people = roster.entries.values()
    if len({entry.mark for entry in people}) != len(plain["roster"]["entries"]):
        raise ShapeError("two people have one id or key")
    if max([0, *roster.entries, *roster.removed.values()]) > roster.last_person_id:
        raise ShapeError("it would give an id out twice")
    keys = {name: bytes.fromhex(digits) for name, digits in plain["keys"].items()}
    return Contents(datetime.fromtimestamp(plain["made_s"], UTC), plain["doubt"], roster, keys)


def read_crop(reader: Reader) -> bytes:
    from edge.gallery.encoding import is_sound_crop  # Other commands start without NumPy.

    if not is_sound_crop(crop := reader.next()):
        raise ShapeError("a crop is malformed")
    return crop


def read_records(reader: Reader) -> Iterator[Record]:
    while part := checked(parsed(reader.next(), "log"), Many(dict), "log"):
        for plain in part:
            yield Record(**checked({"via": ""} | plain, _RECORD, "log"))  # Older ones lack `via`.
