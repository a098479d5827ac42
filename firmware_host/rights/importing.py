"""Cards and rights from a spreadsheet. A column that is absent changes nothing; a blank clears."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from edge.door.cards import Card
from edge.door.schedule import parse_schedule
from edge.errors import PersonNameError, RightsError
from edge.gallery.roster import Entry, Roster
from firmware_host.formats.dates import day_of, end_of, parse_date, start_of
from firmware_host.formats.spreadsheet import Row, read_table

# Each column, and its headings in lower case with only their letters.
_HEADINGS = {
    "name": ("name", "fullname", "person", "cardholder"),
    "first name": ("firstname", "givenname"),
    "last name": ("lastname", "surname", "familyname"),
    "bits": ("bits", "cardbits", "format", "cardformat"),
    "facility": ("facility", "facilitycode", "sitecode", "fc"),
    "card": ("card", "cardnumber", "cardno"),
    "schedule": ("schedule", "when", "hours"),
    "from": ("from", "validfrom", "startdate"),
    "until": ("until", "validuntil", "validto", "enddate", "expires", "expiry", "expirydate"),
    "consent": ("consent", "consentdate"),
}
_COLUMN_OF = {heading: column for column, headings in _HEADINGS.items() for heading in headings}
_BLANKS = ("", "-", "none", "n/a")
_MOST_FAULTS = 20


@dataclass(frozen=True)
class ImportOptions:
    encoding: str = "utf-8-sig"
    date_order: str | None = None
    card_bits: int | None = None
    ignored: Collection[str] = ()


def read_rights(
    path: Path, roster: Roster, options: ImportOptions
) -> tuple[dict[int | str, dict[str, Any]], list[str]]:
    """The fields of `Rights` that the file gives for each id, and its faults, a line each."""
    table = read_table(path, options.encoding, lambda cell: _letters(cell) in _COLUMN_OF)
    if not table:
        raise RightsError(
            f"{path} has no row of headings; it needs `name` and one or more of "
            "`bits`, `facility`, `card`, `schedule`, `from`, `until` and `consent`"
        )
    header, *rows = table
    places = _places(header, rows, options.ignored)
    wanted: dict[int | str, dict[str, Any]] = {}
    lines: dict[int, int] = {}
    faults = []
    for row in rows:
        try:
            cells = _cells(row, header, places)
            entry = _person(cells, roster)
            if lines.setdefault(entry.id, row.line) != row.line:
                raise RightsError(f"{entry.name!r} is on line {lines[entry.id]} too; keep one")
            fields = _fields(cells, options)
            replace(entry.rights, **fields)  # which checks the dates against each other
            wanted[entry.id] = fields
        except (RightsError, PersonNameError) as error:
            faults.append(f"line {row.line}: {error}")
            if len(faults) == _MOST_FAULTS:
                break
    return wanted, faults or _shared_cards(wanted, lines, roster)


def field_readers(
    order: str | None, read_card: Callable[[str], Card]
) -> dict[str, tuple[str, Callable[[str], object]]]:
    """For each column or option, its field of `Rights` and how to read its text."""
    return {
        "card": ("card", read_card),
        "schedule": ("schedule", parse_schedule),
        "from": ("valid_from", lambda text: start_of(parse_date(text, order))),
        "until": ("valid_until", lambda text: end_of(parse_date(text, order))),
        "consent": ("consent", lambda text: day_of(parse_date(text, order))),
    }


def _letters(heading: str) -> str:
    return "".join(filter(str.isalnum, heading.lower()))


def _places(header: Row, rows: list[Row], ignored: Collection[str]) -> dict[str, int]:
    """A column that is not understood may hold a limit, so only the user can wave it through."""
    places: dict[str, int] = {}
    skipped, unknown = set(map(_letters, ignored)), []
    for at, heading in enumerate(header.cells):
        column = _COLUMN_OF.get(_letters(heading))
        if _letters(heading) in skipped:
            continue
        if column is None:
            if heading or any(any(row.cells[at : at + 1]) for row in rows):
                unknown.append(repr(heading[:40]))
        elif places.setdefault(column, at) != at:
            raise RightsError(f"line {header.line}: two columns give the {column}; delete one")
    if unknown:
        raise RightsError(
            f"line {header.line}: unknown column {', '.join(unknown[:10])}; rename it to one of "
            f"{', '.join(_HEADINGS)}, or pass over it with --ignore HEADING"
        )
    if "name" not in places and not {"first name", "last name"} <= places.keys():
        raise RightsError(f"line {header.line}: add a `name` column")
    if "card" not in places and places.keys() & {"bits", "facility"}:
        raise RightsError(f"line {header.line}: add a `card` column, for the cards' numbers")
    return places


def _cells(row: Row, header: Row, places: dict[str, int]) -> dict[str, str]:
    if any(row.cells[len(header.cells) :]):
        raise RightsError("it has more cells than headings; put quotes around text with commas")
    if len(row.cells) <= max(places.values()):  # Cut off, it could have lost its end date.
        raise RightsError(
            f"it has {len(row.cells)} of {len(header.cells)} cells; add the empty ones, "
            "or delete the line if it is no person's"
        )
    return {column: row.cells[at] for column, at in places.items()}


def _person(cells: dict[str, str], roster: Roster) -> Entry:
    name = cells["name"] if "name" in cells else f"{cells['first name']} {cells['last name']}"
    if entry := roster.named(name):
        return entry
    alike = roster.spelt_like(name)
    fix = f"did you mean {alike!r}?" if alike else "enrol them first, or delete the line"
    raise RightsError(f"nobody is enrolled as {name!r}; {fix}")


def _fields(cells: dict[str, str], options: ImportOptions) -> dict[str, Any]:
    readers = field_readers(options.date_order, lambda _: _card(cells, options.card_bits))
    return {
        field: None if cells[column].lower() in _BLANKS else read(cells[column])
        for column, (field, read) in readers.items()
        if column in cells
    }


def _card(cells: dict[str, str], default_bits: int | None) -> Card:
    bits = re.sub(r"(?i)[- ]?bits?$", "", cells.get("bits", "")) or str(default_bits or "")
    if not bits:
        raise RightsError("the card's format is missing; fill a `bits` column, or give --card-bits")
    if not cells.get("facility"):
        raise RightsError("the card's facility code is missing; fill a `facility` column")
    return Card(*map(_whole_number, (bits, cells["facility"], cells["card"])))


def _whole_number(text: str) -> int:
    plain = unicodedata.normalize("NFKC", text).lstrip("'=").strip('"')
    if found := re.fullmatch(r"([0-9]{1,20})(?:[.,]00?)?", plain):
        return int(found[1])
    # 12,345 can only be thousands here, but 12,000 may be twelve.
    if re.fullmatch(r"[1-9][0-9]{0,2}(?![.,]000$)([., '\u2019][0-9]{3}){1,4}", plain):
        return int(re.sub("[^0-9]", "", plain))
    raise RightsError(f"{text[:40]!r} is not a whole number; write only its digits")


def _shared_cards(
    wanted: dict[int | str, dict[str, Any]], lines: dict[int, int], roster: Roster
) -> list[str]:
    holders = {
        entry.rights.card: f"{entry.name!r}, who is not in the file"
        for entry in roster.entries.values()
        if entry.id not in lines
    }
    faults = []
    for person_id, line in lines.items():
        holder = f"{roster.entries[person_id].name!r} on line {line}"
        if (card := wanted[person_id].get("card")) and holders.setdefault(card, holder) != holder:
            faults.append(f"line {line}: card {card} belongs to {holders[card]}; give it to one")
    return faults[:_MOST_FAULTS]
